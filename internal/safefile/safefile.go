// Package safefile replaces files whole or not at all.
package safefile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path with what write produces. After an error, a
// kill or a full disk the old file is still whole. A symbolic link is followed,
// an existing file keeps its mode, and a device or pipe is written directly.
func Write(path string, write func(io.Writer) error) error {
	target, err := follow(path)
	if err != nil {
		return failure(path, err)
	}
	old, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, target, nil, write)
	case err != nil:
		return failure(path, err)
	}
	// Opening also refuses a folder or a read-only file, which a rename would not respect.
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return failure(path, err)
	}
	if old.Mode().IsRegular() && !isDescriptor(target) {
		_ = file.Close()
		return replace(path, target, old, write)
	}
	if err := fill(path, file, write); err != nil {
		_ = file.Close()
		return err
	}
	return failure(path, file.Close())
}

// Same reports whether two paths name one file, existing or not. A device such
// as /dev/null holds nothing to lose, so it is never the same as anything.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	if a == "" || a == "-" || b == "" || b == "-" {
		return false
	}
	a, errA = follow(a)
	b, errB = follow(b)
	return errA == nil && errB == nil && a == b
}

func replace(path, target string, old fs.FileInfo, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	name := filepath.Join(filepath.Dir(target), ".kernfit-"+rand.Text()+".tmp")
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return failure(path, err)
	}
	defer func() { // both fail harmlessly after the rename
		_ = file.Close()
		_ = os.Remove(name)
	}()
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, on file systems that have modes
	}
	if err := fill(path, file, write); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return failure(path, err)
	}
	if err := file.Close(); err != nil {
		return failure(path, err)
	}
	return failure(path, os.Rename(name, target))
}

func fill(path string, file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	err := write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == file.Name() {
		return failure(path, cause)
	}
	return err
}

// follow returns the absolute path that a chain of links ends in, which need not exist.
func follow(path string) (string, error) {
	const longestChain = 40
	for range longestChain {
		dir, base := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		if path, err = filepath.Abs(filepath.Join(dir, base)); err != nil {
			return "", err
		}
		link, err := os.Readlink(path)
		if isLink := err == nil; !isLink || isDescriptor(path) {
			return path, nil
		}
		if !filepath.IsAbs(link) {
			link = filepath.Dir(path) + string(filepath.Separator) + link
		}
		path = link
	}
	return "", errors.New("too many links")
}

// isDescriptor reports whether path stands for a file that is already open, as /dev/stdout does.
func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// failure names the user's path, never the temporary one.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
