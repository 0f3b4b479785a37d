package process

import (
	"bytes"
	"sync"
)

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	// Limit is the most bytes kept.
	Limit int

	mu      sync.Mutex
	data    []byte
	written int
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written += len(p)
	t.data = append(t.data, p...)
	if len(t.data) > 2*t.Limit {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.Limit:])]
	}
	return len(p), nil
}

// Overflowed reports whether anything was dropped.
func (t *Tail) Overflowed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.written > t.Limit
}

// String gives what was kept. A line that lost its start is left out, since the
// rest of a secret could no longer be recognised and masked.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.written <= t.Limit {
		return string(t.data)
	}
	_, whole, _ := bytes.Cut(t.data[len(t.data)-t.Limit:], []byte("\n"))
	return string(whole)
}
