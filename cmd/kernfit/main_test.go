package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"kernfit": main}) }

// runs returns a table in which y = sin(3 a) + b + 2 for tin, with noise of sd 0.01.
func runs(rows int, seed uint64) []byte {
	rng, text := rand.New(rand.NewPCG(seed, 0)), []byte("a,b,metal,y\n")
	for i := range rows {
		a, b := rng.Float64(), rng.Float64()
		y := math.Sin(3*a) + b + float64(2*(i%2)) + 0.01*rng.NormFloat64()
		text = fmt.Appendf(text, "%.5f,%.5f,%s,%.5f\n", a, b, []string{"steel", "tin"}[i%2], y)
	}
	return text
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			write(t, filepath.Join(env.WorkDir, "runs.csv"), runs(60, 1))
			write(t, filepath.Join(env.WorkDir, "more.csv"), runs(40, 2))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N ARGS... runs kernfit, which must exit with N.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("kernfit", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v", err)
				}
			},
		},
	})
}

func TestAnInterruptLeavesTheOldModelWhole(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot send Ctrl-C here")
	}
	model := filepath.Join(t.TempDir(), "model.kf")
	write(t, model, []byte("the old model"))
	command := exec.Command("kernfit", "fit", "-", "--target", "y", "-o", model)
	input, err := command.StdinPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start", err)
	}
	// More than a pipe holds, so the command is running once this returns. It then waits for the rest.
	if _, err := input.Write(runs(20_000, 3)); err != nil {
		t.Fatal(err)
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	err = command.Wait()
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(model), "*"))
	kept, _ := os.ReadFile(model)
	if command.ProcessState.ExitCode() != 130 || string(kept) != "the old model" || len(files) != 1 {
		t.Errorf("got %v, the model %q and the files %v", err, kept, files)
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	folder := t.TempDir()
	data, model := filepath.Join(folder, "runs.csv"), filepath.Join(folder, "model.kf")
	write(t, data, runs(30, 4))
	if out, err := exec.Command("kernfit", "fit", data, "--target", "y", "-o", model).CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
	var complaints bytes.Buffer
	command := exec.Command("kernfit", "predict", model, "--grid")
	command.Stderr = &complaints
	output, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start", err)
	}
	header, _ := bufio.NewReader(output).ReadString('\n')
	_, _ = output.Close(), command.Wait() // the status is the signal's
	if !strings.HasPrefix(header, "a,b,metal,y_mean") || complaints.Len() > 0 {
		t.Errorf("got %q and %q", header, complaints.String())
	}
}
