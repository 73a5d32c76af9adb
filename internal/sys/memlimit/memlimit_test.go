package memlimit

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for name, c := range map[string]struct {
		groups string
		files  map[string]string
		want   uint64
	}{
		"none":           {"0::/a\n", map[string]string{"a/memory.max": "max\n"}, math.MaxUint64},
		"own group":      {"0::/a/b\n", map[string]string{"a/b/memory.max": "100\n", "a/memory.max": "200\n"}, 100},
		"tighter parent": {"0::/a/b\n", map[string]string{"a/b/memory.max": "300\n", "a/memory.high": "200\n"}, 200},
		"other group":    {"0::/a\n", map[string]string{"b/memory.max": "100\n"}, math.MaxUint64},
		"version 1 in a container": {
			"5:cpu,cpuacct:/x\n4:memory:/docker/abc\n", map[string]string{"memory/memory.limit_in_bytes": "400\n", "x/memory.max": "1"}, 400,
		},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for file, text := range c.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestDefault(t *testing.T) {
	if got := Default(); got < 1<<24 || got > 1<<48 {
		t.Errorf("no machine has twice %d bytes", got)
	}
}
