//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#cgo noescape sum
#cgo nocallback sum
#include <mpi.h>

// MPI's handles are macros, which cgo cannot reach.

static int start(int *provided, int *rank, int *size) {
	int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, provided);
	if (code == MPI_SUCCESS) code = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	if (code == MPI_SUCCESS) code = MPI_Comm_rank(MPI_COMM_WORLD, rank);
	if (code == MPI_SUCCESS) code = MPI_Comm_size(MPI_COMM_WORLD, size);
	return code;
}

static int sum(double *v, int n) {
	return MPI_Allreduce(MPI_IN_PLACE, v, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
)

// A World is the set of processes that mpirun started.
type World struct {
	Rank, Size int

	mu       sync.Mutex    // MPI takes calls from any thread, but one at a time
	finalize chan struct{} // closed to end the session
	result   chan error
}

// Launched reports whether mpirun, or a scheduler that speaks PMI, started this
// process. Otherwise Init would start a daemon to make a world of one.
func Launched() bool {
	return slices.ContainsFunc([]string{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}, func(name string) bool {
		return os.Getenv(name) != ""
	})
}

// Init joins the job, once in the life of a process.
//
// A rank that fails should exit without calling Finalize. mpirun then signals
// the others to end, wherever they are waiting.
func Init() (*World, error) {
	w := &World{finalize: make(chan struct{}), result: make(chan error)}
	go func() {
		runtime.LockOSThread() // MPI must be finalized by the thread that initialized it
		var provided, rank, size C.int
		err := check(C.start(&provided, &rank, &size))
		if err == nil && provided < C.MPI_THREAD_SERIALIZED {
			err = errors.New("this MPI was built without support for threads")
		}
		w.Rank, w.Size = int(rank), int(size)
		w.result <- err
		if err != nil {
			return
		}
		<-w.finalize
		w.result <- check(C.MPI_Finalize())
	}()
	if err := <-w.result; err != nil {
		return nil, err
	}
	return w, nil
}

// Sum replaces v by its sum over all ranks, each of which must call it.
func (w *World) Sum(v []float64) error {
	const most = 1 << 27 // MPI counts in 32 bits
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range slices.Chunk(v, most) {
		if err := check(C.sum((*C.double)(&part[0]), C.int(len(part)))); err != nil {
			return err
		}
	}
	return nil
}

// Finalize waits for all ranks and leaves the job.
func (w *World) Finalize() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.finalize)
	return <-w.result
}

func check(code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var length C.int
	C.MPI_Error_string(code, &text[0], &length)
	return fmt.Errorf("MPI: %s", C.GoStringN(&text[0], length))
}
