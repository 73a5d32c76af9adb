package main

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/data/checkpoint"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// The files in testdata/saved stand for those that users hold, so every later
// release must read them. After a release, add files and never replace one.
var writeSaved = flag.Bool("write-saved", false, "write those files in testdata/saved that do not exist")

func saved(name string) string { return filepath.Join("testdata", "saved", name) }

func missing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

// savedModels gives the flags that trained each model on testdata/saved/train.csv,
// or on messy-train.csv, which calls for every key of table.json.
var savedModels = map[string]string{
	"dgp-messy":   "--labels testdata/saved/messy-labels.csv --missing n.d. --not-missing NA --likelihood gaussian --features 8 --hidden none --ensemble 1 --steps 600",
	"dgp":         "--target y --ignore class --features 8 --hidden 2 --ensemble 2 --steps 300",
	"dgp-classes": "--ignore y --features 8 --hidden 2 --ensemble 1 --steps 300 --kernel rbf",
	"dgp-paper":   "--target y --ignore class --features 8 --steps 300 --preset paper",
	"dgp-targets": "--target x,y --ignore class --features 8 --hidden none --ensemble 1 --steps 300 --kernel matern32 --likelihood student-t",
	"dgp-ep":      "--target y --ignore class --method dgp-ep --inducing 5 --hidden 2 --steps 100",
	"exact":       "--target y --ignore class --method exact --kernel matern52+linear",
	"cg":          "--target y --ignore class --method cg",
	"laplace":     "--ignore y --method laplace --likelihood logit",
	"ep":          "--ignore y --method ep",
	"vi":          "--target y --ignore class --method vi --likelihood student-t",
	"sgpr":        "--target y --ignore class --method sgpr --inducing 5",
	"svgp":        "--ignore y --method svgp --inducing 5 --steps 100",
	"vff":         "--target y --ignore class --method vff --inducing 3",
}

func TestSavedModelsKeepTheirAnswers(t *testing.T) {
	for _, m := range methods {
		if savedModels[m.name] == "" {
			t.Errorf("there is no saved model of %s", m)
		}
	}
	for name, flags := range savedModels {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, answers, data, test := saved(name+".npz"), saved(name+".csv"), saved("train.csv"), saved("test.csv")
			if strings.HasSuffix(name, "-messy") {
				data, test = saved("messy-train.csv"), saved("messy-test.csv")
			}
			if *writeSaved && missing(model) {
				succeed(t, append([]string{"train", data, "-o", model}, strings.Fields(flags)...)...)
				succeed(t, "predict", model, test, "-o", answers)
			}
			got, want := succeed(t, "predict", model, test).sheet(), readSheet(t, answers)
			for _, column := range want.header {
				if column != "label" {
					wantClose(t, column, got.numbers(column), want.numbers(column), 1e-4)
				}
			}

			// Keys that a release does not know are ignored, so only saving the
			// model again shows that all of it was read.
			loaded, err := loadModel(model)
			must(t, err)
			var again strings.Builder
			must(t, loaded.Save(&again))
			if again.String() != readFile(t, model) {
				t.Error("the model does not save as it was loaded")
			}

			// The same flags must still train, and reach that method.
			fresh, _ := train(t, data, strings.Fields(flags)...)
			if got, want := succeed(t, "info", fresh, "--json").object()["method"], succeed(t, "info", model, "--json").object()["method"]; got != want || !strings.HasPrefix(name, want.(string)) {
				t.Errorf("trained %v, and the saved model is %v", got, want)
			}
		})
	}
}

// savedCheckpoints gives the flags of each run that was interrupted.
var savedCheckpoints = map[string]string{
	"checkpoint":        "--features 8 --hidden 2 --ensemble 2 --steps 3000",
	"checkpoint-paper":  "--features 8 --preset paper --steps 20000",
	"checkpoint-dgp-ep": "--method dgp-ep --inducing 5 --hidden 2 --steps 3000",
	"checkpoint-svgp":   "--method svgp --inducing 5 --steps 3000",
}

func TestSavedCheckpointsResume(t *testing.T) {
	for name, flags := range savedCheckpoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, path := saved("train.csv"), saved(name+".npz")
			args := append(strings.Fields(flags), "--target", "y", "--ignore", "class", "--json", "--test", data, "--resume", "--checkpoint")
			if *writeSaved && missing(path) {
				signalAt(t, command(t, slices.Concat([]string{"train", data}, args, []string{path})...), "loss", os.Interrupt)
			}
			empty, old := tempPath(t, "run.npz"), writeFile(t, "run.npz", readFile(t, path))
			_, unbroken := train(t, data, append(args, empty)...)
			_, resumed := train(t, data, append(args, old)...)
			after := savedRuns(t, old)
			for name, before := range savedRuns(t, path) {
				if now := after[name]; now.Fraction != 1 || now.FirstLoss != before.FirstLoss || before.Fraction == 1 && now != before {
					t.Errorf("the run %q was not taken up: it went from %+v to %+v", name, before, now)
				}
			}

			// Another CPU rounds differently, so the bits need not be the same.
			atMost(t, "RMSE", resumed.object()["rmse"].(float64), 1.5*unbroken.object()["rmse"].(float64))
		})
	}
}

// savedRuns returns the position of each run in a checkpoint, by its name.
func savedRuns(t *testing.T, path string) map[string]checkpoint.Position {
	t.Helper()
	a, err := modelfile.Read(strings.NewReader(readFile(t, path)))
	must(t, err)
	var runs []checkpoint.Record
	must(t, a.JSON("runs", &runs))
	positions := map[string]checkpoint.Position{}
	for _, r := range runs {
		positions[r.Name] = r.Position
	}
	return positions
}

func TestBadModelFiles(t *testing.T) {
	t.Parallel()
	model := readFile(t, saved("dgp.npz"))
	var hollow strings.Builder
	must(t, modelfile.New("dgp").Write(&hollow))
	for want, content := range map[string]string{
		"empty":              "",
		"not an arcgp model": readFile(t, saved("test.csv")),
		"cut off":            model[:len(model)/2],
		"checksum":           strings.Replace(model, "NUMPY", "NUMPX", 1),
		"checkpoint":         readFile(t, saved("checkpoint.npz")),
		"cannot load":        hollow.String(),
	} {
		path := writeFile(t, "m.npz", content)
		fail(t, "predict", path, saved("test.csv")).says(path, want)
	}
}

func TestReportsWithWrongListsAreRefused(t *testing.T) {
	t.Parallel()
	scores := []any{map[string]any{}, map[string]any{}}
	for _, name := range []string{"dgp", "dgp-ep", "exact"} {
		for key, list := range map[string][]any{"relevance": {1}, "held_out": scores, "baseline": {}} {
			a, err := modelfile.Read(strings.NewReader(readFile(t, saved(name+".npz"))))
			must(t, err)
			var report map[string]any
			must(t, a.JSON("report", &report))
			report[key] = list
			must(t, a.PutJSON("report", report))
			var file strings.Builder
			must(t, a.Write(&file))
			fail(t, "info", writeFile(t, "m.npz", file.String())).says("inconsistent")
		}
	}
}
