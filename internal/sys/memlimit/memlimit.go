// Package memlimit finds how much memory this process may reasonably use.
package memlimit

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/pbnjay/memory"
)

// unknownMachine is assumed where the system does not tell its size.
const unknownMachine = 4 << 30

// Default returns half of the machine's memory or of its control group's limit,
// in bytes, whichever is less. It does not depend on how much is in use.
func Default() int64 { return defaultLimit() }

var defaultLimit = sync.OnceValue(func() int64 {
	total := memory.TotalMemory()
	if total == 0 {
		total = unknownMachine
	}
	return int64(min(total, cgroupLimit(os.DirFS("/")), math.MaxInt) / 2)
})

// cgroupLimit returns the tightest memory limit on this process's control group
// and its ancestors, in either version of Linux's interface. It counts
// memory.high, past which a process is throttled, and which automemlimit ignores.
func cgroupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxUint64)
	groups, err := fs.ReadFile(root, "proc/self/cgroup")
	if err != nil {
		return limit
	}
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		mount := "sys/fs/cgroup"
		files := []string{"memory.max", "memory.high"}
		if strings.Contains(fields[1], "memory") {
			mount = "sys/fs/cgroup/memory"
			files = []string{"memory.limit_in_bytes"}
		} else if fields[1] != "" {
			continue
		}
		// A container may see its own group at the root, so go all the way up.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			for _, file := range files {
				text, _ := fs.ReadFile(root, path.Join(mount, group, file))
				if n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil && n > 0 {
					limit = min(limit, n)
				}
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
