// Compare times arcgp against its peers and prints the ratios as Markdown tables.
//
// Run it in the bench folder, on an idle Linux machine:
//
//	go run ./compare [-peers DIR] [-run REGEXP] [-list]
//
// It needs a C compiler, and micromamba to install the peers into DIR if they
// are not there yet.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"
)

// A table is a group of related comparisons.
type table struct {
	title      string
	rows       []row
	meanTarget float64 // for the geometric mean of the ratios; 0 if there is none
}

// A row is one piece of work, done by arcgp and by its peers.
type row struct {
	name   string
	ours   contender
	peers  []contender // the fastest sets the ratio; of several with one name, it alone is shown
	flops  float64     // if not 0, show GFLOP/s instead of time
	items  float64     // if not 0, show items a second beside the time
	target float64     // least ratio of the peer's time to ours; 0 if there is none
}

func tables() []table {
	return slices.Concat(
		kernelTables(),
		gonumTables(),
		featureTables(),
		deepTables(),
		sparseTables(),
		exactTables(),
	)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run() error {
	peers := flag.String("peers", "", "conda `environment` of the peers, created if missing (default: in the user's cache)")
	pattern := flag.String("run", "", "run only the rows whose names match this `regexp`")
	list := flag.Bool("list", false, "print the rows' names and stop")
	budget := flag.Duration("budget", 3*time.Second, "`time` after which a row starts no further round")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; choose rows with -run", flag.Arg(0))
	}
	chosen, err := choose(tables(), *pattern)
	if err != nil {
		return err
	}
	if *list {
		for _, t := range chosen {
			for _, r := range t.rows {
				fmt.Println(r.name)
			}
		}
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	w, err := newWorkspace(*peers)
	if err != nil {
		return err
	}
	defer w.remove()
	fmt.Println(describeMachine())
	var failures []error
	for _, t := range chosen {
		fmt.Printf("\n### %s\n\n%s\n", t.title, header)
		var ratios []float64
		for _, r := range t.rows {
			seconds, err := measure(ctx, w, append([]contender{r.ours}, r.peers...), *budget)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				fmt.Printf("| %s | failed | | | |\n", r.name)
				failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
				continue
			}
			line, ratio := r.format(seconds[0], seconds[1:])
			fmt.Println(line)
			ratios = append(ratios, ratio)
		}
		if t.meanTarget > 0 && len(ratios) == len(t.rows) {
			fmt.Println(formatMean(ratios, t.meanTarget))
		}
	}
	if versions := w.peerVersions(); versions != "" {
		fmt.Printf("\nPeers: %s.\n", versions)
	}
	return errors.Join(failures...)
}

// choose returns the rows whose names match pattern. A table that loses a row
// loses the target for its mean as well.
func choose(all []table, pattern string) ([]table, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	var chosen []table
	for _, t := range all {
		before := len(t.rows)
		t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return !re.MatchString(r.name) })
		if len(t.rows) < before {
			t.meanTarget = 0
		}
		if len(t.rows) > 0 {
			chosen = append(chosen, t)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %q; -list prints their names", pattern)
	}
	return chosen, nil
}
