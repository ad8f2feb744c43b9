// Package parallel spreads tasks over the cores. Callers split work by the size
// of the problem alone and add results in task order, so that no answer depends
// on the number of threads.
package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Try runs task(0) to task(n-1), starting them in that order. After a failure or
// the end of ctx it starts no more, and returns the earliest task's error. A task's
// panic becomes the caller's.
func Try(ctx context.Context, n int, task func(i int) error) error {
	var (
		next    atomic.Int64
		mutex   sync.Mutex
		failure error
		failed  = n
		group   sync.WaitGroup
	)
	work := func() {
		for ctx.Err() == nil {
			i := int(next.Add(1) - 1)
			if i >= n {
				return
			}
			if err := carried(task, i); err != nil {
				next.Store(int64(n))
				mutex.Lock()
				if i < failed {
					failure, failed = err, i
				}
				mutex.Unlock()
			}
		}
	}
	if n > 1 && ctx.Value(serial{}) == nil {
		for range min(n, runtime.GOMAXPROCS(0)) - 1 {
			group.Go(work)
		}
	}
	work()
	group.Wait()
	if p, ok := errors.AsType[panicked](failure); ok {
		panic(p)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return failure
}

type serial struct{}

// Serial returns a context under which tasks stay on their caller's core. It is
// for small jobs of which many run at once.
func Serial(ctx context.Context) context.Context { return context.WithValue(ctx, serial{}, true) }

// panicked carries a task's panic to the goroutine that called Try, where the caller can recover it.
type panicked struct {
	cause any
	stack []byte
}

func (p panicked) Error() string { return fmt.Sprintf("%v\n\n%s", p.cause, p.stack) }

func carried(task func(int) error, i int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicked{cause, debug.Stack()}
		}
	}()
	return task(i)
}

// For is Try for tasks that cannot fail.
func For(ctx context.Context, n int, task func(i int)) error {
	return Try(ctx, n, func(i int) error { task(i); return nil })
}

// Ranges cuts [0, n) into ranges of the given size and runs task on each.
func Ranges(ctx context.Context, n, size int, task func(from, to int)) error {
	return For(ctx, (n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}

// Sum sets total to the sum of what n tasks add to vectors of its length.
func Sum(ctx context.Context, total []float64, n int, task func(i int, sum []float64)) error {
	lanes, size := min(n, 32), len(total)+8 // the gap keeps lanes off one cache line
	sums := scratch.Get(lanes * size)
	defer sums.Release()
	err := For(ctx, lanes, func(lane int) {
		sum := sums.Data[lane*size:][:len(total)]
		clear(sum)
		for i := lane; i < n && ctx.Err() == nil; i += lanes {
			task(i, sum)
		}
	})
	clear(total)
	for lane := 0; err == nil && lane < lanes; lane++ {
		simd.Axpy(total, 1, sums.Data[lane*size:])
	}
	return err
}
