package step

import (
	"context"
	"slices"
	"sync"
)

// Trap is a fault that waits for one step of a play. It fires once.
type Trap struct {
	trace *Trace
	fault Fault
	aim   Record
	// from is where in the trace it was armed.
	from int
	// skip counts the steps like the aim that are still to pass.
	skip int
	// follows is the step that must have come first, if the aim has no id to be known by.
	follows *Step
	armed   bool

	sprung, released chan struct{}
	release          sync.Once
	cut              bool
}

// Arm aims a fault at the step that will stand at an index of the play's coming steps, given those of a clean play.
func (t *Trace) Arm(fault Fault, clean []Record, index int) *Trap {
	aim := clean[index]
	trap := &Trap{trace: t, fault: fault, aim: aim, armed: true, sprung: make(chan struct{}), released: make(chan struct{})}
	for _, earlier := range clean[:index] {
		if trap.resembles(&earlier) {
			trap.skip++
		}
		if aim.Tie == ByTurn && earlier.Tie != ByTurn {
			trap.follows = &earlier.Step
		}
	}
	t.recorder.mu.Lock()
	defer t.recorder.mu.Unlock()
	t.trap, trap.from = trap, len(t.records)
	return trap
}

func (t *Trap) resembles(record *Record) bool {
	return record.Same(t.aim.Step) && record.Tie == t.aim.Tie || record.Tie == ByID && record.includes(t.aim.Step)
}

// catches is called under the recorder's lock, before the record joins the trace.
func (t *Trap) catches(record *Record) bool {
	if t == nil || !t.armed || !t.resembles(record) || record.Tie == ByAnswer && t.fault.Early() {
		return false
	}
	if t.skip > 0 {
		t.skip--
		return false
	}
	since := t.trace.records[min(t.from, len(t.trace.records)):]
	if t.follows != nil && !slices.ContainsFunc(since, func(earlier *Record) bool { return earlier.Same(*t.follows) }) {
		return false
	}
	t.armed = false
	return true
}

func (t *Trap) spring() {
	t.trace.recorder.injected.Add(1)
	close(t.sprung)
}

// wait reports whether the step may go on.
func (t *Trap) wait(ctx context.Context) bool {
	select {
	case <-t.released:
		return !t.cut
	case <-ctx.Done():
		return false
	}
}

// Await waits until the fault has fired, or ctx ends, and reports which.
func (t *Trap) Await(ctx context.Context) bool {
	select {
	case <-t.sprung:
	case <-ctx.Done():
	}
	return t.Fired()
}

// Fired reports whether the step has been failed, has lost its answer, or is or was kept waiting.
func (t *Trap) Fired() bool {
	select {
	case <-t.sprung:
		return true
	default:
		return false
	}
}

// Release disarms the trap, and lets a step that it keeps waiting go on.
func (t *Trap) Release() { t.end(false) }

// Cut disarms the trap. A held step then fails, and a withheld answer is lost.
func (t *Trap) Cut() { t.end(true) }

func (t *Trap) end(cut bool) {
	t.release.Do(func() {
		t.trace.recorder.mu.Lock()
		defer t.trace.recorder.mu.Unlock()
		t.armed, t.cut = false, cut
		close(t.released)
	})
}
