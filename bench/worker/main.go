// Worker times one Go routine on behalf of compare, on GOMAXPROCS threads.
//
//	worker ROUTINE float32|float64 SIZE...
//
// It answers each line of standard input with the seconds that one call takes,
// by the same loop as the C peers.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"
)

// A job is a routine with its operands in place.
type job struct {
	work  func()
	reset func() // if not nil, precedes every call of work and is not timed
}

func main() {
	log.SetFlags(0)
	build := map[string]func(string, []int) job{"float32": newJob[float32], "float64": newJob[float64]}
	if len(os.Args) < 4 || build[os.Args[2]] == nil {
		log.Fatal("usage: worker ROUTINE float32|float64 SIZE...")
	}
	sizes := make([]int, len(os.Args)-3)
	for i := range sizes {
		size, err := strconv.Atoi(os.Args[3+i])
		if err != nil || size < 1 {
			log.Fatalf("worker: %q is not a size", os.Args[3+i])
		}
		sizes[i] = size
	}
	j := build[os.Args[2]](os.Args[1], sizes)
	if j.work == nil {
		log.Fatalf("worker: no routine %s of sizes %v", os.Args[1], sizes)
	}
	calls := 1
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		elapsed := j.time(calls)
		for j.reset == nil && elapsed < 20*time.Millisecond {
			calls *= 2
			elapsed = j.time(calls)
		}
		fmt.Println(elapsed.Seconds() / float64(calls))
	}
}

func (j job) time(calls int) time.Duration {
	if j.reset != nil {
		j.reset()
	}
	start := time.Now()
	for range calls {
		j.work()
	}
	return time.Since(start)
}
