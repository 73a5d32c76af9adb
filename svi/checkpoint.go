package svi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/sys/atomicfile"
)

// A Checkpoint is a file that holds the state of every run of one fit, by the
// name of its [Problem]. Several runs may use it at once.
//
// A run saves itself at intervals, when it is cancelled or fails, and when it
// ends. Each save replaces the file atomically. A run that finds itself in the
// file goes on from there, to the same bits as if it had never stopped, and a
// finished one returns its parameters at once. So a fit resumes by being called
// again. A run whose name the file does not have starts afresh. One that it has
// with other data or settings is refused, and then so is every further run until
// the file is opened again, lest it spoil the file for its own fit.
//
// Among several ranks, only the file of rank 0 is used.
type Checkpoint struct {
	path  string
	every time.Duration

	mu      sync.Mutex
	archive *modelfile.Archive
	runs    []record // run i keeps its arrays under arrayName(i, …)
	refused atomic.Pointer[error]
}

// A record is a run's entry in a checkpoint.
type record struct {
	Name     string   `json:"name"`
	Identity identity `json:"identity"`
	Position position `json:"position"`
}

const (
	checkpointKind = "checkpoint"
	runsEntry      = "runs"
)

// OpenCheckpoint returns the checkpoint at path, which is empty if there is no
// such file. To start afresh, remove the file first. Runs save at intervals of
// every, or of a minute if it is 0.
func OpenCheckpoint(path string, every time.Duration) (*Checkpoint, error) {
	if every < 0 {
		return nil, fmt.Errorf("the checkpoint interval %v is negative", every)
	}
	if err := atomicfile.Check(path); err != nil {
		return nil, err
	}
	c := &Checkpoint{path: path, every: cmp.Or(every, time.Minute), archive: modelfile.New(checkpointKind)}
	if err := c.read(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return c, nil
}

func (c *Checkpoint) read() error {
	f, err := os.Open(c.path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	c.archive, err = modelfile.Read(f)
	if err != nil {
		return err
	}
	if kind := c.archive.Kind(); kind != checkpointKind {
		return fmt.Errorf("the file holds a model of kind %q, not a checkpoint", kind)
	}
	return c.archive.JSON(runsEntry, &c.runs)
}

func arrayName(run, array int) string {
	return fmt.Sprintf("run%d_%s", run, [...]string{"params", "m", "v"}[array])
}

func (c *Checkpoint) index(name string) int {
	return slices.IndexFunc(c.runs, func(r record) bool { return r.Name == name })
}

// store records a run and its arrays, and writes the file.
func store[T blas.Float](c *Checkpoint, r record, arrays [][]T) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refused.Load(); err != nil {
		return *err
	}
	i := c.index(r.Name)
	if i < 0 {
		i = len(c.runs)
		c.runs = append(c.runs, r)
	}
	c.runs[i] = r
	for j, values := range arrays {
		if r.Position.done() && j > 0 {
			values = nil // a finished run needs only its parameters
		}
		modelfile.Put(c.archive, arrayName(i, j), values)
	}
	if err := c.archive.PutJSON(runsEntry, c.runs); err != nil {
		return err
	}
	return atomicfile.Write(c.path, c.archive.Write)
}

// fetch returns the position and arrays of a run, or no arrays if it is new.
func fetch[T blas.Float](c *Checkpoint, name string, id identity) (position, [][]T, error) {
	if c.archive == nil {
		return position{}, nil, errors.New("the checkpoint does not come from OpenCheckpoint")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refused.Load(); err != nil {
		return position{}, nil, *err
	}
	i := c.index(name)
	if i < 0 {
		return position{}, nil, nil
	}
	saved := c.runs[i]
	if what := saved.Identity.differsFrom(id); what != "" {
		return position{}, nil, c.refuse(what)
	}
	p := saved.Position
	mostSteps := math.MaxInt64 / int64(id.Batch)
	if p.Step < 1 || int64(p.Step) > mostSteps || p.Elapsed < 0 || p.Fraction < 0 || p.Fraction > 1 {
		return position{}, nil, fmt.Errorf("checkpoint %s is damaged: a run is at step %d after %v", c.path, p.Step, p.Elapsed)
	}
	arrays := make([][]T, 3)
	if saved.Position.done() {
		arrays = arrays[:1]
	}
	for j := range arrays {
		var err error
		arrays[j], err = modelfile.Get[T](c.archive, arrayName(i, j), id.Params)
		if err != nil {
			return position{}, nil, fmt.Errorf("checkpoint %s: %w", c.path, err)
		}
	}
	return saved.Position, arrays, nil
}

// refuse fails this run and every other, so that those the file does not know
// yet cannot spoil it for the fit that it belongs to.
func (c *Checkpoint) refuse(what string) error {
	err := fmt.Errorf("checkpoint %s was made with %s; resume with the same data and settings, or start afresh", c.path, what)
	c.refused.Store(&err)
	return err
}
