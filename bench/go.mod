module github.com/arcgp/arcgp/bench

go 1.26.0

require (
	github.com/arcgp/arcgp v0.0.0
	github.com/klauspost/cpuid/v2 v2.4.2
	gonum.org/v1/gonum v0.17.0
)

require golang.org/x/sys v0.50.0 // indirect

replace github.com/arcgp/arcgp => ../
