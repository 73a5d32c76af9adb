// Mca estimates how near the AVX-512 or NEON micro-kernels come to the FMA bound,
// for machines that cannot time them. Run it in the bench folder:
//
//	go run ./mca [-isa neon] [-run REGEXP] [-all]
//
// It disassembles package asm, with GNU objdump for AVX-512 and llvm-objdump for
// NEON, and gives the innermost loops to llvm-mca. The bound counts a loop's
// multiplications, fused or not. llvm-mca assumes that every load hits L1.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	target     = 0.9 // of the bound, for the largest tile of each matrix routine
	iterations = 300
)

var (
	matrixRoutine = regexp.MustCompile(`(?i)^(gemm(Dots)?F|dots|moments)`)
	totalCycles   = regexp.MustCompile(`Total Cycles: +(\d+)`)
)

func main() {
	name := flag.String("isa", "avx512", "instruction set: avx512 or neon")
	pattern := flag.String("run", matrixRoutine.String(), "take the routines whose names match `REGEXP`")
	all := flag.Bool("all", false, "list the smaller loops of each routine too")
	flag.Parse()
	if err := run(context.Background(), *name, *pattern, *all); err != nil {
		fmt.Fprintln(os.Stderr, "mca:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, name, pattern string, all bool) error {
	set, ok := isas[name]
	if !ok {
		return fmt.Errorf("-isa is %q; use avx512 or neon", name)
	}
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	listing, err := set.disassemble(ctx)
	if err != nil {
		return err
	}
	routines := slices.DeleteFunc(set.parse(listing), func(r routine) bool {
		generated := strings.HasSuffix(r.name, set.suffix) && !strings.HasPrefix(r.name, "override")
		return !generated || !wanted.MatchString(r.name)
	})
	if len(routines) == 0 {
		return fmt.Errorf("no %s routine matches %s", name, pattern)
	}
	fmt.Print("| Routine | Multiplications |")
	for _, c := range set.cores {
		fmt.Printf(" Cycles on %s | Share of the FMA bound |", c.name)
	}
	fmt.Printf("\n|---|--:|%s\n", strings.Repeat("--:|--:|", len(set.cores)))
	for _, r := range routines {
		for i, l := range r.innerLoops() {
			if i > 0 && !all {
				break
			}
			if err := set.report(ctx, r.name, l, i == 0 && matrixRoutine.MatchString(r.name)); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return nil
}

// report prints a loop's row of the table, and holds it to the target if judged is set.
func (set isa) report(ctx context.Context, name string, l loop, judged bool) error {
	row := fmt.Sprintf("| %s | %d |", name, l.multiplications())
	for _, c := range set.cores {
		cycles, err := set.simulate(ctx, c, l)
		if err != nil {
			return err
		}
		share := float64(l.multiplications()) / c.fmaUnits / cycles
		verdict := ""
		if judged && share < target {
			verdict = ", **missed**"
		}
		row += fmt.Sprintf(" %.1f | %.0f%%%s |", cycles, 100*share, verdict)
	}
	fmt.Println(row)
	return nil
}

func (set isa) disassemble(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "arcgp-mca")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "worker")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./worker")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+set.goarch)
	if _, err := output(build); err != nil {
		return "", err
	}
	return output(exec.CommandContext(ctx, set.objdump, "--disassemble", "--no-show-raw-insn", program))
}

// simulate returns the cycles that one pass of l takes.
func (set isa) simulate(ctx context.Context, c core, l loop) (float64, error) {
	cmd := exec.CommandContext(ctx, "llvm-mca", "-mtriple="+set.triple, "-mcpu="+c.name, fmt.Sprint("-iterations=", iterations))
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
