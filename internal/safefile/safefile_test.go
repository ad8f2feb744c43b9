//go:build unix

package safefile

import (
	"errors"
	"fmt"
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

func check(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if string(data) != content || info.Mode() != mode {
		t.Errorf("got %.20q with mode %v, want %q with mode %v", data, info.Mode(), content, mode)
	}
}

func TestModesAndLinks(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	t.Chdir(t.TempDir())
	must(t, os.Symlink("file", "link"))
	must(t, Write("link", text("first")))
	check(t, "file", "first", 0o640)
	must(t, os.Chmod("file", 0o604))
	must(t, Write("link", text("second")))
	check(t, "file", "second", 0o604)
}

func TestOldFileStaysWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	err := Write(path, func(w io.Writer) error {
		must(t, text(strings.Repeat("new", 1<<16))(w))
		check(t, path, "old", 0o600) // what a kill would leave
		return syscall.ENOSPC
	})
	check(t, path, "old", 0o600)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, syscall.ENOSPC) || len(entries) != 1 {
		t.Errorf("got %v, leaving %v", err, entries)
	}
}

func TestErrorsNameThePath(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent", "file")} {
		if err := Write(path, text("")); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	must(t, Write(fmt.Sprint("/dev/fd/", w.Fd()), text("piped")))
	must(t, w.Close())
	if got, _ := io.ReadAll(r); string(got) != "piped" {
		t.Errorf("got %q", got)
	}
}

func TestSame(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a", nil, 0o600))
	must(t, os.WriteFile("b", nil, 0o600))
	must(t, os.Link("a", "hard"))
	must(t, os.Symlink("a", "soft"))
	for pair, want := range map[[2]string]bool{
		{"a", "./a"}: true, {"a", "hard"}: true, {"a", "soft"}: true, {"new", "./new"}: true,
		{"a", "b"}: false, {"a", "new"}: false, {"-", "-"}: false, {os.DevNull, os.DevNull}: false,
	} {
		if Same(pair[0], pair[1]) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}
