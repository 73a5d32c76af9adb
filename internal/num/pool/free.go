package pool

import "sync"

// Free is a typed sync.Pool, for scratch that concurrent callers must not share.
type Free[T any] struct {
	New  func() *T // nil makes zero values
	pool sync.Pool
}

// Get returns a value that nobody else holds.
func (f *Free[T]) Get() *T {
	if v, ok := f.pool.Get().(*T); ok {
		return v
	}
	if f.New == nil {
		return new(T)
	}
	return f.New()
}

// Put hands a value back for reuse.
func (f *Free[T]) Put(v *T) { f.pool.Put(v) }
