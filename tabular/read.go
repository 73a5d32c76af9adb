package tabular

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/sys/memlimit"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/svi"
)

// Task says whether a target holds numbers or classes.
type Task int

// The tasks. The guess is Classification for words, and for 2 to 20 whole
// numbers that repeat.
const (
	GuessTask Task = iota
	Regression
	Classification
)

var tasks = [...]schema.Task{GuessTask: schema.Guess, Regression: schema.Regression, Classification: schema.Classification}

// String returns "guess", "regression" or "classification".
func (t Task) String() string { return words.Name(t, "guess", "regression", "classification") }

// ReadConfig holds the settings of Read. A column is given by its name or its
// position, counted from 1, and one string may list several with commas between.
type ReadConfig struct {
	_ [0]func()

	Targets []string // by default the last column, or those of Source.Labels
	Task    Task

	Ignore     []string // columns to leave out
	Categories []string // columns to take for categories, whatever they hold
	Numbers    []string // columns to take for numbers, even if they look like IDs

	// Like, instead of the fields above, gives the columns and encodings of a
	// model that is to be trained further.
	Like *Model

	// Memory is a limit in bytes. A table that would take more than a quarter
	// of it is kept in a temporary file. The default is half of what the
	// machine or its control group allows.
	Memory int64

	// Cluster spreads the rows over several processes, which must all call
	// Read on the same files. Each keeps every Ranks-th row.
	Cluster svi.Cluster

	// Notice is told of each guess made and each value imputed, in one line
	// that is safe to print. Nothing else reports them, so set it.
	Notice func(string)
}

// Data is a table that is ready for Fit.
type Data struct {
	schema *schema.Schema
	rows   *svi.Data
	cache  io.Closer
}

// Read reads training data. It passes over the table twice, first to learn the
// columns and then to encode them, and copies a stream to do so. The caller
// must close the result.
func Read(ctx context.Context, src Source, c ReadConfig) (*Data, error) {
	files, err := src.open()
	if err != nil {
		return nil, err
	}
	defer files.Close()
	files.Repeatable = true

	s, options, rows, err := c.survey(ctx, files, src.Format.table())
	if err != nil {
		return nil, err
	}
	ranks := max(c.Cluster.Ranks, 1)
	store, err := newStore((rows+ranks-1)/ranks, s.Width(), len(s.Targets), cmp.Or(c.Memory, memlimit.Default()))
	if err != nil {
		return nil, err
	}
	d := &Data{schema: s}
	if store.cache != nil {
		d.cache = store.cache
	}

	// Every rank encodes every row, so that all meet the same errors.
	e := s.NewEncoder(schema.Training, c.Notice)
	x, y := make([]float64, s.Width()), make([]float64, len(s.Targets))
	err = files.Scan(ctx, options, func(r *table.Reader) (func() error, error) {
		return func() error {
			ok, err := e.Encode(x, y)
			switch {
			case e.Rows() > rows:
				return fmt.Errorf("%s changed while it was being read", r.File)
			case !ok || (e.Rows()-1)%ranks != c.Cluster.Rank:
				return err
			}
			return store.add(x, y)
		}, e.Bind(r)
	})
	if err == nil {
		e.Report()
		if e.Rows() < ranks {
			err = fmt.Errorf("%s has %s with a target, which is too few", files.Name(), table.Count(e.Rows(), "row"))
		}
	}
	if err == nil {
		d.rows, err = store.finish(c.Cluster)
	}
	if err == nil && ranks > 1 {
		err = d.agree(e.Rows())
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// agree checks that all ranks found the same columns, and n rows.
func (d *Data) agree(n int) error {
	hash := fnv.New32a()
	if err := json.NewEncoder(hash).Encode([]any{d.schema, n}); err != nil {
		return err
	}
	all, err := (*rows.Source)(d.rows).Gather([]float64{float64(hash.Sum32())})
	for rank := range all {
		if all[rank][0] != all[0][0] {
			return fmt.Errorf("rank %d reads another table than rank 0", rank)
		}
	}
	return err
}

// survey makes the first pass. It returns the settings for the second, and at
// least the number of rows that it will yield.
func (c *ReadConfig) survey(ctx context.Context, files *table.Source, f table.Format) (s *schema.Schema, o table.Options, rows int, err error) {
	switch {
	case c.Task < GuessTask || c.Task > Classification:
		return nil, o, 0, fmt.Errorf("there is no task %d", c.Task)
	case c.Memory < 0:
		return nil, o, 0, errors.New("the memory limit is negative")
	case c.Like == nil:
		req := schema.Request{
			Targets: c.Targets, Task: tasks[c.Task], Notice: c.Notice,
			Ignore: c.Ignore, Categories: c.Categories, Numbers: c.Numbers,
		}
		if s, rows, err = schema.Infer(ctx, files, f, req); err == nil {
			o = req.Options(f)
			o.Styles = s.Styles()
		}
		return s, o, rows, err
	case len(c.Targets)+len(c.Ignore)+len(c.Categories)+len(c.Numbers) > 0:
		return nil, o, 0, errors.New("a model that is trained further keeps its columns, so --target, --ignore, --categories and --numbers do not apply")
	}
	s = c.Like.schema
	err = files.Scan(ctx, s.Options(f, c.Notice), func(*table.Reader) (func() error, error) {
		return func() error { rows++; return nil }, nil
	})
	return s, s.Options(f, nil), rows, err
}

// Rows returns the number of training rows, over all ranks.
func (d *Data) Rows() int {
	n, _, _ := d.rows.Dims()
	return n
}

// RankRows returns the number of training rows that each rank holds.
func (d *Data) RankRows() []int { return (*rows.Source)(d.rows).RankRows() }

// Schema returns the columns that a model of d uses.
func (d *Data) Schema() Schema { return describe(d.schema) }

// Check reads src as Evaluate would for a model of d, and returns the first
// error. It finds a fault in a test file before any time is spent on training.
func (d *Data) Check(ctx context.Context, src Source) error {
	return stream(ctx, d.schema, src, schema.Scoring, &PredictConfig{}, func(*batch) error { return nil })
}

// Close removes the temporary file, if there is one. Further calls do nothing.
func (d *Data) Close() error {
	if d.cache == nil {
		return nil
	}
	return d.cache.Close()
}
