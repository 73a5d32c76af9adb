package main

import "github.com/arcgp/arcgp/svi"

// A job is the set of processes that train one model. Rank 0 alone reports and saves.
type job struct {
	cluster svi.Cluster

	// leave ends this process's part. If it failed, the others are ended too,
	// or they would wait for it for ever.
	leave func(failed bool)

	// stoppedTogether is set once no rank waits for another any more.
	stoppedTogether bool
}
