// Package demo embeds two public data sets, so that the command has something
// real to show on any machine.
//
// Both come from the UCI Machine Learning Repository under the Creative Commons
// Attribution 4.0 licence, https://creativecommons.org/licenses/by/4.0/, by way
// of the R packages modeldata and kernlab. export.R sets a random tenth of the
// rows aside for testing and changes no value.
package demo

import _ "embed" // for go:embed

// A Set is a table in two parts, each gzipped CSV with the target last.
type Set struct {
	Name, About, Credit string
	Train, Test         string
}

var (
	//go:embed concrete-train.csv.gz
	concreteTrain string
	//go:embed concrete-test.csv.gz
	concreteTest string
	//go:embed spam-train.csv.gz
	spamTrain string
	//go:embed spam-test.csv.gz
	spamTest string
)

// Sets lists the data sets, the default first.
var Sets = []Set{
	{
		Name:   "concrete",
		About:  "the strength of concrete in MPa, from its ingredients and age",
		Credit: "Concrete Compressive Strength, © I-Cheng Yeh (1998), UCI Machine Learning Repository, CC BY 4.0",
		Train:  concreteTrain,
		Test:   concreteTest,
	},
	{
		Name:   "spam",
		About:  "whether an e-mail is spam, from its words and characters",
		Credit: "Spambase, M. Hopkins, E. Reeber, G. Forman and J. Suermondt (1999), UCI Machine Learning Repository, CC BY 4.0",
		Train:  spamTrain,
		Test:   spamTest,
	},
}
