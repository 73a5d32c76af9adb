package main

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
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

// savedModels gives the flags that trained each model of format 1 on testdata/saved/train.csv,
// or on messy-train.csv, which calls for every key that table.json has in that format.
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

// A savedModel says how a model was made. Its answers are in the CSV file of its name.
type savedModel struct {
	version int // of the format
	tables
	flags string // of train
	asked string // flags of predict
}

// tables names the rows that a model was trained on, and those that it predicted.
type tables struct{ train, test string }

var (
	plainTables = tables{"train.csv", "test.csv"}
	messyTables = tables{"messy-train.csv", "messy-test.csv"}
	shopTables  = tables{"shops-train.csv", "shops-test.csv"}
	fewTables   = tables{"shops-few.csv", "shops-test.csv"}
	wordTables  = tables{"words-train.svm", "words-test.svm"}
)

const (
	smallDGP   = " --features 8 --hidden 2 --ensemble 1 --steps 400"
	fewCounts  = " --target visits --ignore day,shop,code,sd,sales,spend,price,kind --weight weight --steps 30"
	quantiles  = "--quantiles 0.1,0.5,0.9 --above 1 --outside"
	everything = quantiles + " --gradient --draws 1 --seed 1"
)

// savedModels2 has each model of format 2 by its name, which starts with its method.
var savedModels2 = map[string]savedModel{
	"dgp-series": {2, shopTables, "--target sales,spend --order day --ignore code,weight,sd,price,visits,kind" + smallDGP, everything},
	"dgp-logs": {2, shopTables, "--target price --log size,price --weight weight --group shop --categories code " +
		"--ignore day,shop,sd,sales,spend,visits,kind --kernel rq" + smallDGP, everything},
	"dgp-floor":  {2, shopTables, "--target spend --ignore day,shop,code,weight,sd,sales,price,visits,kind --likelihood heteroscedastic" + smallDGP, everything},
	"dgp-counts": {2, shopTables, "--target visits --likelihood negative-binomial --ignore day,code,weight,sd,sales,spend,price,kind" + smallDGP, everything},
	"dgp-levels": {2, shopTables, "--ignore day,code,weight,sd,sales,spend,price,visits" + smallDGP, "--outside"},
	"dgp-words":  {2, wordTables, "--omega prior" + smallDGP, quantiles},
	"exact-arguments": {2, fewTables, "--method exact --target sales,spend --noise-sd sd --weight weight --log size " +
		"--ignore shop,code,price,visits,kind --kernel periodic(day,period=7)*rbf(day,length~1y)+rq(x,size,ard=off) --steps 30", everything},
	"cg-weights":     {2, fewTables, "--method cg --target spend,price --log price --noise-sd sd --weight weight --ignore day,shop,code,sales,visits,kind --steps 5", quantiles},
	"dgp-ep-logs":    {2, fewTables, "--method dgp-ep --target price --log size,price --ignore day,shop,code,weight,sd,sales,spend,visits,kind --inducing 5 --hidden 2 --steps 100", quantiles},
	"laplace-counts": {2, fewTables, "--method laplace --likelihood poisson --kernel rq" + fewCounts, quantiles},
	"vi-counts":      {2, fewTables, "--method vi --likelihood negative-binomial" + fewCounts, quantiles},
	"svgp-counts":    {2, fewTables, "--method svgp --likelihood poisson --inducing 5" + fewCounts, everything},
}

func allSavedModels() map[string]savedModel {
	all := maps.Clone(savedModels2)
	for name, flags := range savedModels {
		m := savedModel{version: 1, tables: plainTables, flags: flags}
		if strings.HasSuffix(name, "-messy") {
			m.tables = messyTables
		}
		all[name] = m
	}
	return all
}

func TestSavedModelsKeepTheirAnswers(t *testing.T) {
	for _, m := range methods {
		if savedModels[m.name] == "" {
			t.Errorf("there is no saved model of %s", m)
		}
	}
	if *writeSaved {
		writeSavedTables(t)
	}
	for name, m := range allSavedModels() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, answers, data, flags := saved(name+".npz"), saved(name+".csv"), saved(m.train), strings.Fields(m.flags)
			predict := append([]string{"predict", model, saved(m.test)}, strings.Fields(m.asked)...)
			if *writeSaved && missing(model) {
				succeed(t, append([]string{"train", data, "-o", model}, flags...)...)
				succeed(t, append(predict, "-o", answers)...)
			}
			wantVersion(t, model, m.version)
			got, want := succeed(t, predict...).sheet(), readSheet(t, answers)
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
			fresh, _ := train(t, data, flags...)
			if got, want := succeed(t, "info", fresh, "--json").object()["method"], succeed(t, "info", model, "--json").object()["method"]; got != want || !strings.HasPrefix(name, want.(string)) {
				t.Errorf("trained %v, and the saved model is %v", got, want)
			}
		})
	}
}

// wantVersion checks the version of the format that a file declares.
func wantVersion(t *testing.T, path string, want int) {
	t.Helper()
	z, err := zip.OpenReader(path)
	must(t, err)
	defer z.Close()
	text, err := fs.ReadFile(z, "arcgp.json")
	must(t, err)
	var manifest struct{ Version int }
	must(t, json.Unmarshal(text, &manifest))
	if manifest.Version != want {
		t.Errorf("%s has format version %d, want %d", path, manifest.Version, want)
	}
}

const plainTarget = "--target y --ignore class "

// savedCheckpoints gives the table and the flags of each run that was interrupted.
var savedCheckpoints = map[string]struct {
	version     int // of the format
	data, flags string
}{
	"checkpoint":        {1, "train.csv", plainTarget + "--features 8 --hidden 2 --ensemble 2 --steps 3000"},
	"checkpoint-paper":  {1, "train.csv", plainTarget + "--features 8 --preset paper --steps 20000"},
	"checkpoint-dgp-ep": {1, "train.csv", plainTarget + "--method dgp-ep --inducing 5 --hidden 2 --steps 3000"},
	"checkpoint-svgp":   {1, "train.csv", plainTarget + "--method svgp --inducing 5 --steps 3000"},

	"checkpoint-plan":      {2, "shops-train.csv", "--target sales --order day --ignore code,weight,sd,spend,price,visits,kind --features 8 --ensemble 2 --steps 600"},
	"checkpoint-plan-svgp": {2, "train.csv", plainTarget + "--method svgp --inducing 5 --steps 3000"},
}

func TestSavedCheckpointsResume(t *testing.T) {
	for name, c := range savedCheckpoints {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, path := saved(c.data), saved(name+".npz")
			args := append(strings.Fields(c.flags), "--json", "--test", data, "--resume", "--checkpoint")
			if *writeSaved && missing(path) {
				signalAt(t, command(t, slices.Concat([]string{"train", data}, args, []string{path})...), "loss", os.Interrupt)
			}
			wantVersion(t, path, c.version)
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
