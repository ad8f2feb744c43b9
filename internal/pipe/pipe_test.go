package pipe

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// fakeShell has a function in place of the command.
type fakeShell func(ctx context.Context, arguments []string) error

func (f fakeShell) Run(ctx context.Context, arguments []string, _ *source.Source) (string, []string, error) {
	return "output", []string{"a note on " + arguments[1]}, f(ctx, arguments)
}

func (fakeShell) Spec(text, _ string, _ []string) (kernfit.Spec, error) {
	return kernfit.ReadSpec(strings.NewReader(text))
}

func (fakeShell) Verdict(context.Context, *kernfit.Model, ...kernfit.Option) (string, error) {
	return "", errors.ErrUnsupported
}

func (fakeShell) Warnings(kernfit.Warnings) []string { return nil }

// parent is the other end of a session.
type parent struct {
	*testing.T
	calls   *io.PipeWriter
	replies *io.PipeReader
	ended   chan error
}

func start(t *testing.T, shell fakeShell) *parent {
	in, calls := io.Pipe()
	replies, out := io.Pipe()
	p := &parent{t, calls, replies, make(chan error, 1)}
	go func() { p.ended <- Serve(t.Context(), in, out, shell, 1e9) }()
	t.Cleanup(p.hangUp)
	return p
}

func (p *parent) hangUp() { p.check(errors.Join(p.calls.Close(), p.replies.Close())) }

func (p *parent) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *parent) try(c call) reply {
	p.Helper()
	p.check(send(p.calls, c))
	for {
		var r reply
		if p.check(receive(p.replies, &r)); r.Progress == nil {
			return r
		}
	}
}

func (p *parent) do(c call) reply {
	p.Helper()
	r := p.try(c)
	if r.Error != "" {
		p.Fatal(r.Error)
	}
	return r
}

// runs has a column of each kind, and levels that look like numbers.
func runs() *kernfit.Table {
	x, lot, day, y := []float64{}, []string{}, []time.Time{}, []float64{}
	for i := range 24 {
		x, lot = append(x, math.Sqrt(float64(i*7%24))), append(lot, []string{"1", "2"}[i%2])
		day = append(day, time.Date(2025, 3, 1+i*5%24, 6, 0, 0, 0, time.UTC))
		y = append(y, math.Sin(x[i])+float64(i%2))
	}
	return &kernfit.Table{Columns: []kernfit.Column{
		{Name: "x", Numbers: x}, {Name: "lot", Labels: lot}, {Name: "day", Times: day}, {Name: "y", Numbers: y},
	}}
}

const fixedSpec = "{kernel: {matern: {nu: 2.5, variance: 1, length: 9}}, noise: {sd: 0.1}}"

var fitRuns = call{Action: "fit", Keep: 1, Table: encodeTable(runs()), Targets: []string{"y"}, Text: fixedSpec}

func TestPredictionsAreTheLibrarysAndOutliveASession(t *testing.T) {
	first := start(t, nil)
	spec, err := kernfit.ReadSpec(strings.NewReader(fixedSpec))
	first.check(err)
	model, err := kernfit.Fit(t.Context(), runs(), spec)
	first.check(err)
	p, err := model.Predict(t.Context(), runs(), kernfit.Level(0.8))
	first.check(err)

	file := first.do(fitRuns).Model.File
	predict := call{Action: "predict", Model: 1, Table: fitRuns.Table, Options: map[string]string{"level": "0.8"}}
	fitted := first.do(predict)
	predict.File = file
	for _, r := range []reply{fitted, start(t, nil).do(predict)} {
		for i, want := range [][]float64{p.Mean, p.SD, p.Lower, p.Upper} {
			got := unpack(r.Table[i].Values, math.Float64frombits)
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
				t.Errorf("%s is %v, want %v", r.Table[i].Name, got, want)
			}
		}
	}
}

func TestABadCallGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	p := start(t, nil)
	p.do(fitRuns)
	for want, c := range map[string]call{
		`no action "dance"`:   {Action: "dance"},
		"no model 2":          {Action: "predict", Model: 2},
		"no model 0":          {Action: "sample"},
		`no option "lvl"`:     {Action: "predict", Model: 1, Options: map[string]string{"lvl": "0.9"}},
		`unknown kind "bits"`: {Action: "predict", Model: 1, Table: []column{{Name: "x", Kind: "bits"}}},
		`not "lots"`:          {Action: "predict", Model: 1, Memory: "lots"},
		`no key "kernal"`:     {Action: "fit", Text: "kernal: matern"},
		"model":               {Action: "load", Model: 3, File: []byte("damaged")},
	} {
		if got := p.try(c).Error; !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
	unsaved := p.try(call{Action: "save", Model: 1, Path: filepath.Join(t.TempDir(), "absent", "model.kf")})
	if !errors.Is(syscall.Errno(unsaved.Errno), os.ErrNotExist) {
		t.Errorf("saving in a folder that is not there got %+v", unsaved)
	}
	if got := p.try(call{Action: "load", Model: 1, Forget: []uint64{1}}).Error; got != "there is no model 1" {
		t.Errorf("a forgotten model got %q", got)
	}
}

func TestACommandGetsFilesThatLastAsLongAsTheCall(t *testing.T) {
	gapped := runs()
	gapped.Columns[0].Numbers[1], gapped.Columns[1].Labels[2], gapped.Columns[2].Times[3] = math.NaN(), "", time.Time{}
	var result bytes.Buffer
	w, err := table.NewWriter(&result, resultWord, gapped.Headings(), nil)
	if err != nil || w.Write(source.Made(gapped).Batch, nil) != nil || w.Close() != nil {
		t.Fatal("cannot write the result", err)
	}
	var folder string
	p := start(t, func(_ context.Context, arguments []string) error {
		folder = filepath.Dir(arguments[1])
		file, err := os.ReadFile(arguments[1])
		if err != nil {
			return err
		}
		_, err = kernfit.Load(bytes.NewReader(file))
		return errors.Join(err, os.WriteFile(arguments[2], result.Bytes(), 0o600))
	})
	p.do(fitRuns)
	got := p.do(call{Action: "command", Model: 1, Words: []string{"suggest", modelWord, resultWord}})
	want := reply{Text: "output", Notes: []string{"a note on " + modelWord}, Table: encodeTable(gapped)}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := os.Stat(folder); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
}

func TestHangingUpStopsTheCallAndTheSession(t *testing.T) {
	stopped := make(chan struct{})
	p := start(t, func(ctx context.Context, _ []string) error {
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	})
	p.check(send(p.calls, call{Action: "command", Words: []string{"wait", "forever"}}))
	var r reply
	if p.check(receive(p.replies, &r)); r.Progress == nil {
		t.Errorf("a long call sent %+v, and no heartbeat", r)
	}
	p.hangUp()
	<-stopped
	p.check(<-p.ended)
}

func TestAStreamOfAnythingElseEndsTheSession(t *testing.T) {
	var foreign bytes.Buffer
	if err := send(&foreign, map[string]int{"future": 1}); err != nil {
		t.Fatal(err)
	}
	negative := binary.LittleEndian.AppendUint64(nil, math.MaxUint64)
	for _, stream := range [][]byte{[]byte("a,b,y\n1,2,3\n"), negative} {
		if err := Serve(t.Context(), bytes.NewReader(stream), io.Discard, fakeShell(nil), 1e9); err != nil {
			t.Errorf("%q is a message cut short, and got %v", stream, err)
		}
	}
	err := Serve(t.Context(), &foreign, io.Discard, fakeShell(nil), 1e9)
	if err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("a field of another version got %v", err)
	}
}

func encodeTable(t *kernfit.Table) (columns []column) {
	for _, c := range t.Columns {
		switch c.Kind() {
		case kernfit.Categorical:
			columns = append(columns, column{Name: c.Name, Kind: labelKind, Cells: c.Labels})
		case kernfit.Temporal:
			columns = append(columns, column{Name: c.Name, Kind: timeKind, Values: pack(c.Times, timeBits)})
		default:
			columns = append(columns, numberColumns([]string{c.Name}, [][]float64{c.Numbers})...)
		}
	}
	return columns
}
