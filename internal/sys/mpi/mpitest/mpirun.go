package mpitest

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Mpirun returns the command that runs a program as two real ranks, on this
// machine alone and over shared memory. args follow mpirun's own options.
func Mpirun(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{"-n", "2", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"}
	if os.Geteuid() == 0 {
		options = append(options, "--allow-run-as-root")
	}
	cmd := exec.CommandContext(ctx, "mpirun", append(options, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // lets it end its ranks
	cmd.WaitDelay = 10 * time.Second
	return cmd
}
