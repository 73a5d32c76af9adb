package main

import (
	"fmt"
	"slices"
)

var floatTypes = []string{"float32", "float64"}

// A product is the m, n and k of a GEMM.
type product [3]int

func kernelTables() []table {
	return []table{
		{title: "FMA peak", rows: peakRows()},
		{title: "GEMM, m×n×k", meanTarget: 1.15, rows: gemmRows("gemm", 0.95, []product{
			{64, 64, 64}, {256, 256, 256}, {1024, 1024, 1024}, {1000, 500, 784}, {1000, 50, 500}, {200, 100, 8}, {200, 3, 100},
		})},
		{title: "GEMM, neighbouring shapes", rows: gemmRows("gemm-near", 0.95, []product{
			{61, 67, 59}, {511, 513, 509}, {1000, 10, 500}, {333, 129, 17}, {199, 5, 127}, {3, 100, 200},
			{300, 5, 128}, {150, 130, 14},
		})},
		{title: "GEMM on two threads, and on the Go path", rows: gemmVariantRows()},
		{title: "Cholesky", rows: choleskyRows()},
		{title: "Element-wise functions, on 1,024 values in [-10, 10]", rows: elementRows()},
	}
}

const peakFlops = 384_000_000

func peak(floatType string) contender { return vectorPeer("FMA loop", "peak", floatType, peakFlops) }

func peakRows() (rows []row) {
	for _, t := range floatTypes {
		rows = append(rows, row{name: "peak/" + t, flops: peakFlops, ours: peak(t)})
	}
	return append(rows, row{
		name: "peak/two-cores", flops: peakFlops, ours: twice(peak("float32")), peers: []contender{peak("float32").named("one core")},
	})
}

func (p product) row(group, floatType string, target float64, ours contender, peers ...contender) row {
	return row{
		name:  fmt.Sprintf("%s/%s/%dx%dx%d", group, floatType, p[0], p[1], p[2]),
		flops: 2 * float64(p[0]) * float64(p[1]) * float64(p[2]), target: target, ours: ours, peers: peers,
	}
}

func (p product) args(routine, floatType string) []any {
	return []any{routine, floatType, p[0], p[1], p[2]}
}

func gemmRows(group string, target float64, products []product) (rows []row) {
	for _, t := range floatTypes {
		for _, p := range products {
			args := p.args("gemm", t)
			rows = append(rows, p.row(group, t, target, goWorker("", 1, args...), blasPeer("OpenBLAS", args...), blasPeer("BLIS", args...)))
		}
	}
	return rows
}

func gemmVariantRows() []row {
	var threaded, portable []row
	for _, t := range floatTypes {
		p := product{1024, 1024, 1024}
		args := p.args("gemm", t)
		threaded = append(threaded, p.row("gemm-threads", t, 1.8, goWorker("", 2, args...), goWorker("", 1, args...).named("one thread")))
		for _, p := range []product{{256, 256, 256}, {200, 100, 8}, {200, 3, 100}} {
			const tags = "purego,noasm"
			portable = append(portable, p.row("gemm-go", t, 1,
				goWorker(tags, 1, p.args("gemm", t)...), goWorker(tags, 1, p.args("gonum-gemm", t)...).named("gonum (noasm)")))
		}
	}
	return slices.Concat(threaded, portable)
}

func choleskyRows() (rows []row) {
	for _, c := range []struct{ n, target float64 }{{100, 0}, {500, 0}, {3000, 0.9}} {
		rows = append(rows, row{
			name: fmt.Sprint("cholesky/", c.n), flops: c.n * c.n * c.n / 3, target: c.target,
			ours:  goWorker("", 1, "cholesky", "float64", c.n),
			peers: []contender{blasPeer("OpenBLAS", "potrf", "L", c.n), blasPeer("OpenBLAS", "potrf", "U", c.n)},
		})
	}
	return rows
}

func elementRows() (rows []row) {
	const n = 1024
	for _, f := range []string{"sincos", "exp"} {
		math := goWorker("", 1, "math-"+f, "float64", n).named("math") // converting from float32 would slow it
		for _, t := range floatTypes {
			ours := goWorker("", 1, f, t, n)
			rows = append(rows,
				row{name: f + "/" + t + "/math", target: 10, ours: ours, peers: []contender{math}},
				row{name: f + "/" + t + "/sleef", ours: ours, peers: []contender{vectorPeer("SLEEF", f, t, n)}},
			)
		}
	}
	return rows
}
