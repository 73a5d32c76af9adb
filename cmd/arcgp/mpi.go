//go:build mpi

package main

import (
	"fmt"
	"os"
	"syscall"

	"github.com/arcgp/arcgp/internal/sys/mpi"
	"github.com/arcgp/arcgp/svi"
)

// launcherSignals also stop training. mpirun passes SIGUSR1 on to every rank, and
// does not follow it with SIGKILL, as it does SIGTERM.
var launcherSignals = []os.Signal{syscall.SIGUSR1}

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
