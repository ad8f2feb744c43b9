// Package lazy holds values that are built on first use.
package lazy

import (
	"sync"
	"sync/atomic"
)

// Value is safe for concurrent use. Unlike sync.OnceValues, it tries again after
// a failed build, as one caller's canceled context must not spoil it for the rest.
type Value[T any] struct {
	mutex sync.Mutex
	value atomic.Pointer[T]
}

// Get returns the value, building it if there is none.
func (v *Value[T]) Get(build func() (*T, error)) (*T, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if value := v.Peek(); value != nil {
		return value, nil
	}
	value, err := build()
	if err == nil {
		v.Set(value)
	}
	return value, err
}

// Peek returns the value, or nil if it has not been built.
func (v *Value[T]) Peek() *T { return v.value.Load() }

// Set provides the value.
func (v *Value[T]) Set(value *T) { v.value.Store(value) }
