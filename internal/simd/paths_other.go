//go:build purego || !(amd64 || arm64)

package simd

func vectorPaths() []path { return nil }
