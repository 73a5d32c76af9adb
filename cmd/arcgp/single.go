//go:build !mpi

package main

import (
	"errors"
	"os"
)

// launcherSignals are none without MPI.
var launcherSignals []os.Signal

// join returns the job of a process on its own.
func join() (*job, error) {
	ranks := os.Getenv("OMPI_COMM_WORLD_SIZE")
	if ranks != "" && ranks != "1" {
		// Each would train on all the rows, and they would race for the same files.
		return nil, errors.New("this arcgp cannot share work among MPI ranks: build it with -tags mpi")
	}
	return &job{leave: func(bool) {}}, nil
}
