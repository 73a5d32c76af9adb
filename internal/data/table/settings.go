package table

import "github.com/arcgp/arcgp/internal/words/fault"

// The settings of package tabular that errors speak of.
const (
	SetDelimiter fault.Setting = "Format.Delimiter"
	SetDecimal   fault.Setting = "Format.Decimal"
	SetDates     fault.Setting = "Format.Dates"
	SetHeader    fault.Setting = "Format.Header"
	SetSkip      fault.Setting = "Format.Skip"
	SetEncoding  fault.Setting = "Format.Encoding"
	SetMissing   fault.Setting = "Format.Missing"
	SetLabels    fault.Setting = "Source.Labels"

	SetTargets    fault.Setting = "ReadConfig.Targets"
	SetTask       fault.Setting = "ReadConfig.Task"
	SetIgnore     fault.Setting = "ReadConfig.Ignore"
	SetCategories fault.Setting = "ReadConfig.Categories"
	SetNumbers    fault.Setting = "ReadConfig.Numbers"
	SetGroup      fault.Setting = "ReadConfig.Group"
	SetOrder      fault.Setting = "ReadConfig.Order"
	SetNoiseSD    fault.Setting = "ReadConfig.NoiseSD"
	SetLog        fault.Setting = "ReadConfig.Log"
	SetWeight     fault.Setting = "Weight" // of ReadConfig and of PredictConfig
	SetLikelihood fault.Setting = "Likelihood"

	SetKeep      fault.Setting = "PredictConfig.Keep"
	SetQuantiles fault.Setting = "Quantiles" // of PredictConfig and of RowsConfig
	SetAbove     fault.Setting = "Above"     // likewise
)
