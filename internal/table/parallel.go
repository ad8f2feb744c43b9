package table

import (
	"context"
	"iter"
	"runtime"
)

// inParallel yields work(piece) for each piece in order, working a few pieces
// ahead. Pieces are read on the caller's goroutine, so a pass that stops early
// leaves no read behind.
func inParallel[T any](
	ctx context.Context, pieces iter.Seq2[piece, error], work func(piece) (T, error),
) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		var queue []chan result
		defer func() {
			for _, done := range queue {
				<-done // the caller may change what the work reads
			}
		}()
		drain := func(keep int) bool {
			for len(queue) > keep {
				r := <-queue[0]
				if queue = queue[1:]; !yield(r.value, r.err) || r.err != nil {
					return false
				}
			}
			return true
		}
		ahead, started := 2*runtime.GOMAXPROCS(0), 0
		for p, err := range pieces {
			done := make(chan result, 1)
			queue = append(queue, done)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				done <- result{err: err}
				break
			}
			run := func() {
				value, err := work(p)
				done <- result{value, err}
			}
			if p.isLast() {
				run()
			} else {
				go run()
			}
			// The number of pieces in flight grows from zero, as the first piece is often all that is wanted.
			if !drain(min(ahead, started)) {
				return
			}
			started++
		}
		drain(0)
	}
}
