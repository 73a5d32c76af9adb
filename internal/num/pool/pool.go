// Package pool spreads numbered tasks over goroutines that outlive the call.
//
// Waking a goroutine costs about as much as a small task, so a helper that has
// run out of work looks for more for a moment before it parks. A parked helper
// uses no CPU. All callers share the GOMAXPROCS−1 helpers; one that finds none
// free, as a nested call may, does the work itself.
package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine polls before it parks. It spans the gaps
// between the phases of a training step.
const patience = 100 * time.Microsecond

// Workers returns the most goroutines that For will use at once: threads, or
// GOMAXPROCS if threads is not positive. Callers allocate by it, so it has a bound.
func Workers(threads int) int {
	const most = 1024
	if threads > 0 {
		return min(threads, most)
	}
	return runtime.GOMAXPROCS(0)
}

// For calls f(i, worker) for each i in [0, n) and returns when all are done.
// Calls that overlap in time have distinct workers, below Workers(threads).
func For(threads, n int, f func(i, worker int)) {
	workers := 1
	if n > 1 && threads != 1 {
		workers = min(Workers(threads), n)
	}
	if workers == 1 {
		for i := range n {
			f(i, 0)
		}
		return
	}
	j := jobs.Get()
	j.f = f
	j.n = int64(n)
	j.next.Store(0)
	j.workers.Store(0)
	j.running.Store(1)
	crew := helpers(runtime.GOMAXPROCS(0) - 1)
	for _, h := range crew {
		if workers > 1 && h.offer(j) {
			workers--
		}
	}
	j.work(0)
	for _, h := range crew {
		h.withdraw(j)
	}
	j.wait()
	j.f = nil
	jobs.Put(j)
}

// A job is one call of For.
type job struct {
	f       func(i, worker int)
	n       int64
	next    atomic.Int64  // the first task that nobody has taken
	workers atomic.Int32  // helpers that have joined
	running atomic.Int32  // the caller, and helpers that may yet touch the job
	done    chan struct{} // from a helper that brings running to zero
}

var jobs = Free[job]{New: func() *job { return &job{done: make(chan struct{}, 1)} }}

func (j *job) work(worker int) {
	for i := j.next.Add(1) - 1; i < j.n; i = j.next.Add(1) - 1 {
		j.f(int(i), worker)
	}
}

// wait returns when every helper has left the job.
func (j *job) wait() {
	poll(func() bool { return j.running.Load() == 1 })
	if j.running.Add(-1) != 0 {
		<-j.done
	}
}

// poll reports whether ready came true within patience.
func poll(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; {
		for range 256 {
			if ready() {
				return true
			}
		}
	}
	return false
}

// A helper is a goroutine that works on other goroutines' jobs.
type helper struct {
	job    atomic.Pointer[job] // nil if free, busy if working, or else an offer
	parked atomic.Bool
	wake   chan struct{}
	_      [64]byte // keeps helpers on separate cache lines
}

var busy = new(job)

// offer hands j to the helper if it is free.
func (h *helper) offer(j *job) bool {
	if h.job.Load() != nil {
		return false
	}
	j.running.Add(1)
	if !h.job.CompareAndSwap(nil, j) {
		j.running.Add(-1)
		return false
	}
	if h.parked.CompareAndSwap(true, false) {
		h.wake <- struct{}{}
	}
	return true
}

// withdraw takes j back if the helper has not started on it.
func (h *helper) withdraw(j *job) {
	if h.job.Load() == j && h.job.CompareAndSwap(j, nil) {
		j.running.Add(-1)
	}
}

func (h *helper) serve() {
	offered := func() bool { return h.job.Load() != nil }
	for {
		if !poll(offered) {
			h.parked.Store(true)
			if !offered() || !h.parked.CompareAndSwap(true, false) {
				<-h.wake
			}
		}
		if j := h.job.Load(); j != nil && h.job.CompareAndSwap(j, busy) {
			j.work(int(j.workers.Add(1)))
			h.job.Store(nil)
			if j.running.Add(-1) == 0 {
				j.done <- struct{}{}
			}
		}
	}
}

var started struct {
	sync.Mutex
	helpers []*helper
}

// helpers returns the first n helpers, starting those that do not yet exist.
func helpers(n int) []*helper {
	started.Lock()
	defer started.Unlock()
	for len(started.helpers) < n {
		h := &helper{wake: make(chan struct{}, 1)}
		started.helpers = append(started.helpers, h)
		go h.serve()
	}
	return started.helpers[:n]
}
