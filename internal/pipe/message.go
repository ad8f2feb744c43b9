package pipe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// call is one request. Each action reads only the fields that concern it.
type call struct {
	Action string `cbor:"action"`
	// Model is the caller's number for the model to use, and File its content if the session does not hold it yet.
	Model uint64 `cbor:"model"`
	File  []byte `cbor:"file"`
	// Keep is the number under which to hold a model that the call makes.
	Keep uint64 `cbor:"keep"`
	// Forget lists the models that will not be used again.
	Forget []uint64 `cbor:"forget"`

	Seed   uint64   `cbor:"seed"`
	Memory string   `cbor:"memory"` // such as 4GB, or empty for the session's own limit
	Table  []column `cbor:"table"`

	Text    string            `cbor:"text"`    // fit: the spec, as YAML or JSON; write: the content
	Targets []string          `cbor:"targets"` // fit: the columns to predict
	Path    string            `cbor:"path"`    // fit: the spec's folder; save, write: the file; command: a folder
	Options map[string]string `cbor:"options"` // predict: as in an HTTP request
	Draws   int               `cbor:"draws"`   // sample
	Words   []string          `cbor:"words"`   // command: its arguments
}

// reply ends a call, unless it has Progress.
type reply struct {
	Progress *progress `cbor:"progress,omitempty"`
	Error    string    `cbor:"error,omitempty"`
	// Errno is set where the cause of the error is the system's.
	Errno int        `cbor:"errno,omitempty"`
	Notes []string   `cbor:"notes,omitempty"`
	Model *modelInfo `cbor:"model,omitempty"`
	Table []column   `cbor:"table,omitempty"`
	Text  string     `cbor:"text,omitempty"`
}

type progress struct {
	Stage string  `cbor:"stage"`
	Done  float64 `cbor:"done"`
}

// modelInfo is a model's file, and what the caller would otherwise have to read from it.
type modelInfo struct {
	File    []byte   `cbor:"file,omitempty"`
	Targets []string `cbor:"targets"`
	Inputs  []string `cbor:"inputs"`
	Spec    string   `cbor:"spec"` // JSON
}

// decoder refuses what it does not know, so that a caller of another version is told so.
var decoder, _ = cbor.DecOptions{ // these options are valid
	MaxArrayElements:  math.MaxInt32,
	ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
}.DecMode()

// mostReserved bounds the memory that a message gets before it has arrived.
const mostReserved = 64 << 20

// receive reads one message. It returns io.EOF or io.ErrUnexpectedEOF if the stream ends first.
func receive(r io.Reader, message any) error {
	var length int64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return err
	}
	var content bytes.Buffer
	content.Grow(int(min(max(length, 0), mostReserved)) + bytes.MinRead)
	if _, err := io.CopyN(&content, r, length); err != nil {
		return err
	}
	if err := decoder.Unmarshal(content.Bytes(), message); err != nil {
		return fmt.Errorf("a message is not of this version of kernfit: %w", err)
	}
	return nil
}

func send(w io.Writer, message any) error {
	content, err := cbor.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(content))), content...))
	return err
}
