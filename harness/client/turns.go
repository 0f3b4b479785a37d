package client

import (
	"context"
	"sync"
	"sync/atomic"
)

// turns lets operations start a few at a time. One that has yet to make its first call is a process
// that competes for the processor, or work that queues inside the app, and many of those blur every gap.
type turns struct {
	slots chan struct{}
	// whole makes a turn last until the operation is over, which bounds the connections to a remote app.
	whole   bool
	waiting atomic.Int64
}

func newTurns(shared, remote bool) *turns {
	if shared || remote {
		return &turns{slots: make(chan struct{}, 4), whole: remote}
	}
	return &turns{slots: make(chan struct{}, 8)}
}

// take waits for a turn. The caller calls called at the operation's first call, and over at its end.
func (t *turns) take(ctx context.Context) (called, over func(), err error) {
	t.waiting.Add(1)
	started := sync.OnceFunc(func() { t.waiting.Add(-1) })
	select {
	case t.slots <- struct{}{}:
	case <-ctx.Done():
		started()
		return nil, nil, ctx.Err()
	}
	over = sync.OnceFunc(func() { started(); <-t.slots })
	if t.whole {
		return started, over, nil
	}
	return over, over, nil
}

func (t *turns) idle() bool { return t.waiting.Load() == 0 }
