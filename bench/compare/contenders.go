package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// goBenchmark is the benchmark of that full name in a package of arcgp, such as "dgp".
func goBenchmark(pkg, name string, threads int) contender {
	parts := strings.Split(name, "/")
	for i, p := range parts {
		parts[i] = "^" + regexp.QuoteMeta(p) + "$"
	}
	return contender{"arcgp", func(ctx context.Context, w *workspace) (timer, error) {
		dir := filepath.Join("..", pkg)
		program, err := w.build(ctx, "go", "test", "-C", dir, "-c", "-o", output)
		return rerun(func() *exec.Cmd {
			cmd := command(ctx, threads, program, "-test.run=^$", "-test.benchtime=100ms", "-test.bench="+strings.Join(parts, "/"))
			cmd.Dir = dir
			return cmd
		}), err
	}}
}

// goWorker is ../worker, built with the given tags.
func goWorker(tags string, threads int, args ...any) contender {
	return contender{"arcgp", func(ctx context.Context, w *workspace) (timer, error) {
		program, err := w.build(ctx, "go", "build", "-tags="+tags, "-o", output, "./worker")
		if err != nil {
			return nil, err
		}
		return serve(command(ctx, threads, program, args...))
	}}
}

// blasPeer is ../peers/blas.c on the library OpenBLAS or BLIS.
func blasPeer(name string, args ...any) contender {
	return contender{name, func(ctx context.Context, w *workspace) (timer, error) {
		program, err := w.compileC(ctx, "peers/blas.c", "-ldl")
		if err != nil {
			return nil, err
		}
		return serve(command(ctx, 1, program, append([]any{w.library(name)}, args...)...))
	}}
}

// vectorPeer is ../peers/vector.c.
func vectorPeer(name string, args ...any) contender {
	return contender{name, func(ctx context.Context, w *workspace) (timer, error) {
		program, err := w.compileC(ctx, "peers/vector.c", w.library("SLEEF"))
		if err != nil {
			return nil, err
		}
		return serve(command(ctx, 1, program, args...))
	}}
}

// featuresPeer is ../peers/features.c.
func featuresPeer(args ...any) contender {
	return contender{"OpenBLAS and SLEEF", func(ctx context.Context, w *workspace) (timer, error) {
		program, err := w.compileC(ctx, "-O3", "peers/features.c", w.library("OpenBLAS"), w.library("SLEEF"))
		if err != nil {
			return nil, err
		}
		return serve(command(ctx, 1, program, args...))
	}}
}

// python is a script of ../peers that calls common.serve, on one thread.
func python(name, script string, args ...any) contender {
	return pythonWith(name, script, args, func(ctx context.Context, w *workspace) (string, error) {
		return w.compileC(ctx, "peers/mkl.c", "-shared", "-fPIC")
	})
}

// pythonOpenBLAS is python with OpenBLAS in the place of MKL. Which is faster
// depends on the CPU, so a row of heavy linear algebra lists both under one name.
func pythonOpenBLAS(name, script string, args ...any) contender {
	return pythonWith(name, script, args, func(ctx context.Context, w *workspace) (string, error) {
		return w.library("OpenBLAS"), w.installPeers(ctx)
	})
}

func pythonWith(name, script string, args []any, preload func(context.Context, *workspace) (string, error)) contender {
	return contender{name, func(ctx context.Context, w *workspace) (timer, error) {
		library, err := preload(ctx, w)
		if err != nil {
			return nil, err
		}
		cmd := command(ctx, 1, filepath.Join(w.peers, "bin", "python"), append([]any{"-B", filepath.Join("peers", script)}, args...)...)
		cmd.Env = append(cmd.Env, "LD_PRELOAD="+library)
		return serve(cmd)
	}}
}

// command prepares a timed process. It drops the settings that would hold a
// peer to slower code than it would choose itself.
func command(ctx context.Context, threads int, program string, args ...any) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program)
	for _, a := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(a))
	}
	for _, setting := range cmd.Environ() {
		if !peerSetting.MatchString(setting) {
			cmd.Env = append(cmd.Env, setting)
		}
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("GOMAXPROCS=", threads), fmt.Sprint("OMP_NUM_THREADS=", threads))
	if avx2Only() {
		cmd.Env = append(cmd.Env, avx2Settings...)
	} else if cpuid.CPU.Supports(cpuid.AVX512F) {
		// BLIS runs plain C on a CPU that it does not know, as version 2.0 does on Zen 5.
		cmd.Env = append(cmd.Env, "BLIS_ARCH_TYPE=skx")
	}
	return cmd
}

// avx2Only reports whether arcgp is held to AVX2 on a CPU that has AVX-512. The
// peers are then held to it too, but for JAX's products, which heed no setting here.
func avx2Only() bool {
	return os.Getenv("ARCGP_ISA") == "avx2" && cpuid.CPU.Supports(cpuid.AVX512F)
}

var avx2Settings = []string{
	"OPENBLAS_CORETYPE=Haswell", "BLIS_ARCH_TYPE=haswell", "MKL_ENABLE_INSTRUCTIONS=AVX2",
	"ATEN_CPU_CAPABILITY=avx2", "ONEDNN_MAX_CPU_ISA=AVX2", "XLA_FLAGS=--xla_cpu_max_isa=AVX2",
}

var peerSetting = regexp.MustCompile(`^(OPENBLAS|BLIS|MKL|XLA|ATEN)_`)
