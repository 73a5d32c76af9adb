package main

import "fmt"

// A matCall is a call of gonum's package mat on a matrix of some shape.
type matCall struct {
	name       string
	rows, cols int
}

func (c matCall) String() string { return fmt.Sprintf("%s/%dx%d", c.name, c.rows, c.cols) }

func (c matCall) ours(threads int) contender {
	return goWorker("", threads, "adapted-"+c.name, "float64", c.rows, c.cols)
}

func gonumTables() []table {
	var rows, threaded []row
	for _, c := range []matCall{
		{"mul", 640, 640}, {"mul-symmetric", 640, 640}, {"cholesky", 640, 640}, {"lu", 640, 640}, {"inverse", 640, 640},
		{"least-squares", 3500, 220}, {"eigen", 640, 640}, {"svd", 640, 640}, {"svd", 3500, 220},
	} {
		rows = append(rows, row{
			name: "gonum/" + c.String(), target: 0.5, ours: c.ours(1),
			peers: []contender{
				pythonOpenBLAS("NumPy", "numpy_linalg.py", c.name, c.rows, c.cols),
				goWorker("", 1, c.name, "float64", c.rows, c.cols).named("plain gonum"),
			},
		})
	}
	for _, c := range []matCall{{"cholesky", 2000, 2000}, {"lu", 2000, 2000}, {"least-squares", 4000, 1000}, {"eigen", 1200, 1200}, {"svd", 1000, 1000}} {
		threaded = append(threaded, row{name: "gonum-threads/" + c.String(), ours: c.ours(2), peers: []contender{c.ours(1).named("one thread")}})
	}
	return []table{
		{title: "gonum after blas64.Use and lapack64.Use", meanTarget: 0.9, rows: rows},
		{title: "gonum on two threads", rows: threaded},
	}
}
