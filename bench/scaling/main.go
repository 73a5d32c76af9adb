//go:build linux

// Scaling measures arcgp train on generated tables that exceed its memory limit.
//
// Usage:
//
//	go run ./scaling [-arcgp PATH] [-rows 1e6,1e7] [-dir DIR] [-- TRAIN FLAGS]
//
// For each size it writes a CSV file, trains on it, and prints a row of a
// Markdown table. The files are sorted by their first input, on which the
// target depends most, unless -shuffled is given.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	arcgp    = flag.String("arcgp", "arcgp", "the command to measure")
	sizes    = flag.String("rows", "1e6,3e6,1e7", "sizes of the tables")
	dir      = flag.String("dir", "", "keep the tables in this folder and reuse them")
	shuffled = flag.Bool("shuffled", false, "write the rows in random order")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if *dir == "" {
		*dir, err = os.MkdirTemp("", "arcgp-scaling")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(*dir)) }()
	}
	if err := os.MkdirAll(*dir, 0o750); err != nil {
		return err
	}
	test, err := table(ctx, "test", 10000, true)
	if err != nil {
		return err
	}
	fmt.Println("| Rows | Whole command, s | Fitting, s | Steps | µs a step | Peak RSS, MiB | Test RMSE |\n|---|---|---|---|---|---|---|")
	for size := range strings.SplitSeq(*sizes, ",") {
		rows, err := strconv.ParseFloat(size, 64)
		if err != nil {
			return err
		}
		train, err := table(ctx, "train", int(rows), *shuffled)
		if err != nil {
			return err
		}
		if err := measure(ctx, int(rows), train, test); err != nil {
			return err
		}
	}
	return nil
}

func measure(ctx context.Context, rows int, train, test string) error {
	args := append([]string{"train", train, "--test", test, "--memory", "128MiB", "--json"}, flag.Args()...)
	cmd := exec.CommandContext(ctx, *arcgp, args...)
	var notices strings.Builder
	cmd.Stderr = &notices
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, &notices)
	}
	var r struct {
		Steps   float64 `json:"steps"`
		Seconds float64 `json:"train_seconds"`
		RMSE    float64 `json:"rmse"`
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return err
	}
	peakKiB := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	fmt.Printf("| %d | %.1f | %.1f | %.0f | %.1f | %d | %.4f |\n",
		rows, time.Since(start).Seconds(), r.Seconds, r.Steps, 1e6*r.Seconds/r.Steps, peakKiB>>10, r.RMSE)
	return nil
}

// table returns the path of a table of Friedman's first test function, with 8
// inputs of which 3 are idle, and noise of standard deviation 1.
func table(ctx context.Context, name string, rows int, shuffled bool) (string, error) {
	order := map[bool]string{false: "sorted", true: "shuffled"}[shuffled]
	path := filepath.Join(*dir, fmt.Sprintf("%s-%d-%s.csv", name, rows, order))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return "", err
	}
	var seed [32]byte
	copy(seed[:], name)
	random := rand.New(rand.NewChaCha8(seed))
	w := bufio.NewWriterSize(f, 1<<20)
	_, err = w.WriteString("a,b,c,d,e,f,g,h,y\n")
	for i := 0; i < rows && err == nil && ctx.Err() == nil; i++ {
		var x [8]float64
		for j := range x {
			x[j] = random.Float64()
		}
		if !shuffled {
			x[0] = (float64(i) + x[0]) / float64(rows)
		}
		y := 10*x[0] + 10*math.Sin(math.Pi*x[1]*x[2]) + 20*(x[3]-0.5)*(x[3]-0.5) + 5*x[4] + random.NormFloat64()
		line := w.AvailableBuffer()
		for _, v := range x {
			line = append(strconv.AppendFloat(line, v, 'f', 4, 64), ',')
		}
		_, err = w.Write(append(strconv.AppendFloat(line, y, 'f', 4, 64), '\n'))
	}
	if err := errors.Join(err, ctx.Err(), w.Flush(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
