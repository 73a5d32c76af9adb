package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/svi"
	"github.com/arcgp/arcgp/tabular"
)

// prepareOutputs makes sure of the files that training will write, and opens the checkpoint.
func (t *training) prepareOutputs() error {
	inputs := slices.Concat(filesOf(t.source), filesOf(t.test))
	err := cmp.Or(checkOutputs([]string{t.output, t.plot, t.checkpoint}, inputs),
		checkEnding(t.output, "a model", notModels), checkEnding(t.checkpoint, "a checkpoint", notModels))
	if err != nil || t.checkpoint == "" {
		return err
	}
	return t.openCheckpoint()
}

func (t *training) openCheckpoint() error {
	_, err := os.Stat(t.checkpoint)
	exists := err == nil
	if exists && !t.resume {
		return fmt.Errorf("the checkpoint %s exists: add --resume to go on from it, or remove it", t.checkpoint)
	}
	c, err := svi.OpenCheckpoint(t.checkpoint, t.every)
	if err != nil {
		return err
	}
	made := methodOf(c)
	switch {
	case made != nil && made != t.method:
		return fmt.Errorf("the checkpoint %s was made with --method %s, not %s; resume with that, or name another checkpoint", t.checkpoint, made, t.method)
	case exists:
		t.console.noticef("resuming from %s", t.checkpoint)
	case t.resume:
		t.console.noticef("there is no checkpoint %s yet, so training starts afresh", t.checkpoint)
	}
	t.settings.Training.Checkpoint = c
	return nil
}

// methodOf returns nil for a checkpoint without runs. Every method but the default ends
// the names of its runs with its own.
func methodOf(c *svi.Checkpoint) *method {
	runs := svidata.Records(c)
	if len(runs) == 0 {
		return nil
	}
	for _, m := range methods {
		if strings.HasSuffix(" "+runs[0].Name, " "+m.name) {
			return m
		}
	}
	return methods[0]
}

// watchCheckpoint warns as soon as a checkpoint could not be written, and only once.
func (t *training) watchCheckpoint() {
	if err := t.settings.Training.Checkpoint.Err(); err != nil && !t.unsaved.Swap(true) {
		t.console.noticef("warning: training goes on without a fresh checkpoint: %v", err)
	}
}

func (t *training) save(m *tabular.Model, interrupted bool) error {
	for _, notice := range m.Report().Notices {
		t.console.notice(notice)
	}
	what := "the model"
	if interrupted {
		what = "the model so far"
		if t.checkpoint != "" && !t.unsaved.Load() {
			defer t.console.noticef("the same command with --resume goes on from %s", t.checkpoint)
		}
	}
	if t.output == "" {
		t.console.noticef("%s is not saved; -o MODEL would save it", what)
		return nil
	}
	if err := writeOutput(t.output, m.Save); err != nil {
		return fmt.Errorf("%w%s", err, rescue(m))
	}
	t.console.noticef("saved %s as %s", what, t.output)
	return nil
}

// rescue tries to save m among the temporary files, which may be on another
// disk. It returns what to add to the error for the failure to save it elsewhere.
func rescue(m *tabular.Model) string {
	f, err := os.CreateTemp("", "arcgp-model-*.npz")
	if err != nil {
		return ""
	}
	if errors.Join(m.Save(f), f.Close()) != nil {
		_ = os.Remove(f.Name())
		return ""
	}
	return "; saved the model as " + f.Name() + " instead"
}
