package main

import "github.com/kernfit/kernfit/examples/internal/chart"

func draw(path string, exact network, sparse []network) error {
	var units, rmse, gap []float64
	for _, n := range sparse {
		units, rmse, gap = append(units, float64(n.units)), append(rmse, n.rmse), append(gap, n.gap)
	}
	toTruth := chart.New("RMSE against the true surface", "units", "")
	ends := []float64{units[0], units[len(units)-1]}
	toTruth.Line("exact network", chart.Orange, ends, []float64{exact.rmse, exact.rmse})
	toTruth.Line("sparse network", chart.Blue, units, rmse)
	toTruth.Dots("", chart.Blue, units, rmse)
	toTruth.Y.Min = 0
	toExact := chart.New("RMS gap to the exact network", "units", "")
	toExact.Line("", chart.Blue, units, gap)
	toExact.Dots("", chart.Blue, units, gap)
	chart.Log(&toTruth.X, units...)
	chart.Log(&toExact.X, units...)
	chart.Log(&toExact.Y, 0.001, 0.01, 0.1, 1)
	return chart.Save(path, []chart.Panel{toTruth, toExact})
}
