package tabular

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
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

	// These name the columns that hold what [svi.Annotations] describes. Those of
	// Group and Order stay inputs unless Ignore names them too. Those of Weight and
	// NoiseSD are not inputs.
	Weight, Order, NoiseSD string
	Group                  []string

	Log []string // inputs and targets to model on a log scale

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
	// that is safe to print. Nothing else reports them, so set it. What becomes of
	// a category of more than 100 values depends on the method, so Fit tells it that.
	Notice func(string)
}

// Data is a table that is ready for Fit.
type Data struct{ *contents }

// contents lie behind a pointer, so that a Data stays comparable.
type contents struct {
	encoding            // with every level that repeats
	narrow    *encoding // nil if that is narrow already
	notCounts error     // about the first target that is not a count
	notice    func(string)
	stores    []io.Closer

	// reread is nil unless some rows lack some of their targets. It reads the table without those.
	reread func(context.Context) (*Data, error)
}

// An encoding is a table's rows under one schema, or the reason that there are none.
type encoding struct {
	schema  *schema.Schema
	rows    *svi.Data
	err     error
	notices []string // to give when a fit takes it
}

// Read reads training data. It passes over the table twice, first to learn the
// columns and then to encode them, and copies a stream to do so. The caller
// must close the result.
func Read(ctx context.Context, src Source, c ReadConfig) (*Data, error) {
	files, err := src.open()
	if err != nil {
		return nil, err
	}
	files.Repeatable = true
	d, err := c.read(ctx, files, src.Format.table(), false)
	if err != nil || d.reread == nil {
		_ = files.Close() // they were only read
		return d, err
	}
	d.stores = append(d.stores, files)
	return d, nil
}

// read makes both passes. allTargets leaves out the rows that lack any target.
func (c ReadConfig) read(ctx context.Context, files *table.Source, f table.Format, allTargets bool) (*Data, error) {
	found, err := c.survey(ctx, files, f, allTargets)
	if err != nil {
		return nil, err
	}
	e := found.Schema.NewEncoder(schema.Training, c.Notice)
	if allTargets {
		e.NeedAllTargets()
	}
	d := &Data{&contents{notice: c.Notice}}
	if err := c.load(ctx, d, files, found, e); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if e.Partial() {
		c.Notice = nil
		d.reread = func(ctx context.Context) (*Data, error) { return c.read(ctx, files, f, true) }
	}
	return d, nil
}

func (c *ReadConfig) ranks() int { return max(c.Cluster.Ranks, 1) }

// findings are what the first pass learns for the second.
type findings struct {
	schema.Inference
	options table.Options
}

// leastSurveyMemory counts some 40,000 levels, however small the limit.
const leastSurveyMemory = 4 << 20

// survey makes the first pass.
func (c *ReadConfig) survey(ctx context.Context, files *table.Source, f table.Format, allTargets bool) (findings, error) {
	switch {
	case c.Task < GuessTask || c.Task > Classification:
		return findings{}, fmt.Errorf("there is no task %d", c.Task)
	case c.Memory < 0:
		return findings{}, errors.New("the memory limit is negative")
	case c.Cluster.Rank < 0 || c.Cluster.Rank >= c.ranks():
		return findings{}, fmt.Errorf("there is no rank %d among %d", c.Cluster.Rank, c.Cluster.Ranks)
	case c.Like != nil && !c.Like.isFitted():
		return findings{}, errNoModel
	case c.Like != nil:
		return c.surveyLike(ctx, files, f)
	}
	req := schema.Request{
		Targets: c.Targets, Task: tasks[c.Task], Notice: c.Notice, AllTargets: allTargets,
		Ignore: c.Ignore, Categories: c.Categories, Numbers: c.Numbers,
		Weight: c.Weight, Order: c.Order, NoiseSD: c.NoiseSD, Group: c.Group, Log: c.Log,
		Memory: max(rows.NewBudget(c.Memory).Cap()/4, leastSurveyMemory),
	}
	inferred, err := schema.Infer(ctx, files, f, req)
	if err != nil {
		return findings{}, err
	}
	options := req.Options(f)
	options.Styles = inferred.Schema.Styles()
	return findings{Inference: *inferred, options: options}, nil
}

// surveyLike only counts the rows and their non-zeros, since the model has the columns.
func (c *ReadConfig) surveyLike(ctx context.Context, files *table.Source, f table.Format) (findings, error) {
	if len(c.Targets)+len(c.Ignore)+len(c.Categories)+len(c.Numbers) > 0 {
		return findings{}, fault.Errorf("a model that is trained further keeps its columns, so %s, %s, %s and %s do not apply",
			table.SetTargets, table.SetIgnore, table.SetCategories, table.SetNumbers)
	}
	if len(c.Group)+len(c.Log) > 0 || c.Weight+c.Order+c.NoiseSD != "" {
		return findings{}, fault.Errorf("a model that is trained further keeps its columns, so %s, %s, %s, %s and %s do not apply",
			table.SetWeight, table.SetGroup, table.SetOrder, table.SetNoiseSD, table.SetLog)
	}
	s := c.Like.schema
	found := findings{Inference: schema.Inference{Schema: s}, options: s.Options(f, nil)}
	e := s.NewEncoder(schema.Training, nil)
	y := make([]float64, len(s.Targets))
	count := func() error {
		x, _, err := e.Encode(y)
		found.Rows++
		found.NonZeros += len(x.Index)
		return err
	}
	err := files.Scan(ctx, s.Options(f, c.Notice), func(r *table.Reader) (func() error, error) { return count, e.Bind(r) })
	return found, err
}

// Rows returns the number of training rows, over all ranks.
func (d *Data) Rows() int {
	if d.contents == nil {
		return 0
	}
	n, _, _ := d.rows.Dims()
	return n
}

// RankRows returns the number of training rows that each rank holds.
func (d *Data) RankRows() []int {
	if d.contents == nil {
		return nil
	}
	return svidata.Source(d.rows).RankRows()
}

// Schema returns the columns that the default model of d uses. For any other, [Fit]
// may keep fewer levels of a large category, or leave it out.
func (d *Data) Schema() Schema {
	if d.contents == nil {
		return Schema{}
	}
	return describe(d.schema)
}

// Check reads src as Evaluate would for a model of d, and returns the first
// error. It finds a fault in a test file before any time is spent on training.
func (d *Data) Check(ctx context.Context, src Source) error {
	if d.contents == nil {
		return errNoData
	}
	check := func(s *schema.Schema) error {
		return stream(ctx, s, src, schema.Scoring, true, &PredictConfig{}, func(*batch) error { return nil })
	}
	err := check(d.schema)
	if err == nil || d.narrow == nil || d.narrow.err != nil || src.Reader != nil || slices.Contains(src.Paths, "-") {
		return err
	}
	if check(d.narrow.schema) == nil { // it lacks only columns that the method may leave out
		return nil
	}
	return err
}

// Close removes the temporary files, if there are any. Further calls do nothing.
func (d *Data) Close() error {
	if d.contents == nil {
		return nil
	}
	var err error
	for _, s := range d.stores {
		err = errors.Join(err, s.Close())
	}
	return err
}
