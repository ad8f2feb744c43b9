//go:build !linux

package scratch

func adviseHugePages([]float64) {}
