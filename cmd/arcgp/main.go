// Arcgp trains Gaussian processes on tables, and predicts with uncertainty.
//
// Usage:
//
//	arcgp demo [concrete|spam]
//	arcgp train FILE... [--target COL] [--test FILE] [-o MODEL] [--json]
//	arcgp predict MODEL FILE... [-o FILE]
//	arcgp eval MODEL FILE... [--json]
//	arcgp info [MODEL] [--json]
//
// Results go to standard output, and progress, notices and errors to standard
// error. The exit status is 0, 1 for a failure or 2 for wrong usage.
// "arcgp help COMMAND" and docs/command-line.md describe the flags.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/arcgp/arcgp/asm"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// An app is what the commands share.
type app struct {
	console *console
	job     *job // set once train has joined one
	started bool // the command line was accepted
}

func main() {
	a := &app{console: newConsole(os.Stderr)}
	cmd, err := a.command().ExecuteContextC(interruptible())
	status := 0
	switch {
	case err == nil:
	case !a.started:
		a.console.fail(err)
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		status = exitUsage
	case errors.Is(err, context.Canceled):
		a.console.notice("interrupted")
		status = exitFailure
	default:
		a.console.fail(err)
		status = exitFailure
	}
	if a.job != nil {
		a.job.leave(err != nil && !a.job.stoppedTogether)
	}
	os.Exit(status)
}

func (a *app) command() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "arcgp",
		Short: "Train Gaussian processes on tables, and predict with uncertainty",
		Example: `  arcgp demo
  arcgp train houses.csv --target price -o houses.npz
  arcgp predict houses.npz new.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(a.demoCommand(), a.trainCommand(), a.predictCommand(), a.evalCommand(), a.infoCommand())

	// Left alone, this command answers an unknown shell with its help, and succeeds.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Args = cobra.ArbitraryArgs
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
	}
	return root
}

// action makes run the work of a command. An error from run is a failure,
// whereas one from any earlier stage is wrong usage.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		if _, err := asm.ISA(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// interruptible returns a context that ends when the process is asked to stop.
// Asking again kills it, though not at once: timeout(1), for one, signals twice.
func interruptible() context.Context {
	signals := append([]os.Signal{os.Interrupt, syscall.SIGTERM}, launcherSignals...)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals...)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-received
		cancel()
		time.Sleep(time.Second)
		signal.Stop(received)
	}()
	return ctx
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
