// Package checkpoint is the file behind svi.Checkpoint, which documents its
// behaviour: the state of every run of one fit, and the fit's plan.
package checkpoint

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
	"github.com/arcgp/arcgp/internal/words/fault"
)

// A File holds the state of every run of one fit. It is safe for concurrent use.
type File struct {
	path  string
	every time.Duration

	mu      sync.Mutex
	archive *modelfile.Archive
	runs    []Record // run i keeps its arrays under arrayName(i, …)
	refused atomic.Pointer[error]
	failed  atomic.Pointer[error] // of the latest write that failed
}

const (
	checkpointKind = "checkpoint"
	runsEntry      = "runs"
	planEntry      = "plan"
)

var errNotOpened = errors.New("the checkpoint does not come from OpenCheckpoint")

// Open returns the checkpoint at path, which is empty if there is no such file.
func Open(path string, every time.Duration) (*File, error) {
	if every < 0 {
		return nil, fmt.Errorf("the checkpoint interval %v is negative", every)
	}
	if err := atomicfile.Check(path); err != nil {
		return nil, err
	}
	c := &File{path: path, every: cmp.Or(every, time.Minute), archive: modelfile.New(checkpointKind)}
	if err := c.read(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return c, nil
}

func (c *File) read() error {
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

// Every returns the interval at which runs save.
func (c *File) Every() time.Duration { return c.every }

func arrayName(run, array int) string {
	return fmt.Sprintf("run%d_%s", run, [...]string{"params", "m", "v"}[array])
}

func (c *File) index(name string) int {
	return slices.IndexFunc(c.runs, func(r Record) bool { return r.Name == name })
}

// Store records a run and its arrays, and writes the file. A write that fails is no
// reason to end the run, and is left for [File.Err] to tell.
func Store[T blas.Float](c *File, r Record, arrays [][]T) error {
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
		if r.Position.Done() && j > 0 {
			values = nil // a finished run needs only its parameters
		}
		modelfile.Put(c.archive, arrayName(i, j), values)
	}
	if err := c.archive.PutJSON(runsEntry, c.runs); err != nil {
		return err
	}
	if err := atomicfile.Write(c.path, c.archive.Write); err != nil {
		c.failed.Store(&err)
	}
	return nil
}

// Err returns the error of the latest write that failed, if any has. c may be nil.
func (c *File) Err() error {
	if c == nil || c.failed.Load() == nil {
		return nil
	}
	return *c.failed.Load()
}

// Fetch returns the position and arrays of a run, or no arrays if it is new.
func Fetch[T blas.Float](c *File, name string, id Identity) (Position, [][]T, error) {
	if c.archive == nil {
		return Position{}, nil, errNotOpened
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refused.Load(); err != nil {
		return Position{}, nil, *err
	}
	i := c.index(name)
	if i < 0 {
		return Position{}, nil, nil
	}
	saved := c.runs[i]
	if what := saved.Identity.differsFrom(id); what != "" {
		return Position{}, nil, c.Refuse(what)
	}
	p := saved.Position
	mostSteps := math.MaxInt64 / int64(id.Batch)
	if p.Step < 1 || int64(p.Step) > mostSteps || p.Elapsed < 0 || p.Fraction < 0 || p.Fraction > 1 {
		return Position{}, nil, fmt.Errorf("checkpoint %s: %w: a run is at step %d after %v", c.path, fault.ErrDamaged, p.Step, p.Elapsed)
	}
	arrays := make([][]T, 3)
	if saved.Position.Done() {
		arrays = arrays[:1]
	}
	for j := range arrays {
		var err error
		arrays[j], err = modelfile.Get[T](c.archive, arrayName(i, j), id.Params)
		if err != nil {
			return Position{}, nil, fmt.Errorf("checkpoint %s: %w", c.path, err)
		}
	}
	return saved.Position, arrays, nil
}

// Refuse fails this run and every other, so that those the file does not know
// yet cannot spoil it for the fit that it belongs to.
func (c *File) Refuse(what string) error {
	err := fmt.Errorf("checkpoint %s was made with %s; resume with the same data and settings, or start afresh", c.path, what)
	c.refused.Store(&err)
	return err
}

// Records returns those of the runs so far. c may be nil.
func (c *File) Records() []Record {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.runs)
}
