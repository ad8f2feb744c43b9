package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// tape keeps what is read from a stream, so that it can be read again: in memory
// while it is short, and then in a temporary file.
type tape struct {
	stream io.Reader
	ended  bool
	memory []byte
	file   *os.File
	size   int64
}

const tapeMemory = 8 << 20

// replay reads from the start. The last reading keeps nothing more.
func (t *tape) replay(last bool) (io.Reader, error) {
	if last && !t.ended {
		return io.MultiReader(t.kept(), t.stream), nil
	}
	return &playhead{tape: t}, nil
}

// playhead reads a tape from a place of its own, so another reading may overtake it.
type playhead struct {
	tape   *tape
	offset int64
}

func (h *playhead) Read(p []byte) (n int, err error) {
	if ahead := h.tape.size - h.offset; ahead > 0 {
		n, err = h.tape.kept().ReadAt(p[:min(int64(len(p)), ahead)], h.offset)
	} else {
		n, err = h.tape.Read(p)
	}
	h.offset += int64(n)
	return n, err
}

func (t *tape) kept() *io.SectionReader {
	if t.file != nil {
		return io.NewSectionReader(t.file, 0, t.size)
	}
	return io.NewSectionReader(bytes.NewReader(t.memory), 0, t.size)
}

// Read continues the stream and keeps what it gives.
func (t *tape) Read(p []byte) (int, error) {
	if t.ended {
		return 0, io.EOF
	}
	n, err := t.stream.Read(p)
	t.ended = err == io.EOF
	if _, err := t.Write(p[:n]); err != nil {
		return 0, fmt.Errorf("no room for a temporary copy: %w", err)
	}
	return n, err
}

func (t *tape) Write(p []byte) (n int, err error) {
	t.size += int64(len(p))
	if t.size <= tapeMemory {
		t.memory = append(t.memory, p...)
		return len(p), nil
	}
	if t.file == nil {
		if t.file, err = os.CreateTemp("", "kernfit-table-"); err != nil {
			return 0, err
		}
		_ = os.Remove(t.file.Name()) // where an open file can be removed, a kill leaves nothing behind
		if _, err := t.file.Write(t.memory); err != nil {
			return 0, err
		}
		t.memory = nil
	}
	return t.file.Write(p)
}

func (t *tape) Close() error {
	if t.file == nil {
		return nil
	}
	err := t.file.Close()
	_ = os.Remove(t.file.Name())
	return err
}

// whole reads the stream to its end.
func (t *tape) whole() (*io.SectionReader, error) {
	_, err := io.Copy(io.Discard, t)
	return t.kept(), err
}
