package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func output(t *testing.T, line string) string {
	t.Helper()
	words := strings.Fields(line)
	out, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// A warning from GDAL would come before its JSON, and fail the test too.
func TestGDALReadsAMap(t *testing.T) {
	if _, err := exec.LookPath("gdalinfo"); err != nil {
		t.Skip("GDAL is not installed")
	}
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		west, south, size float64
		crs, name         string
	}{
		{178_000, 330_000, 100, "--crs EPSG:28992", "Amersfoort"},
		{150, -35, 0.25, "--crs 7844", `GEOGCRS["GDA2020"`},
		{-8, 0, 2, "", ""},
	} {
		// The value is the cells to the east plus ten times those to the north.
		survey := []byte("north,east,a<&b\n")
		for i := range 20 {
			across, up := 0.3+1.1*float64(i%5), 0.3+0.8*float64(i/5)
			survey = fmt.Appendf(survey, "%v,%v,%v\n", c.south+up*c.size, c.west+across*c.size, across+10*up)
		}
		write(t, "survey.csv", survey)
		write(t, "plane.yaml", []byte("kernel: gaussian\ntrend: linear\n"))
		output(t, "kernfit fit survey.csv --target a<&b --spec plane.yaml -o model.kf")
		output(t, fmt.Sprint("kernfit predict model.kf -o map.tif --cell ", c.size, " ", c.crs))
		var info struct {
			Size             []int
			GeoTransform     []float64
			CoordinateSystem struct{ WKT string }
			Bands            []struct{ Description string }
		}
		if err := json.Unmarshal([]byte(output(t, "gdalinfo -json map.tif")), &info); err != nil {
			t.Fatal(err)
		}
		placed := slices.Equal(info.GeoTransform, []float64{c.west, c.size, 0, c.south + 3*c.size, 0, -c.size})
		wkt := info.CoordinateSystem.WKT
		if !placed || fmt.Sprint(info.Size, info.Bands) != "[5 3] [{a<&b_mean} {a<&b_sd}]" ||
			!strings.Contains(wkt, c.name) || (wkt == "") != (c.crs == "") {
			t.Errorf("got %+v", info)
		}
		var mean, sd float64
		where := fmt.Sprint("gdallocationinfo -valonly -geoloc map.tif ", c.west+3.5*c.size, " ", c.south+0.5*c.size)
		if _, err := fmt.Sscan(output(t, where), &mean, &sd); err != nil {
			t.Fatal(err)
		}
		if math.Abs(mean-8.5) > 1e-3 || sd < 0 || sd > 0.1 {
			t.Errorf("a pixel has the mean %g and the sd %g", mean, sd)
		}
	}
}
