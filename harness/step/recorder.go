package step

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Recorder sorts the steps of every source into the traces of plays, and owns whatever plays could spoil for
// each other: the turn, armed faults and outages. It is safe for concurrent use. A nil Recorder records nothing.
type Recorder struct {
	turn     chan struct{}
	injected atomic.Int64
	// tag is in the ids of the run's events, followed or not.
	tag []byte

	mu sync.Mutex
	// traces is replaced, never changed, so that it can be searched without the lock.
	traces  []*Trace
	onTurn  *Trace
	sources map[string]*source
	// routine holds the steps that the target takes with no event to work on.
	routine  map[shape]bool
	learning bool
}

// NewRecorder returns a recorder that follows no play yet. A step that holds the tag and no followed id is
// another event's, whoever has the turn.
func NewRecorder(tag string) *Recorder {
	return &Recorder{tag: []byte(tag), turn: make(chan struct{}, 1), sources: map[string]*source{}, routine: map[shape]bool{}}
}

// Unit joins steps that serve the same play, such as those of a transaction or of one invocation: once one of
// them, or a read between them, has held an id, the rest need none. It is safe for concurrent use.
type Unit struct {
	recorder *Recorder
	owners   []*Trace // under the recorder's lock
	// tagged is set once it has held an id of any event.
	tagged atomic.Bool
}

// NewUnit begins a unit.
func (r *Recorder) NewUnit() *Unit { return &Unit{recorder: r} }

// Saw looks for ids in what is no step, such as a read, its answer, or the message that a consumer was given.
func (u *Unit) Saw(values ...[]byte) {
	r := u.recorder
	if owners := u.ownersOf(values); len(owners) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		u.join(owners)
	}
}

func (u *Unit) join(owners []*Trace) {
	for _, owner := range owners {
		if owner.active = time.Now(); !slices.Contains(u.owners, owner) {
			u.owners = append(u.owners, owner)
		}
	}
}

// Following reports whether any play is followed. While none is, a source need not gather values.
func (r *Recorder) Following() bool { return len(r.followed()) > 0 }

func (r *Recorder) followed() []*Trace {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.traces
}

func (u *Unit) ownersOf(values [][]byte) (owners []*Trace) {
	followed := u.recorder.followed()
	for _, trace := range followed {
		if trace.namedIn(values) {
			owners = append(owners, trace)
		}
	}
	if len(followed) > 0 && slices.ContainsFunc(values, func(value []byte) bool { return bytes.Contains(value, u.recorder.tag) }) {
		u.tagged.Store(true)
	}
	return owners
}

// Before is [Unit.Before] for a step that stands alone.
func (r *Recorder) Before(ctx context.Context, s Step, values ...[]byte) *Ticket {
	return r.NewUnit().Before(ctx, s, values...)
}

// Before reports a step that is about to be carried out. The values are searched for ids, and not kept.
// It waits while the step is held or its source hangs, at most until ctx ends.
func (u *Unit) Before(ctx context.Context, s Step, values ...[]byte) *Ticket {
	r := u.recorder
	ticket := &Ticket{unit: u, step: s}
	if r == nil {
		return ticket
	}
	owners := u.ownersOf(values)
	r.mu.Lock()
	r.source(s.Source).steps++
	u.join(owners)
	for _, owner := range u.owners {
		ticket.enter(owner, ByID)
	}
	if len(u.owners) == 0 {
		if r.learning {
			r.routine[s.shape()] = true
		}
		if r.onTurn != nil && !u.tagged.Load() && s.Kind != Claim && !r.routine[s.shape()] {
			ticket.enter(r.onTurn, ByTurn)
		}
	}
	trap := ticket.trap
	r.mu.Unlock()

	switch {
	case trap != nil && trap.fault == Fail:
		ticket.fail(trap)
	case trap != nil && trap.fault == Hold:
		trap.spring()
		if !trap.wait(ctx) {
			ticket.fail(nil)
		}
	case !r.AwaitService(ctx, s.Source):
		ticket.fail(nil)
	}
	return ticket
}

// LearnRoutine calls idle, which waits while the target has nothing to do. The steps that come meanwhile are
// those of pollers and heartbeats, and from then on belong to a play only if they or their answers name it.
func (r *Recorder) LearnRoutine(idle func()) {
	learn := func(on bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.learning = on
	}
	learn(true)
	defer learn(false)
	idle()
}

// Injected counts the faults that have met their step, and the outages.
func (r *Recorder) Injected() int { return int(r.injected.Load()) }
