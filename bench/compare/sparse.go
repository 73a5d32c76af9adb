package main

func sparseTables() []table {
	return []table{{title: "SVGP step, 100 inducing points, batch 200", rows: []row{
		svgpRow("gaussian", paperData, 8),
		svgpRow("probit", "--synthetic=10000,9,2", 8),
	}}}
}

func svgpRow(likelihood, data string, target float64) row {
	flags := []any{"--serve", "--model=svgp", data, "--features=100", "--batch=200", "--block=20", "--steps=1000000"}
	return row{
		name: "svgp/" + likelihood, target: target,
		ours: goBenchmark("internal/model/inducing", "BenchmarkStep/"+likelihood, 1),
		peers: []contender{
			python("GPyTorch", "gpytorch_models.py", flags...),
			pythonOpenBLAS("GPyTorch", "gpytorch_models.py", flags...),
		},
	}
}
