// Package pipe serves a parent process, such as the Python package, over a pair of streams.
//
// A message is its length, as 8 little-endian bytes, and then a CBOR map (message.go). The parent sends
// a call, and gets word of its progress and then one reply. Tables cross as typed columns (column.go).
// Calls that carry many rows go straight to the library (actions.go). All others run the command
// itself (command.go), so that its flags and result columns need no code here.
//
// The parent keeps each model's file, and the session only a copy that is ready to use.
// So the parent stops a call by closing the stream, and loses nothing when a session ends.
package pipe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

// Shell is the command line, whose words a session passes on.
type Shell interface {
	// Run runs a command, and returns its standard output and its notes.
	// The candidates, unless nil, stand in place of the file that --from names.
	Run(ctx context.Context, arguments []string, candidates *source.Source) (output string, notes []string, err error)
	// Spec reads the spec of a fit of some targets, and any file that it names in a folder.
	Spec(text, folder string, targets []string) (kernfit.Spec, error)
	// Verdict says in a few lines how good a model is.
	Verdict(ctx context.Context, model *kernfit.Model, options ...kernfit.Option) (string, error)
	// Warnings tells of the rows of a prediction that call for care.
	Warnings(kernfit.Warnings) []string
}

const (
	// heartbeat is the time between two words of progress. They go out even if there is none, since
	// on Windows a parent that waits on a pipe sees Ctrl-C only once its read returns.
	heartbeat = 100 * time.Millisecond
	// grace is how long a call may take to stop, once the parent has gone.
	grace = 500 * time.Millisecond
)

type session struct {
	shell    Shell
	memory   int64
	models   map[uint64]*kernfit.Model
	progress atomic.Pointer[progress]
}

// Serve answers calls, one at a time, until in ends or ctx does. Calls that set no limit on memory get the given one.
func Serve(ctx context.Context, in io.Reader, out io.Writer, shell Shell, memory int64) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	calls := make(chan *call)
	go func() { stop(listen(ctx, in, calls)) }()
	s := &session{shell: shell, memory: memory, models: map[uint64]*kernfit.Model{}}
	for ctx.Err() == nil {
		select {
		case c := <-calls:
			if err := s.attend(ctx, c, out); err != nil {
				stop(err)
			}
		case <-ctx.Done():
		}
	}
	// A parent that is stopped may break off in the middle of a call.
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
}

// listen reads on while a call runs, and so notices at once that the parent has gone.
func listen(ctx context.Context, in io.Reader, calls chan<- *call) error {
	for {
		c := &call{}
		if err := receive(in, c); err != nil {
			return err
		}
		select {
		case calls <- c:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// attend runs one call, and sends its progress and its reply.
func (s *session) attend(ctx context.Context, c *call, out io.Writer) error {
	s.progress.Store(&progress{})
	replies := make(chan reply, 1)
	go func() { replies <- s.answer(ctx, c) }()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case r := <-replies:
			return send(out, r)
		case <-ticker.C:
			_ = send(out, reply{Progress: s.progress.Load()}) // if the parent has gone, ctx is about to end
		case <-ctx.Done():
			select {
			case <-replies:
			case <-time.After(grace):
			}
			return nil
		}
	}
}

func (s *session) answer(ctx context.Context, c *call) reply {
	r, err := s.perform(ctx, c)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return reply{Error: err.Error(), Errno: int(errno)}
	}
	return r
}

func (s *session) perform(ctx context.Context, c *call) (r reply, err error) {
	for _, number := range c.Forget {
		delete(s.models, number)
	}
	action, known := actions[c.Action]
	if !known {
		return r, fmt.Errorf("there is no action %q", c.Action)
	}
	j := &job{call: c, session: s}
	if j.options, err = s.options(c); err != nil {
		return r, err
	}
	if c.File != nil {
		if s.models[c.Model], err = kernfit.Load(bytes.NewReader(c.File), j.options...); err != nil {
			return r, err
		}
	}
	if j.model = s.models[c.Model]; j.model == nil && (action.needsModel || c.Model != 0) {
		return r, fmt.Errorf("there is no model %d", c.Model)
	}
	return action.do(j, ctx)
}

// options returns those that every call of the library takes.
func (s *session) options(c *call) ([]kernfit.Option, error) {
	memory := s.memory
	if c.Memory != "" {
		limit, err := humanize.ParseBytes(c.Memory)
		if err != nil {
			return nil, fmt.Errorf("the limit on memory is a size such as 500MB or 4GB, not %q", c.Memory)
		}
		memory = int64(limit)
	}
	report := func(stage string, done float64) { s.progress.Store(&progress{stage, done}) }
	return []kernfit.Option{kernfit.Memory(memory), kernfit.Seed(c.Seed), kernfit.Progress(report)}, nil
}
