// Package progress carries a progress callback through a context, down to the
// loops that know how far the work has come.
package progress

import (
	"context"
	"sync"
)

type key struct{}

// With returns a context whose work reports to callback, one call at a time.
func With(ctx context.Context, callback func(stage string, done float64)) context.Context {
	var mutex sync.Mutex
	return context.WithValue(ctx, key{}, func(stage string, done float64) {
		mutex.Lock()
		defer mutex.Unlock()
		callback(stage, done)
	})
}

// Mute returns a context for the inner steps of a stage that reports by itself.
func Mute(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, nil) }

// Stage returns the function by which a stage reports the share of it that is done.
func Stage(ctx context.Context, stage string) func(done float64) {
	if callback, ok := ctx.Value(key{}).(func(string, float64)); ok {
		return func(done float64) { callback(stage, min(done, 1)) }
	}
	return func(float64) {}
}

// Large is Stage for work on a matrix, which is worth a report only at many rows.
func Large(ctx context.Context, stage string, rows int) func(done float64) {
	if rows < 2000 {
		return func(float64) {}
	}
	return Stage(ctx, stage)
}
