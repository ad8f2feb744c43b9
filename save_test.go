package kernfit_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

var writeSamples = flag.String("samples", "", "write sample models of the current format into this `folder`")

// sampleSpecs between them use every array of the format.
var sampleSpecs = map[string]string{
	"default": "ignore: [sd, slope]",
	"facts": rough + "noise: {sd_column: sd, distribution: student}\ngradients: {x1: {column: slope, sd: 0.1}}\n" +
		"density: {}\ntails: {dof: 4}\nfacts: [{at: {kind: k0, x2: 0}, over: {x1: [0, 0.1]}, value: 1.2, sd: 0.1}]",
	"shape":     fixed + "ignore: [sd, slope]\nshape: {increasing: [x1]}",
	"sparse":    "ignore: [sd, slope]\ncenters: 10\ntrend: linear",
	"neighbors": rough + "ignore: [sd, slope]\nneighbors: 5",
	"pinv":      "ignore: [sd, slope, kind]\nkernel: {polynomial: {degree: 2, offset: 1, length: 1}}\ngamma: 0",
	"warped": "ignore: [sd, slope]\nkernel: blend\ntransform: power\nbounds: {min: -9}\nwarps: {x1: power}\n" +
		"noise: {varies: [{with: x2, at: [0, 1], factors: [0.5, 2]}]}",
	"parameters": rough + "ignore: [sd, slope]\nmean: a*exp(b*x1)\nparameters: {a: {}, b: {}}",
}

// onGrid returns what a model must go on predicting, by name.
func onGrid(m *kernfit.Model) map[string][]float64 {
	p := must(m.Predict(background, must(m.Grid(kernfit.Region{}, 2))))
	s := must(m.Summary(background))
	if !m.HasMedian() {
		p.Median = p.Mean
	}
	return map[string][]float64{
		"mean": p.Mean, "median": p.Median, "sd": p.SD, "lower": p.Lower, "upper": p.Upper,
		"loo_rmse": {*s.LooRMSE}, "log_evidence": {s.LogEvidence},
	}
}

// Each released format keeps its samples, which are never written again.
func TestModelsOfEveryFormatVersionStillOpen(t *testing.T) {
	for name, yaml := range sampleSpecs {
		if *writeSamples != "" {
			m := must(kernfit.Fit(background, everything(24), specOf(yaml)))
			must(0, os.WriteFile(filepath.Join(*writeSamples, name+".json"), must(json.Marshal(onGrid(m))), 0o600))
			must(0, os.WriteFile(filepath.Join(*writeSamples, name+".kf"), saved(m), 0o600))
		}
	}
	files := must(filepath.Glob("testdata/format*/*.kf"))
	if len(files) < len(sampleSpecs) {
		t.Fatalf("only %d samples", len(files))
	}
	for _, file := range files {
		var want map[string][]float64
		must(0, json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(file, "kf")+"json")), &want))
		got := onGrid(must(kernfit.Load(bytes.NewReader(must(os.ReadFile(file))))))
		for name, values := range want {
			near(t, file+": "+name, got[name], values, 1e-6)
		}
	}
}

// rezipped returns a model file with its entries changed, under sound checksums.
func rezipped(file []byte, change func(name string, content []byte) []byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		content := change(entry.Name, must(io.ReadAll(must(entry.Open()))))
		must(must(w.CreateHeader(&zip.FileHeader{Name: entry.Name})).Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

func TestDamagedFilesAreRefused(t *testing.T) {
	file := must(os.ReadFile("testdata/format1/default.kf"))
	want := onGrid(must(kernfit.Load(bytes.NewReader(file))))
	for at := 0; at < len(file); at += 3 {
		if _, err := kernfit.Load(bytes.NewReader(file[:at])); err == nil {
			t.Fatalf("a file cut at byte %d opens", at)
		}
		flipped := bytes.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		if m, err := kernfit.Load(bytes.NewReader(flipped)); err == nil { // the bit was in a field that means nothing
			near(t, "the model", onGrid(m)["mean"], want["mean"], 0)
		} else {
			refused(t, err, "model")
		}
	}
	for _, c := range [][3]string{
		{`"format_version": 1`, `"format_version": 3`, "upgrade"},
		{"(24,), }         ", "(24000000000,), }", "wrong size"}, {`"cholesky"`, `"other"`, "solver"},
	} {
		_, err := kernfit.Load(bytes.NewReader(rezipped(file, func(_ string, content []byte) []byte {
			return bytes.Replace(content, []byte(c[0]), []byte(c[1]), 1)
		})))
		refused(t, err, c[2])
	}
}

// FuzzLoad changes one entry of a sample, under sound checksums.
func FuzzLoad(f *testing.F) {
	var files [][]byte
	for i, path := range must(filepath.Glob("testdata/format*/*.kf")) {
		files = append(files, must(os.ReadFile(path)))
		rezipped(files[i], func(name string, content []byte) []byte {
			f.Add(uint8(i), name, content)
			return nil
		})
	}
	f.Fuzz(func(t *testing.T, sample uint8, entry string, replacement []byte) {
		file := rezipped(files[int(sample)%len(files)], func(name string, content []byte) []byte {
			if name == entry {
				return replacement
			}
			return content
		})
		if !strings.Contains(entry, ".") {
			file = replacement
		}
		m, err := kernfit.Load(bytes.NewReader(file), kernfit.Memory(100e6))
		var grid *kernfit.Table
		if err == nil {
			grid, err = m.Grid(kernfit.Region{}, 2)
		}
		if err == nil {
			_, err = m.Predict(background, grid)
		}
		if err == nil {
			_, _ = m.Summary(background) // any error is an answer; only a panic fails
		}
	})
}
