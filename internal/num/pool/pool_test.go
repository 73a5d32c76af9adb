package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachTaskRunsOnceOnAFreeWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var callers sync.WaitGroup
	for threads := range 6 {
		callers.Go(func() {
			for n := range 40 {
				runs := make([]atomic.Int32, n)
				inUse := make([]atomic.Bool, Workers(threads))
				For(threads, n, func(i, worker int) {
					if inUse[worker].Swap(true) {
						t.Errorf("worker %d runs two tasks at once", worker)
					}
					For(2, 3, func(int, int) { runs[i].Add(1) })
					inUse[worker].Store(false)
				})
				for i := range runs {
					if got := runs[i].Load(); got != 3 {
						t.Errorf("task %d of %d had %d nested calls, want 3", i, n, got)
					}
				}
			}
		})
	}
	callers.Wait()
}

// TestHelpersParkAndWake has two tasks meet, which takes a woken helper.
func TestHelpersParkAndWake(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for range 3 {
		for deadline := time.Now().Add(time.Minute); !helpers(1)[0].parked.Load(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the idle helper never parked")
			}
		}
		var meeting sync.WaitGroup
		meeting.Add(2)
		For(0, 2, func(_, worker int) {
			meeting.Done()
			meeting.Wait()
			time.Sleep(time.Duration(worker) * 10 * patience) // so that the caller parks too
		})
	}
}

func TestWorkersFollowGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	For(8, 100, func(_, worker int) {
		if worker != 0 {
			t.Errorf("worker %d ran with GOMAXPROCS=1", worker)
		}
		runtime.Gosched()
	})
}
