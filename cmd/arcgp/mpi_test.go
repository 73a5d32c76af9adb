//go:build mpi

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
)

var buildMPI = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-tags", "mpi", "-o", filepath.Join(scratch, "arcgp-mpi"), ".").CombinedOutput()
})

// mpiCommand returns the path of the command built with MPI.
func mpiCommand(t *testing.T) string {
	t.Helper()
	if out, err := buildMPI(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(scratch, "arcgp-mpi")
}

// onRanks prepares a run of the command as two ranks. Each runs the shell script,
// in which "$@" is the command with its arguments and $rank is 0 or 1.
func onRanks(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	path := mpiCommand(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Error("the job hangs")
		}
		cancel()
	})
	shell := []string{"sh", "-c", "rank=$OMPI_COMM_WORLD_RANK; " + script, "sh", path}
	return mpitest.Mpirun(ctx, append(shell, args...)...)
}

const plainly = `exec "$@"`

// wave returns a sorted table of n rows.
func wave(t *testing.T, n int) string {
	t.Helper()
	return generate(t, "x,y", n, func(i int) []any {
		x := 5 * float64(i) / float64(n)
		return []any{x, math.Sin(x) + 0.1*math.Sin(float64(i*i))}
	}).file()
}

func TestRanksLearnAsOneProcessDoes(t *testing.T) {
	args := []string{"train", wave(t, 40001), "--test", wave(t, 500), "--json", "--ensemble", "1", "--steps", "1500", "--hidden", "2", "--features", "32"}
	want := finish(t, exec.CommandContext(t.Context(), mpiCommand(t), args...), 0).object()
	for _, memory := range []string{"1GiB", "1MiB"} {
		got := finish(t, onRanks(t, plainly, append(args, "--memory", memory)...), 0).object() // one object: rank 1 prints none
		if rows := fmt.Sprint(want["rank_rows"], got["rank_rows"]); rows != "[40001] [20001 20000]" {
			t.Errorf("one process and two ranks hold %s rows", rows)
		}
		atMost(t, "RMSE on two ranks", got["rmse"].(float64), 1.1*want["rmse"].(float64))
	}
}

func TestRanksAgreeOnLabels(t *testing.T) {
	file := generate(t, "x,side", 200, func(i int) []any { // each rank holds one class only
		return []any{float64(i%2) + float64(i)/1000, []string{"left", "right"}[i%2]}
	}).file()
	got := finish(t, onRanks(t, plainly, "train", file, "--test", file, "--json", "--preset", "paper", "--steps", "500"), 0).object()
	atMost(t, "error rate", got["error_rate"].(float64), 0)
}

func TestFailingRankEndsTheJob(t *testing.T) {
	file := wave(t, 500)
	script := `if [ $rank = 1 ]; then exec "$@" --target missing; fi; exec "$@"`
	finish(t, onRanks(t, script, "train", file), exitFailure).says("missing")
}

func TestKilledRankResumes(t *testing.T) {
	checkpoint, unbroken, resumed := tempPath(t, "state.npz"), tempPath(t, "a.npz"), tempPath(t, "b.npz")
	args := []string{"train", wave(t, 500), "--preset", "paper", "--steps", "10000", "-o"}
	finish(t, onRanks(t, plainly, append(args, unbroken)...), 0)

	args = append(args, resumed, "--checkpoint", checkpoint, "--checkpoint-every", "20ms", "--resume")
	script := `if [ $rank = 1 ]; then (until [ -e "$STATE" ]; do sleep 0.01; done; kill -KILL $$) & fi; exec "$@"`
	cmd := onRanks(t, script, args...)
	cmd.Env = append(os.Environ(), "STATE="+checkpoint)
	finish(t, cmd, 128+9).says("rank 1")

	finish(t, onRanks(t, plainly, args...), 0).says("resuming from")
	if readFile(t, resumed) != readFile(t, unbroken) {
		t.Error("the resumed job saved another model than the unbroken one")
	}
}
