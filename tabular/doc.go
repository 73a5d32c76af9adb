// Package tabular fits Gaussian processes to tables with named columns, and
// predicts in the table's own units and labels. It is the library behind the
// arcgp command, and the way for a Go service to use a model that the command
// trained: see [Load] and [Model.PredictRow].
//
// [Read] works out a file's layout and what its columns hold. Numbers are used
// as they are, dates and times become seconds, and words become categories.
// Row numbers and IDs are left out, missing inputs are imputed, and every such
// decision is reported and can be overridden. [Fit] then trains any of the
// methods of packages dgp and gp, which do their own scaling.
//
// [Model.Predict] and [Model.Evaluate] match columns by name, and stream a file
// of any length in constant memory. A [Source] may also hold Go values, and
// [Model.PredictRows] answers a batch of them.
//
// A fault of the input is an [InputError], with its row and column, and may match
// [ErrMissingColumn]. A model that cannot be loaded matches [gp.ErrDamaged] or
// [gp.ErrNewer], and a refusal for want of time or memory is a [gp.BudgetError].
// Errors name the Go field that would resolve them. Notices name the command's flag:
// --not-missing is NotMissing, and --target is Targets.
// The project's docs/input.md gives the formats, the rules and the limits.
package tabular
