package atomicfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"
)

// A killed process leaves its draft behind. So a writer holds a lock on its own, which
// ends with the process, and removes the drafts in the same folder that nobody holds.

const (
	draftPattern = ".arcgp-??????????.tmp"

	// Where there are no locks, a draft of this age has lost its writer.
	abandonedAfter = time.Hour
)

// A lockState is the result of trying to lock a file.
type lockState int

const (
	acquired lockState = iota
	held               // by another
	unsupported
)

// createIn makes a draft in dir, which is empty or ends in a separator.
func createIn(dir string) (f *os.File, discard func(), err error) {
	for {
		name := dir + ".arcgp-" + rand.Text()[:10] + ".tmp"
		// Unlike os.CreateTemp, this leaves the permissions to the umask.
		f, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, nil, err
		}
		state, unlock := lock(name)
		discard = func() {
			_ = f.Close()
			_ = os.Remove(name)
			unlock()
		}
		_, err = os.Lstat(name)
		if state != held && !os.IsNotExist(err) {
			return f, discard, nil
		}
		discard() // another writer's sweep came before the lock
	}
}

// sweep removes the abandoned drafts in dir, as far as it may.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir + ".")
	for _, entry := range entries {
		isDraft, _ := filepath.Match(draftPattern, entry.Name())
		if !isDraft || !entry.Type().IsRegular() {
			continue
		}
		state, unlock := lock(dir + entry.Name())
		info, err := entry.Info()
		old := err == nil && time.Since(info.ModTime()) > abandonedAfter
		if state == acquired || state == unsupported && old {
			_ = os.Remove(dir + entry.Name())
		}
		unlock()
	}
}
