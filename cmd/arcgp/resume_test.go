package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The first release wrote testdata/partial/checkpoint.npz, from the rows that have both targets.
func TestOldCheckpointOfPartialTargetsResumes(t *testing.T) {
	t.Parallel()
	checkpoint := writeFile(t, "run.npz", readFile(t, filepath.Join("testdata", "partial", "checkpoint.npz")))
	succeed(t, "train", filepath.Join("testdata", "partial", "train.csv"), "--target", "y,z", "--preset", "paper",
		"--features", "8", "--steps", "20", "--checkpoint", checkpoint, "--resume").says("the 48 rows with every target")
}

func TestResumeRefusesAnotherMethod(t *testing.T) {
	t.Parallel()
	for name, methods := range map[string][2]string{
		"checkpoint.npz": {"dgp", "svgp"}, "checkpoint-svgp.npz": {"svgp", "dgp-ep"}, "checkpoint-dgp-ep.npz": {"dgp-ep", "dgp"},
	} {
		saved := readFile(t, filepath.Join("testdata", "saved", name))
		checkpoint := writeFile(t, name, saved)
		r := fail(t, "train", trainFile("clean"), "--method", methods[1], "--checkpoint", checkpoint, "--resume")
		r.says("made with --method " + methods[0] + ",")
		if strings.Contains(r.stderr, "resuming") || readFile(t, checkpoint) != saved {
			t.Errorf("%s was taken up: %s", name, r.stderr)
		}
	}
}

func TestJSONEscapesWhatTerminalsActOn(t *testing.T) {
	t.Parallel()
	const name = "a\u009b\u202e\u007f\U000e0041é"
	model, _ := train(t, writeFile(t, "t.csv", "x,"+name+"\n1.5,2.5\n2.5,3.5\n0.5,1.25\n"), "--method", "exact")
	r := succeed(t, "info", model, "--json").prints(`a\u009b\u202e\u007f\udb40\udc41é`)
	if got := r.object()["targets"].([]any)[0]; got != name {
		t.Errorf("the name became %q", got)
	}
}

func TestModelIsSavedThoughTheCheckpointIsNot(t *testing.T) {
	t.Parallel()
	folder := tempPath(t, "runs")
	must(t, os.Mkdir(folder, 0o755))
	model := tempPath(t, "model.npz")
	cmd := command(t, "train", "-", "--preset", "paper", "--steps", "20", "--checkpoint", filepath.Join(folder, "run.npz"), "-o", model)
	// More than a pipe holds, so the folder goes only once the command is reading.
	header, rows, _ := strings.Cut(readFile(t, trainFile("clean")), "\n")
	file := header + "\n" + strings.Repeat(rows, 1+(1<<19)/len(rows))
	cmd.Stdin = io.MultiReader(strings.NewReader(file), remover(folder))
	finish(t, cmd, 0).says("without a fresh checkpoint", "saved the model")
	succeed(t, "predict", model, testFile("clean"))
}

// A remover is an empty stream that removes a folder when it is read.
type remover string

func (r remover) Read([]byte) (int, error) { return 0, cmp.Or(os.RemoveAll(string(r)), io.EOF) }
