package queue

import "time"

const (
	// quickJob is the longest that a job may take and still count towards leasing ahead.
	quickJob = 50 * time.Millisecond
	// It takes fewestQuick such jobs between two commits, and calm without a refusal.
	fewestQuick = 8
	calm        = micros(time.Second / time.Microsecond)
	mostAhead   = 2048
)

// ahead is the jobs of a key that are leased and wait for a slot. A key whose jobs end faster than the loop commits
// would otherwise idle through each commit. A job that ends passes its slot to the next, so no more run at once.
type ahead struct {
	waiting   chan *run
	quick     int // since the last claim
	refusedAt micros
}

// next takes a job that waits, if one does.
func next(waiting <-chan *run) *run {
	select {
	case r := <-waiting:
		return r
	default:
		return nil
	}
}

// wantedAhead is how many jobs to lease beyond the allowed ones: enough for three more turns like the last.
// Each reserves a worker, and half the workers are left to other keys.
func (ls *lanes) wantedAhead(l *lane, allowed int, now micros) int {
	quick := l.ahead.quick
	l.ahead.quick = 0
	if quick < fewestQuick || l.running+allowed == 0 || l.notBefore > now || now-l.ahead.refusedAt < calm || ls.limit(l.key).Rate > 0 {
		return 0
	}
	if l.ahead.waiting == nil {
		l.ahead.waiting = make(chan *run, mostAhead)
	}
	return max(min(min(3*quick, mostAhead)-len(l.ahead.waiting), ls.workers/2-ls.running-allowed), 0)
}

// passSlot sees that the slot of a job that has ended goes to one that waits. After a refusal, none is kept waiting.
func (l *loop) passSlot(lane *lane, r result, now micros) {
	if r.entry.Took < quickJob {
		lane.ahead.quick++
	}
	if r.kind.strains() {
		lane.ahead.refusedAt = now
		l.handBack(lane)
	}
	successor := r.successor
	if successor == nil {
		if successor = next(lane.ahead.waiting); successor == nil {
			return
		}
		l.start(successor)
	}
	r.row.hasSlot, successor.row.hasSlot = false, true
	successor.row.atStart, lane.window.active = lane.running-lane.ended, now
}

// staleAt is when the lane's waiting jobs are handed back, because those in its slots hang.
func (l *lane) staleAt() micros {
	if len(l.ahead.waiting) == 0 {
		return never
	}
	return l.window.active + 2*quickJob.Microseconds()
}

// handBackStale hands back the waiting jobs of the lanes that are stale by then.
func (l *loop) handBackStale(by micros) {
	for _, lane := range l.lanes.byKey {
		if lane.staleAt() <= by {
			l.handBack(lane)
		}
	}
}

// handBack gives up the leases of a lane's waiting jobs, which keep their places.
func (l *loop) handBack(lane *lane) {
	for waiting := next(lane.ahead.waiting); waiting != nil; waiting = next(lane.ahead.waiting) {
		r := waiting.row
		delete(l.running, r)
		l.finished = append(l.finished, result{row: r, untried: true, next: &state{due: r.wasDue, attempts: r.attempts, crashes: r.crashes}})
		l.flushAt = 0
	}
}
