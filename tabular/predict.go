package tabular

import (
	"context"
	"errors"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
)

// PredictConfig holds the settings of Predict and Evaluate.
type PredictConfig struct {
	_ [0]func()

	// Keep lists columns to copy to the output, as ReadConfig lists them.
	Keep []string

	// Quantiles adds a column for each probability, such as q0.1, which lies between
	// 0 and 1. Above, unless it is nil, adds p_above: the probability that the target
	// exceeds it. Both need numeric targets. Each has them from Block.Distribution.
	Quantiles []float64
	Above     *float64

	// Draws adds the columns draw_1, draw_2 and so on to Predict's output. Each
	// holds the values of one function drawn from the posterior, by Seed.
	Draws int
	Seed  uint64

	// Gradient adds the columns d_mean/d_<input> and d_latent_sd/d_<input>, for
	// each input that is not a category. A time counts in seconds.
	//
	// Draws and Gradient need numeric targets, and a model of method dgp, exact,
	// sgpr or svgp.
	Gradient bool

	// Outside adds the column outside: 1 for a row far outside the training
	// range, as [gp.Prediction] defines it, and otherwise 0.
	Outside bool

	// Weight names a column by which Evaluate and EvaluateFull weigh the rows. They
	// skip those of weight 0. Predict takes none.
	Weight string

	// Each sees every block of rows in turn. Its error ends the call.
	Each func(*Block) error

	// Notice is told of values imputed, categories never seen and rows far
	// outside the training range, in one line that is safe to print.
	Notice func(string)
}

// A Block is a run of rows with their predictions. It is valid only during the
// call that receives it.
type Block struct {
	_ [0]func()

	*gp.Prediction

	X    *mat.Dense // the encoded inputs, in which a number is itself
	Y    *mat.Dense // the targets, with a class as its index and NaN for none; nil in Predict
	Kept [][]string // for each row, the cells of PredictConfig.Keep
}

// Predict writes CSV to w, with a row for each row of src, in order. w may be
// nil if c.Each takes the predictions.
//
// The columns are those of c.Keep, and then mean, sd, lower95, upper95 and
// latent_sd, or label and p_<class> for each class. With several targets they
// are <target>_mean and so on. Numbers lose no digits. Text that a spreadsheet
// would run as a formula gets an apostrophe in front.
//
// A model that was given known noise adds each row's, if src has that column.
func (m *Model) Predict(ctx context.Context, w io.Writer, src Source, c PredictConfig) error {
	if !m.isFitted() {
		return errNoModel
	}
	if w == nil && c.Each == nil {
		return errors.New("the predictions have nowhere to go: give a writer, or set PredictConfig.Each")
	}
	if c.Weight != "" {
		return errors.New("weights apply to scores, and not to predictions")
	}
	extras, err := m.extras(&c)
	if err != nil {
		return err
	}
	out := &csvWriter{w: w, schema: m.schema, extras: extras}
	return m.run(ctx, src, schema.Predicting, &c, func(b *batch, block *Block) error {
		if w == nil {
			return nil
		}
		return out.write(ctx, b, block)
	})
}

// run passes the predictions for each batch of src to use, and then to c.Each.
func (m *Model) run(ctx context.Context, src Source, purpose schema.Purpose, c *PredictConfig, use func(*batch, *Block) error) error {
	watch := m.newWatch()
	counts := isForCounts(m.Report().Likelihood)
	err := stream(ctx, m.schema, src, purpose, m.sparse(), c, func(b *batch) (err error) {
		if counts && b.notCounts != nil {
			return b.notCounts
		}
		block := &Block{Y: b.targetMatrix(), Kept: b.kept}
		if block.Y == nil {
			block.Prediction, err = m.withKnownNoise(b.x).Predict(ctx, b.x.matrix())
		} else {
			block.Prediction, err = m.withKnownNoise(b.x).Evaluate(ctx, b.x.matrix(), block.Y)
		}
		if err != nil {
			return err
		}
		faulty := max(firstNotFinite(matrices(block.Prediction)...), block.firstUnscored())
		if faulty >= 0 {
			return b.tooFar(faulty)
		}
		watch.add(b, block.Outside)
		if err := use(b, block); err != nil || c.Each == nil {
			return err
		}
		block.X = b.x.expanded()
		return c.Each(block)
	})
	if err == nil && c.Notice != nil {
		watch.report(c.Notice)
	}
	return err
}

func matrices(p *gp.Prediction) []*mat.Dense {
	return []*mat.Dense{p.Mean, p.SD, p.LatentSD, p.Lower95, p.Upper95, p.Probabilities}
}

// firstUnscored returns a row with a target whose log density is not finite, or -1.
func (b *Block) firstUnscored() int {
	if b.Y == nil {
		return -1
	}
	rows, targets := b.Y.Dims()
	for i := range rows {
		for j := range targets {
			if !finite(b.LogDensity.At(i, j)) && !math.IsNaN(b.Y.At(i, j)) {
				return i
			}
		}
	}
	return -1
}

// firstNotFinite returns a row in which a matrix holds NaN or an infinity, or -1.
func firstNotFinite(matrices ...*mat.Dense) int {
	for _, m := range matrices {
		if m == nil {
			continue
		}
		for i := range m.RawMatrix().Rows {
			for _, v := range m.RawRowView(i) {
				if !finite(v) {
					return i
				}
			}
		}
	}
	return -1
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
