package queue

import (
	"time"
)

const (
	firstWindow = 8
	// outageAfter refusals in a row show that the destination takes fewer than it did, and four times as many that it is down.
	outageAfter = 4
	// windowMemory is how long an idle key keeps what it has learnt.
	windowMemory = micros(30 * time.Second / time.Microsecond)
)

// window is how many jobs of a key may run at once, learnt from how they end. A destination
// that has too many either refuses some, or queues them, which shows in the time they take.
type window struct {
	size    int
	step    int // the next growth; 0 doubles it
	proven  int // the last size that worked
	refused int // refusals in a row
	// After a refusal the window stays for owed successes. Trying a larger one costs
	// a job an attempt, so each try that fails makes the next wait longer.
	owed, nextOwed int
	strained       bool // it has shrunk, and nothing has succeeded since

	fastest, usual  micros // how long a success takes
	changed, active micros // when the size last changed, and a job last started or ended
}

// ending is what a window learns from.
type ending struct {
	kind           endingKind
	started, ended micros
	atStart, atEnd int // jobs running, this one included
}

type endingKind int

const (
	failed endingKind = iota // which says nothing of the load
	succeeded
	refused
	timedOut
)

// strains reports whether the destination may have more than it can take.
func (k endingKind) strains() bool { return k == refused || k == timedOut }

func (w *window) learn(o ending, timeout micros) {
	w.active = o.ended
	switch o.kind {
	case succeeded:
		w.succeed(o, timeout)
	case refused:
		w.refuse(o)
	case timedOut:
		// A job that hangs among few is itself to blame.
		if o.started >= w.changed && 2*o.atEnd > w.size {
			w.resize(w.size/2, o.ended)
			w.step, w.strained = 1, true
		}
	case failed:
	}
}

func (w *window) succeed(o ending, timeout micros) {
	took := max(o.ended-o.started, 1)
	if w.fastest == 0 || took < w.fastest || o.atStart == 1 {
		w.fastest = took
	}
	w.usual = max(took, w.usual-w.usual/8)
	w.refused, w.strained, w.owed = 0, false, max(w.owed-1, 0)
	if o.started < w.changed || 4*o.atStart <= 3*w.size {
		return // only a job at the back of this very window shows what it costs
	}
	if w.step > 1 { // it has grown since the last refusal, and that worked
		w.nextOwed = 0
	}
	w.proven = w.size
	switch queued, slack := took-w.fastest, timeout-w.fastest; {
	case queued > slack/2:
		w.resize(w.size*3/4, o.ended)
		w.step = 1
	case queued > slack/8 || w.owed > 0:
	case w.step == 0:
		w.resize(2*w.size, o.ended)
	default:
		w.resize(w.size+w.step, o.ended)
		w.step = min(2*w.step, w.size)
	}
}

func (w *window) refuse(o ending) {
	w.refused++
	// A place too many is refused again and again. A stray refusal is not about the load.
	if w.refused < outageAfter && (o.atEnd <= w.proven || w.refused == 1 && w.size > firstWindow) {
		return
	}
	w.resize(min(w.size, o.atEnd-1), o.ended)
	switch w.proven, w.step = min(w.proven, w.size), 1; {
	case w.refused >= 4*outageAfter:
		w.owed, w.nextOwed = 0, 0
	case !w.strained:
		w.nextOwed = min(max(4*w.nextOwed, 128), 2048)
		w.owed = w.nextOwed
	}
	w.strained = true
}

func (w *window) resize(size int, now micros) { w.size, w.changed = max(size, 1), now }

// stuckAt is when a full window in which nothing starts or ends grows by one, so that a
// few jobs that hang do not hold up the rest.
func (w *window) stuckAt(timeout micros) micros {
	timeout = min(timeout, DefaultTimeout.Microseconds())
	patience := timeout / 300 * micros(w.size) / 16
	switch {
	case w.strained:
		patience = timeout / 15
	case w.usual == 0:
		patience = timeout / 30
	}
	return max(w.active, w.changed) + max(patience, 2*w.usual)
}
