package tabular

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// batch is a run of encoded rows.
type batch struct {
	x         *queries
	targets   int
	y         []float64
	weights   []float64 // nil unless they were asked for
	notCounts error     // about the first target so far that is not a count
	places    []table.Position
	keptNames []string
	kept      [][]string
	bytes     int // of the kept cells and of sparse inputs
}

// A batch is as long as these allow: enough for the models to work in parallel,
// and a few megabytes at most.
const (
	batchRows  = 4096
	batchBytes = 4 << 20
)

func (b *batch) weight(i int) float64 {
	if b.weights == nil {
		return 1
	}
	return b.weights[i]
}

// tooFar returns the error for row i, whose result is not finite.
func (b *batch) tooFar(i int) error {
	return b.places[i].Blame("", fmt.Errorf("%s: %w", b.places[i], errTooFar))
}

// targetMatrix returns nil if the rows have no targets.
func (b *batch) targetMatrix() *mat.Dense {
	if b.targets == 0 {
		return nil
	}
	n := len(b.places)
	return mat.NewDense(n, b.targets, b.y[:n*b.targets])
}

// stream encodes the rows of src, and passes them to use a batch at a time.
func stream(ctx context.Context, s *schema.Schema, src Source, purpose schema.Purpose, sparse bool, c *PredictConfig, use func(*batch) error) error {
	files, err := src.open()
	if err != nil {
		return err
	}
	defer files.Close()

	b := &batch{}
	if purpose != schema.Predicting {
		b.targets = len(s.Targets)
	}
	outputs := len(s.Classes()) + len(s.Targets)*(1+max(c.Draws, 0)+len(c.Quantiles))
	width := s.Width()
	rowValues := outputs
	if !sparse || c.Each != nil || c.Gradient { // each has a value for every input
		rowValues += width
	}
	size := min(batchRows, max(1, batchBytes/8/rowValues))
	b.x = newQueries(shape{rows: size, inputs: width}, sparse)
	b.y = make([]float64, size*b.targets)
	flush := func() error {
		if len(b.places) == 0 {
			return nil
		}
		err := use(b)
		b.x.reset()
		b.places = b.places[:0]
		b.kept = b.kept[:0]
		b.weights = b.weights[:0]
		b.bytes = 0
		return err
	}

	e := s.NewEncoder(purpose, c.Notice)
	options := s.Options(src.Format.table(), c.Notice)
	options.Mentioned = c.Keep
	if c.Weight != "" {
		e.WeighBy(c.Weight)
		options.Mentioned = append([]string{c.Weight}, c.Keep...)
	}
	err = files.Scan(ctx, options, func(r *table.Reader) (func() error, error) {
		if err := e.Bind(r); err != nil {
			return nil, err
		}
		keep, err := b.findKept(r, c.Keep)
		return func() error {
			i := len(b.places)
			x, ok, err := e.Encode(b.y[i*b.targets:])
			if !ok {
				return err
			}
			b.x.add(x)
			b.notCounts = e.NotCounts()
			if c.Weight != "" {
				b.weights = append(b.weights, x.Weight)
			}
			if sparse {
				b.bytes += int(rows.SparseBytes(1, len(x.Index)))
			}
			b.add(r, keep)
			if i+1 < size && b.bytes < batchBytes {
				return nil
			}
			return flush()
		}, err
	})
	if err != nil {
		return err
	}
	if e.Rows() == 0 && c.Weight != "" {
		return table.FileErrorf(files.Name(), "%s has no row with a value for the target and a weight above 0", files.Name())
	}
	if e.Rows() == 0 {
		return table.FileErrorf(files.Name(), "%s has no row with a value for the target", files.Name())
	}
	e.Report()
	return flush()
}

// findKept returns the columns of r that are to be carried through.
func (b *batch) findKept(r *table.Reader, specs []string) ([]int, error) {
	keep, err := table.Find(specs, r.Names)
	if err != nil {
		return nil, table.InFile(r.File, fault.Errorf("%s: %w", table.SetKeep, err))
	}
	if b.keptNames == nil {
		for _, j := range keep {
			b.keptNames = append(b.keptNames, r.Names[j])
		}
	}
	if len(keep) != len(b.keptNames) {
		return nil, table.FileErrorf(r.File, "%s: %s names other columns than in the first file", r.File, table.SetKeep)
	}
	return keep, nil
}

// add notes where the row just encoded came from, and copies its kept cells.
func (b *batch) add(r *table.Reader, keep []int) {
	b.places = append(b.places, r.Position())
	if len(keep) == 0 {
		return
	}
	cells := make([]string, len(keep))
	for k, j := range keep {
		text := r.Cells[j].Text
		if text == nil {
			text = r.Label(j)
		}
		cells[k] = string(text)
		b.bytes += len(text) + 16
	}
	b.kept = append(b.kept, cells)
}
