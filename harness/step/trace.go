package step

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/tokens"
)

// maxRecords bounds the trace of a play that the target retries in a tight loop.
const maxRecords = 1000

// Trace is the steps of one play. It is safe for concurrent use.
type Trace struct {
	recorder *Recorder
	ids      [][]byte

	// The rest is under the recorder's lock.
	records []*Record
	active  time.Time
	trap    *Trap
}

// Follow begins the trace of the play that has these ids.
func (r *Recorder) Follow(ids ...string) *Trace {
	trace := &Trace{recorder: r}
	for _, id := range ids {
		if len(id) >= tokens.ShortestID {
			trace.ids = append(trace.ids, []byte(id))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.traces = append(slices.Clip(r.traces), trace)
	return trace
}

// Close ends the trace and releases its trap. What was recorded can still be read.
func (t *Trace) Close() {
	r := t.recorder
	r.mu.Lock()
	r.traces = slices.DeleteFunc(slices.Clone(r.traces), func(other *Trace) bool { return other == t })
	trap := t.trap
	r.mu.Unlock()
	if trap != nil {
		trap.Release()
	}
}

func (t *Trace) namedIn(values [][]byte) bool {
	for _, id := range t.ids {
		for _, value := range values {
			if bytes.Contains(value, id) {
				return true
			}
		}
	}
	return false
}

func (t *Trace) add(record *Record) {
	if len(t.records) < maxRecords {
		t.records = append(t.records, record)
	}
}

// Records returns the steps so far, in the order in which they began.
func (t *Trace) Records() []Record {
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	records := make([]Record, len(t.records))
	for i, record := range t.records {
		records[i] = *record
	}
	return records
}

// Active is when one of the play's ids last passed a source.
func (t *Trace) Active() time.Time {
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	return t.active
}

// TakeTurn waits until no other play has the turn, or ctx ends. Until end is called, steps with no id count as
// this play's. Only the waiting of plays may overlap, so a play gives up the turn once its fault has fired.
func (t *Trace) TakeTurn(ctx context.Context) (end func(), err error) {
	r := t.recorder
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	give := func(to *Trace) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.onTurn = to
	}
	give(t)
	return sync.OnceFunc(func() {
		give(nil)
		<-r.turn
	}), nil
}
