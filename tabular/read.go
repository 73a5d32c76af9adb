package tabular

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/data/table"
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

	found, err := c.survey(ctx, files, src.Format.table())
	if err != nil {
		return nil, err
	}
	s := found.schema
	rankRows := (found.rows + c.ranks() - 1) / c.ranks()
	store, err := newStore(rankRows, s.Width(), len(s.Targets), rows.NewBudget(c.Memory))
	if err != nil {
		return nil, err
	}
	d := &Data{schema: s}
	if store.cache != nil {
		d.cache = store.cache
	}
	d.rows, err = c.load(ctx, files, found, store)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (c *ReadConfig) ranks() int { return max(c.Cluster.Ranks, 1) }

// findings are what the first pass learns for the second.
type findings struct {
	schema  *schema.Schema
	options table.Options
	rows    int // no fewer than the second pass will yield
}

// survey makes the first pass.
func (c *ReadConfig) survey(ctx context.Context, files *table.Source, f table.Format) (findings, error) {
	switch {
	case c.Task < GuessTask || c.Task > Classification:
		return findings{}, fmt.Errorf("there is no task %d", c.Task)
	case c.Memory < 0:
		return findings{}, errors.New("the memory limit is negative")
	case c.Like != nil:
		return c.surveyLike(ctx, files, f)
	}
	req := schema.Request{
		Targets: c.Targets, Task: tasks[c.Task], Notice: c.Notice,
		Ignore: c.Ignore, Categories: c.Categories, Numbers: c.Numbers,
	}
	s, n, err := schema.Infer(ctx, files, f, req)
	if err != nil {
		return findings{}, err
	}
	options := req.Options(f)
	options.Styles = s.Styles()
	return findings{schema: s, options: options, rows: n}, nil
}

// surveyLike only counts the rows, since the model has the columns.
func (c *ReadConfig) surveyLike(ctx context.Context, files *table.Source, f table.Format) (findings, error) {
	if len(c.Targets)+len(c.Ignore)+len(c.Categories)+len(c.Numbers) > 0 {
		return findings{}, errors.New("a model that is trained further keeps its columns, so --target, --ignore, --categories and --numbers do not apply")
	}
	s := c.Like.schema
	found := findings{schema: s, options: s.Options(f, nil)}
	count := func() error {
		found.rows++
		return nil
	}
	err := files.Scan(ctx, s.Options(f, c.Notice), func(*table.Reader) (func() error, error) { return count, nil })
	return found, err
}

// load makes the second pass, into store, and returns the table of all ranks.
func (c *ReadConfig) load(ctx context.Context, files *table.Source, found findings, store *store) (*svi.Data, error) {
	s := found.schema
	ranks := c.ranks()

	// Every rank encodes every row, so that all meet the same errors and gaps.
	e := s.NewEncoder(schema.Training, c.Notice)
	x := make([]float64, s.Width())
	y := make([]float64, len(s.Targets))
	err := files.Scan(ctx, found.options, func(r *table.Reader) (func() error, error) {
		return func() error {
			ok, err := e.Encode(x, y)
			switch {
			case e.Rows() > found.rows:
				return fmt.Errorf("%s changed while it was being read", r.File)
			case !ok || (e.Rows()-1)%ranks != c.Cluster.Rank:
				return err
			}
			return store.add(x, y)
		}, e.Bind(r)
	})
	if err != nil {
		return nil, err
	}
	e.Report()
	if e.Rows() < ranks {
		return nil, fmt.Errorf("%s has %s with a target, which is too few", files.Name(), table.Count(e.Rows(), "row"))
	}

	own, err := store.finish(c.Cluster)
	if err != nil {
		return nil, err
	}
	data, err := svidata.Data(own.Described(e.Inputs())).Share(c.Cluster)
	if err != nil || ranks == 1 {
		return data, err
	}
	return data, agree(svidata.Source(data), s, e.Rows())
}

// agree checks that all ranks found the same columns, and n rows.
func agree(shared *rows.Source, s *schema.Schema, n int) error {
	hash := fnv.New32a()
	if err := json.NewEncoder(hash).Encode([]any{s, n}); err != nil {
		return err
	}
	all, err := shared.Gather([]float64{float64(hash.Sum32())})
	for rank := range all {
		if all[rank][0] != all[0][0] {
			return fmt.Errorf("rank %d reads another table than rank 0", rank)
		}
	}
	return err
}

// Rows returns the number of training rows, over all ranks.
func (d *Data) Rows() int {
	n, _, _ := d.rows.Dims()
	return n
}

// RankRows returns the number of training rows that each rank holds.
func (d *Data) RankRows() []int { return svidata.Source(d.rows).RankRows() }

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
