package tabular

import (
	"errors"

	"github.com/arcgp/arcgp/internal/data/table"
)

// An InputError is a fault of a table or of a row's values, as opposed to one of the
// settings or the model. Match a pointer to it with [errors.As]. Its fields are zero
// where they do not apply:
//
//	File   string // as messages call it; empty for PredictRow and PredictRows
//	Row    int    // counted from 1: in a text file the line, and on a sheet its row
//	Column string // the name of the column
type InputError = table.InputError

// ErrMissingColumn is in the error for a column that a model or a setting needs, and that
// the input lacks. The [InputError] in it names the first such column.
var ErrMissingColumn = table.ErrMissingColumn

var (
	errNoModel = errors.New("the model comes from neither Fit nor Load")
	errNoData  = errors.New("the training data does not come from Read")
	errTooFar  = errors.New("a value is so far from the training data that the result is not finite")
)
