// Package model holds the steps that the methods of packages gp and dgp share:
// checking classes, standardising rows, predicting and scoring in the user's
// units, wording a report and opening a file.
package model
