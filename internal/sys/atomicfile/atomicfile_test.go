//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

// wantFolder checks the content of path and the number of files in its folder.
func wantFolder(t *testing.T, path, content string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	list, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != content || len(list) != files {
		t.Errorf("got %q among %v, want %q among %d files", got, list, content, files)
	}
}

func TestOldFileStaysUntilTheNewOneIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	must(t, Check(path))
	wantFolder(t, path, "old", 1)

	failed := errors.New("failed")
	err := Write(path, func(w io.Writer) error {
		must(t, text(strings.Repeat("x", 1<<17))(w))
		wantFolder(t, path, "old", 2)
		return failed
	})
	if !errors.Is(err, failed) {
		t.Errorf("got error %v", err)
	}
	wantFolder(t, path, "old", 1)

	must(t, Write(path, text("new")))
	wantFolder(t, path, "new", 1)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("permissions were not kept: %v, %v", info, err)
	}
}

func TestLinkIsFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("model", "latest"))
	for _, content := range []string{"created", "replaced"} {
		must(t, Write("latest", text(content)))
		wantFolder(t, "model", content, 2)
	}
}

func TestUnwritablePaths(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("protected", nil, 0o400))
	must(t, os.Symlink("loop", "loop"))
	cases := map[string]string{
		".":                      "cannot write .: it is a folder",
		"absent/":                "file name",
		"absent/model":           "cannot write absent/model: its folder does not exist",
		"protected/model":        "not a directory",
		"loop":                   "symbolic links",
		strings.Repeat("n", 300): "too long",
	}
	if os.Geteuid() != 0 {
		cases["protected"] = "permission denied"
	}
	for path, want := range cases {
		for _, err := range []error{Check(path), Write(path, text("new"))} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.20s: got error %v, want %q", path, err, want)
			}
		}
	}
}

func TestMountedFileIsOverwritten(t *testing.T) {
	rename = func(from, to string) error {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: syscall.EBUSY}
	}
	defer func() { rename = os.Rename }()
	path := filepath.Join(t.TempDir(), "model")
	if err := Write(path, text("new")); !errors.Is(err, syscall.EBUSY) {
		t.Errorf("with no file to overwrite, got error %v", err)
	}
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, content := range []string{"a longer one", "short"} {
		must(t, Write(path, text(content)))
		wantFolder(t, path, content, 1)
	}
}

func TestFileInReadOnlyFolderIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model")
	must(t, os.WriteFile(path, []byte("the old one"), 0o600))
	must(t, os.Chmod(dir, 0o500))
	defer func() { must(t, os.Chmod(dir, 0o700)) }()
	must(t, Check(path))
	must(t, Write(path, text("new")))
	wantFolder(t, path, "new", 1)
}

func TestOnlyAbandonedDraftsAreSwept(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile(".arcgp-ABCDEFGHIJ.tmp", []byte("of a killed run"), 0o600))
	must(t, os.WriteFile("notes.tmp", nil, 0o600))
	must(t, Write("model", func(w io.Writer) error {
		must(t, Write("other", text("other")))
		wantFolder(t, "other", "other", 3) // with the notes, and the draft of the model
		return text("new")(w)
	}))
	wantFolder(t, "model", "new", 3)
}
