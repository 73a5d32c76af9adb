package main

import "fmt"

func featureTables() []table {
	var rows []row
	for _, p := range []product{{200, 100, 9}, {500, 256, 57}, {1000, 500, 784}} {
		for _, featureMap := range []string{"arccos", "rbf"} {
			for _, direction := range []string{"forward", "backward"} {
				args := []any{direction, featureMap, p[0], p[1], p[2]}
				rows = append(rows, row{
					name: fmt.Sprintf("features/%s/%s/%dx%dx%d", args...), target: 1,
					ours:  goWorker("", 1, direction+"-"+featureMap, "float32", p[0], p[1], p[2]),
					peers: []contender{featuresPeer(args...), python("JAX", "features_jax.py", args...)},
				})
			}
		}
	}
	return []table{{title: "Random features in float32, rows×frequencies×inputs", rows: rows}}
}
