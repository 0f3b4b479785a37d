package step

import (
	"context"
	"slices"
	"time"
)

// Ticket is a step under way.
type Ticket struct {
	unit    *Unit
	step    Step
	entries []entry
	trap    *Trap
	fails   bool
}

// entry is the step's record in one trace. A batch has several.
type entry struct {
	trace  *Trace
	record *Record
}

// enter is called under the recorder's lock.
func (t *Ticket) enter(trace *Trace, tie Tie) {
	record := &Record{Step: t.step, At: time.Now(), Tie: tie}
	if t.trap == nil && trace.trap.catches(record) {
		t.trap, record.Fault = trace.trap, trace.trap.fault
	}
	trace.add(record)
	t.entries = append(t.entries, entry{trace, record})
}

func (t *Ticket) fail(trap *Trap) {
	t.fails = true
	t.close(Failed, nil)
	if trap != nil {
		trap.spring()
	}
}

// Fails reports that the source must not carry the step out, and must answer with an error that would pass
// in production, such as a timeout. After is then not needed.
func (t *Ticket) Fails() bool { return t.fails }

// After reports what came of the step, before the target hears of it. The answer is searched for ids, and not
// kept. It waits while the answer is withheld for a kill, at most until ctx ends. If it reports the answer lost,
// the source breaks the connection, or throws, in place of answering.
func (t *Ticket) After(ctx context.Context, result Result, answer ...[]byte) (lost bool) {
	if t.unit.recorder == nil || t.fails {
		return false
	}
	t.close(result, t.unit.ownersOf(answer))
	if t.trap == nil || t.trap.fault.Early() {
		return false
	}
	t.trap.spring()
	return t.trap.fault == LoseAnswer || !t.trap.wait(ctx)
}

func (t *Ticket) close(result Result, named []*Trace) {
	r := t.unit.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(t.unit.owners) == 0 && len(named) > 0 && t.trap == nil {
		// The answer knows better than the turn.
		for _, guess := range t.entries {
			guess.trace.records = slices.DeleteFunc(guess.trace.records, func(record *Record) bool { return record == guess.record })
		}
		t.entries = nil
		for _, owner := range named {
			t.enter(owner, ByAnswer)
		}
	}
	t.unit.join(named)
	for _, entry := range t.entries {
		if entry.record.Result = result; entry.record.Tie != ByTurn {
			entry.trace.active = time.Now()
		}
	}
}
