package main

// exactTables times one evaluation of the log marginal likelihood and its
// gradient: 3,000 rows, 9 inputs, an ARD RBF kernel, float64 and one thread.
func exactTables() []table {
	const script = "exact_gp.py"
	return []table{{
		title: "Marginal likelihood and gradient",
		rows: []row{{
			name:   "evidence/exact",
			target: 3.5,
			ours:   goBenchmark("internal/model/dense", "BenchmarkEvidence", 1),
			peers: []contender{
				pythonOpenBLAS("scikit-learn", script, "sklearn"),
				python("GPyTorch", script, "cholesky"),
				pythonOpenBLAS("GPyTorch", script, "cholesky"),
			},
		}, {
			// BenchmarkErrors and the script's --errors show that ours is no less accurate.
			name:   "evidence/cg",
			target: 2,
			ours:   goBenchmark("internal/model/cg", "BenchmarkEvidence", 1),
			peers:  []contender{python("GPyTorch", script, "cg"), pythonOpenBLAS("GPyTorch", script, "cg")},
		}},
	}}
}
