// Mca estimates how near the AVX-512 matrix micro-kernels come to the FMA bound,
// for machines that cannot time them. Run it in the bench folder:
//
//	go run ./mca [-all]
//
// It disassembles package asm with GNU objdump and gives the innermost loops to
// llvm-mca, as a Skylake server with two FMA units. The bound counts a loop's
// multiplications, fused or not. llvm-mca assumes that every load hits L1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const (
	fmaUnits   = 2
	target     = 0.9 // of the bound, for the largest tile of each routine
	iterations = 300
)

var (
	matrixRoutine = regexp.MustCompile(`(?i)^(gemm(Dots)?F|dots|moments).*AVX512`)
	totalCycles   = regexp.MustCompile(`Total Cycles: +(\d+)`)
)

func main() {
	all := flag.Bool("all", false, "list the smaller tiles of each routine too")
	flag.Parse()
	if err := run(context.Background(), *all); err != nil {
		fmt.Fprintln(os.Stderr, "mca:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, all bool) error {
	listing, err := disassemble(ctx)
	if err != nil {
		return err
	}
	var checked int
	fmt.Println("| Routine | Multiplications | Cycles | Share of the FMA bound |\n|---|--:|--:|--:|")
	for _, r := range parse(listing) {
		if !matrixRoutine.MatchString(r.name) {
			continue
		}
		for i, l := range r.innerLoops() {
			if i > 0 && !all {
				break
			}
			cycles, err := simulate(ctx, l)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			share := float64(l.multiplications()) / fmaUnits / cycles
			verdict := ""
			if i == 0 && share < target {
				verdict = ", **missed**"
			}
			fmt.Printf("| %s | %d | %.1f | %.0f%%%s |\n", r.name, l.multiplications(), cycles, 100*share, verdict)
			checked++
		}
	}
	if checked == 0 {
		return errors.New("the listing holds no AVX-512 matrix routine")
	}
	return nil
}

func disassemble(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "arcgp-mca")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "worker")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./worker")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	if _, err := output(build); err != nil {
		return "", err
	}
	return output(exec.CommandContext(ctx, "objdump", "--disassemble", "--no-show-raw-insn", program))
}

// simulate returns the cycles that one pass of l takes.
func simulate(ctx context.Context, l loop) (float64, error) {
	cmd := exec.CommandContext(ctx, "llvm-mca", "-mtriple=x86_64", "-mcpu=skylake-avx512", fmt.Sprint("-iterations=", iterations))
	cmd.Stdin = strings.NewReader(l.source())
	report, err := output(cmd)
	if err != nil {
		return 0, err
	}
	match := totalCycles.FindStringSubmatch(report)
	if match == nil {
		return 0, fmt.Errorf("llvm-mca gave no cycle count:\n%s", report)
	}
	cycles, err := strconv.ParseFloat(match[1], 64)
	return cycles / iterations, err
}

// output runs cmd. It looks for errors among the messages too, because llvm-mca
// goes on after an instruction that it cannot read.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, &stderr)
	}
	if strings.Contains(stderr.String(), "error:") {
		return "", fmt.Errorf("%s: %s", cmd.Args[0], &stderr)
	}
	return string(stdout), nil
}
