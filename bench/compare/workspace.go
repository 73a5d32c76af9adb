package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// peerPackages are installed from conda-forge.
var peerPackages = []string{"openblas", "blis", "sleef", "jax", "pytorch-cpu", "gpytorch", "scikit-learn"}

// A workspace holds the peers' environment and the programs built for this run.
type workspace struct {
	peers, temporary string
	built            map[string]string // from a build command to its program
}

func newWorkspace(peers string) (*workspace, error) {
	if _, err := os.Stat("peers/blas.c"); err != nil {
		return nil, errors.New("run this command in arcgp's bench folder")
	}
	if peers == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("name a folder with -peers: %w", err)
		}
		peers = filepath.Join(cache, "arcgp", "peers")
	}
	peers, err := filepath.Abs(peers)
	if err != nil {
		return nil, err
	}
	temporary, err := os.MkdirTemp("", "arcgp-compare")
	return &workspace{peers, temporary, map[string]string{}}, err
}

func (w *workspace) remove() { _ = os.RemoveAll(w.temporary) }

func (w *workspace) library(name string) string {
	return filepath.Join(w.peers, "lib", "lib"+strings.ToLower(name)+".so")
}

// version returns the installed version of a conda package, or "".
func (w *workspace) version(pkg string) string {
	records, _ := os.ReadDir(filepath.Join(w.peers, "conda-meta"))
	for _, r := range records {
		rest, ok := strings.CutPrefix(r.Name(), pkg+"-")
		if parts := strings.Split(rest, "-"); ok && len(parts) == 2 { // version, build
			return parts[0]
		}
	}
	return ""
}

func (w *workspace) peerVersions() string {
	var list []string
	for _, p := range peerPackages {
		if v := w.version(p); v != "" {
			list = append(list, p+" "+v)
		}
	}
	return strings.Join(list, ", ")
}

// installPeers adds whatever the environment lacks.
func (w *workspace) installPeers(ctx context.Context) error {
	if !slices.ContainsFunc(peerPackages, func(p string) bool { return w.version(p) == "" }) {
		return nil
	}
	verb := "create"
	if _, err := os.Stat(filepath.Join(w.peers, "conda-meta")); err == nil {
		verb = "install"
	} else if entries, _ := os.ReadDir(w.peers); len(entries) > 0 {
		return fmt.Errorf("%s is neither empty nor a conda environment", w.peers)
	}
	args := append([]string{verb, "--yes", "--quiet", "--prefix", w.peers, "--channel", "conda-forge", "python=3.12", "jaxlib=*=cpu*"}, peerPackages...)
	fmt.Fprintf(os.Stderr, "compare: installing the peers in %s\n", w.peers)
	if log, err := exec.CommandContext(ctx, "micromamba", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("installing the peers with micromamba: %w\n%s", err, log)
	}
	return nil
}

// output stands for the program's path in a build command.
const output = "<output>"

// build runs a build command, once, and returns the path of its program.
func (w *workspace) build(ctx context.Context, words ...string) (string, error) {
	key := strings.Join(words, " ")
	if program, ok := w.built[key]; ok {
		return program, nil
	}
	program := filepath.Join(w.temporary, strconv.Itoa(len(w.built)))
	words[slices.Index(words, output)] = program
	if log, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", key, err, log)
	}
	w.built[key] = program
	return program, nil
}

func (w *workspace) compileC(ctx context.Context, args ...string) (string, error) {
	if err := w.installPeers(ctx); err != nil {
		return "", err
	}
	if avx2Only() {
		args = append([]string{"-mno-avx512f"}, args...)
	}
	return w.build(ctx, append([]string{
		"cc", "-O2", "-march=native", "-mtune=generic", "-ffp-contract=fast", "-o", output,
		"-idirafter", filepath.Join(w.peers, "include"), "-Wl,-rpath," + filepath.Join(w.peers, "lib"),
	}, args...)...)
}
