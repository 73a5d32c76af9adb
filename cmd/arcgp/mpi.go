//go:build mpi

package main

import (
	"fmt"
	"os"

	"github.com/arcgp/arcgp/internal/sys/mpi"
	"github.com/arcgp/arcgp/svi"
)

// join returns the job that mpirun started, or that of a process on its own.
func join() (*job, error) {
	if !mpi.Launched() {
		return &job{leave: func(bool) {}}, nil
	}
	world, err := mpi.Init()
	if err != nil {
		return nil, err
	}
	leave := func(failed bool) {
		if failed {
			return // mpirun ends the job of a rank that exits without finalizing
		}
		if err := world.Finalize(); err != nil {
			fmt.Fprintln(os.Stderr, "arcgp:", err)
		}
	}
	return &job{cluster: svi.Cluster{Rank: world.Rank, Ranks: world.Size, Sum: world.Sum}, leave: leave}, nil
}
