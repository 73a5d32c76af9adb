// Package mpitest runs ranks for tests, as goroutines or under mpirun.
package mpitest

import (
	"errors"
	"fmt"
	"sync"
)

// Run calls f for each rank concurrently, and waits for all. Where a real job
// would hang or crash, because a rank has left or sums another length, sum fails.
func Run(ranks int, f func(rank int, sum func([]float64) error)) {
	requests := make([]chan []float64, ranks)
	replies := make([]chan error, ranks)
	var running sync.WaitGroup
	defer running.Wait()
	for rank := range ranks {
		requests[rank] = make(chan []float64)
		replies[rank] = make(chan error)
		running.Go(func() {
			defer close(requests[rank])
			f(rank, func(v []float64) error {
				requests[rank] <- v
				return <-replies[rank]
			})
		})
	}
	for {
		var vectors [][]float64
		var waiting []chan error
		for rank, request := range requests {
			if v, ok := <-request; ok {
				vectors = append(vectors, v)
				waiting = append(waiting, replies[rank])
			}
		}
		if len(waiting) == 0 {
			return
		}
		err := errors.New("a rank has left")
		if len(waiting) == ranks {
			err = reduce(vectors)
		}
		for _, reply := range waiting {
			reply <- err
		}
	}
}

func reduce(vectors [][]float64) error {
	total := vectors[0]
	for _, v := range vectors[1:] {
		if len(v) != len(total) {
			return fmt.Errorf("ranks sum %d and %d values", len(total), len(v))
		}
		for i, x := range v {
			total[i] += x
		}
	}
	for _, v := range vectors[1:] {
		copy(v, total)
	}
	return nil
}
