package svi

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/sys/atomicfile"
)

// resuming returns c with the checkpoint at path, as a new process would open it.
func resuming(t *testing.T, c Config, path string, every time.Duration) Config {
	t.Helper()
	var err error
	c.Checkpoint, err = OpenCheckpoint(path, every)
	must(t, err)
	return c
}

func tempPath(t *testing.T) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "state")
}

func TestResumeGivesTheSameBits(t *testing.T) {
	x, y := linearTable(300)
	table := reader(func(dstX, dstY []float64, first int) error {
		copy(dstX, x.RawMatrix().Data[3*first:])
		copy(dstY, y.RawMatrix().Data[first:])
		return nil
	})
	for _, data := range []*Data{InMemory(x, y), Stream(table, 300, 3, 1, 1<<15)} {
		for _, o := range []Optimizer{Adam, AdaDelta} {
			set, path := encode[float32](t, data), tempPath(t)
			c := Config{Batch: 11, Steps: 80, Optimizer: o, Schedule: Cosine}
			problem := func() Problem[float32] {
				p := ridgeProblem()
				p.Groups = []Group{{Start: 1, End: 2, FrozenSteps: 20}}
				return p
			}
			unbroken := problem()
			want, err := Train(t.Context(), set, unbroken, c)
			must(t, err)

			for _, step := range []int{0, 33} {
				ctx, p := cancelAt(t, problem(), step+1)
				if _, err := Train(ctx, set, p, resuming(t, c, path, 0)); !errors.Is(err, context.Canceled) {
					t.Fatal(err)
				}
			}
			for _, left := range []int{80 - 35, 0} {
				steps := 0
				p := withHook(problem(), func(b *Batch[float32]) error { steps += min(b.Step, 1); return nil })
				got, err := Train(t.Context(), set, p, resuming(t, c, path, 0))
				if err != nil || steps != left || got.Steps != want.Steps || got.Loss != want.Loss || !slices.Equal(p.Params, unbroken.Params) {
					t.Errorf("%v: %d steps gave %v, %+v, %v; want %d to give %v, %+v", o, steps, p.Params, got, err, left, unbroken.Params, want)
				}
			}
		}
	}
}

func TestPeriodicSaveSurvivesAKill(t *testing.T) {
	set, path, copied := encode[float32](t, InMemory(linearTable(30))), tempPath(t), tempPath(t)
	c := Config{Batch: 4, Steps: 5}
	unbroken := withHook(ridgeProblem(), func(b *Batch[float32]) error {
		time.Sleep(time.Millisecond) // so that even a coarse clock moves
		if b.Step == 3 {
			return os.Rename(path, copied)
		}
		return nil
	})
	_, err := Train(t.Context(), set, unbroken, resuming(t, c, path, time.Nanosecond))
	must(t, err)
	saved := 0
	p := withHook(ridgeProblem(), func(b *Batch[float32]) error {
		saved = cmp.Or(saved, b.Step) // the first after step 0, which is always repeated
		return nil
	})
	c = resuming(t, c, copied, 0)
	_, err = Train(t.Context(), set, p, c)
	if err != nil || saved != 3 || !slices.Equal(p.Params, unbroken.Params) {
		t.Errorf("from step %d got %v, %v; want %v", saved, p.Params, err, unbroken.Params)
	}
}

func TestRunsShareACheckpoint(t *testing.T) {
	set, path := encode[float32](t, InMemory(linearTable(30))), tempPath(t)
	fit := func(c Config) (params [4][]float32) {
		var runs sync.WaitGroup
		for i := range params {
			p, c := ridgeProblem(), c
			p.Name, c.Seed, params[i] = strconv.Itoa(i), uint64(i), p.Params
			runs.Go(func() {
				if _, err := Train(t.Context(), set, p, c); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		return params
	}
	c := Config{Batch: 3, Time: time.Millisecond} // only the checkpoint can repeat this
	first, second := fit(resuming(t, c, path, 0)), fit(resuming(t, c, path, 0))
	if !slices.EqualFunc(first[:], second[:], slices.Equal) || slices.Equal(first[0], first[1]) {
		t.Errorf("the fit gave %v and then %v", first, second)
	}
}

func TestResumeRefusesChanges(t *testing.T) {
	set, path := encode[float32](t, InMemory(linearTable(30))), tempPath(t)
	_, err := Train(t.Context(), set, ridgeProblem(), resuming(t, Config{Steps: 2}, path, 0))
	must(t, err)
	for want, c := range map[string]Config{
		"seed 0, not 1": {Steps: 2, Seed: 1}, "step budget of 2, not 3": {Steps: 3}, "learning rate 0.01, not 0.5": {Steps: 2, LearningRate: 0.5},
		"no time budget": {Steps: 2, Time: time.Hour}, "optimizer adam, not sgd": {Steps: 2, Optimizer: SGD},
	} {
		_, err := Train(t.Context(), set, ridgeProblem(), resuming(t, c, path, 0))
		wantError(t, err, want)
	}
	for _, change := range []func(*Problem[float32]){
		func(p *Problem[float32]) { p.Settings = "wider" },
		func(p *Problem[float32]) { p.Params = p.Params[:2] },
		func(p *Problem[float32]) { p.Params[0] = 1 },
		func(p *Problem[float32]) { p.Objective = objective[float32](idle) },
	} {
		p := ridgeProblem()
		change(&p)
		_, err := Train(t.Context(), set, p, resuming(t, Config{Steps: 2}, path, 0))
		wantError(t, err, "another model")
	}
	x, y := linearTable(30)
	y.Set(29, 0, y.At(29, 0)+1e-9)
	c := resuming(t, Config{Steps: 2}, path, 0)
	for _, name := range []string{"", "a run that the file does not hold"} {
		p := ridgeProblem()
		p.Name = name
		_, err = Train(t.Context(), encode[float32](t, InMemory(x, y)), p, c)
		wantError(t, err, "other data")
	}
}

func TestBadCheckpointFiles(t *testing.T) {
	path := tempPath(t)
	_, err := OpenCheckpoint(filepath.Join(path, "missing", "state"), 0)
	wantError(t, err, "missing")
	must(t, atomicfile.Write(path, modelfile.New("dgp").Write))
	_, err = OpenCheckpoint(path, 0)
	wantError(t, err, `kind "dgp"`)
	must(t, os.Truncate(path, 40))
	_, err = OpenCheckpoint(path, 0)
	wantError(t, err, "checkpoint "+path)
}

func TestRunOutlastsAFailedSave(t *testing.T) {
	path := tempPath(t)
	c := resuming(t, Config{Steps: 5}, path, time.Nanosecond)
	must(t, c.Checkpoint.Err())
	must(t, os.Remove(filepath.Dir(path)))
	result, err := Train(t.Context(), encode[float32](t, InMemory(linearTable(5))), ridgeProblem(), c)
	if err != nil || result.Steps != 5 {
		t.Errorf("the run ended after %d steps with %v", result.Steps, err)
	}
	wantError(t, c.Checkpoint.Err(), path)
}
