package queue

import (
	"cmp"
	"context"
	"runtime"
	"time"
)

const (
	maxBatch           = 1024 // calls of Enqueue in one transaction
	transactionTimeout = 10 * time.Second
	pauseAfterFailure  = 100 * time.Millisecond
	// resultDelay is how long a result may wait to share a commit with other work.
	resultDelay = 2 * time.Millisecond
	// abandonWait is how long a stop waits for cancelled handlers. The jobs of
	// those that ignore it come back when their leases end.
	abandonWait = time.Second
)

// loop is the one goroutine that writes jobs. It owns all scheduling state.
type loop struct {
	*Queue
	lanes    lanes
	running  map[*row]*run
	waiting  []*request
	finished []result // kept until they have been written
	released int      // how many of finished have given up their workers
	flushAt  micros   // when to write finished at the latest
	renewAt  micros
	// graceEnds is when leases that have run out may be taken over again.
	graceEnds micros
	failing   bool
	lastSeen  micros // on the clock
	advanced  micros // by [DB.Advance], in all; negative until it is known
}

func newLoop(q *Queue) *loop {
	l := &loop{Queue: q, running: map[*row]*run{}, flushAt: never, renewAt: never, advanced: -1}
	l.lanes = lanes{
		byKey: map[string]*lane{}, limit: q.limit, adaptive: q.options.Adaptive, timeout: q.options.Timeout.Microseconds(),
		memory: workMemory{limit: q.options.Memory, copied: q.options.CopiesBodies, bodies: map[int64]*body{}},
	}
	if q.handler != nil {
		l.lanes.workers = q.options.Workers
	}
	return l
}

func (q *Queue) limit(key string) Limit {
	switch {
	case key == alertKey:
		return Limit{Concurrency: 4}
	case q.options.Limit == nil, key == fanOutKey:
		return Limit{}
	}
	return q.options.Limit(key)
}

func (l *loop) serve() {
	defer close(l.loopEnded)
	requests, closing, abandoned := l.requests, l.closing, l.work.Done()
	var giveUp <-chan time.Time
	timer := time.NewTimer(0)
	defer timer.Stop()

	for closing != nil || len(l.running)+len(l.finished) > 0 {
		select {
		case r := <-requests:
			l.waiting = append(l.waiting, r)
		case r := <-l.results:
			l.collect(r)
		case found := <-l.discovered:
			l.notice(found)
		case <-timer.C:
		case <-closing:
			requests, closing, l.lanes.workers = nil, nil, 0
			l.handBackStale(never)
		case <-abandoned:
			abandoned, giveUp = nil, time.After(abandonWait)
		case <-giveUp:
			return
		}
		if len(l.waiting) > 0 {
			runtime.Gosched() // other callers that are ready to run then share this transaction
		}
		l.followClock()
		l.gather(requests)
		if len(l.waiting) > 0 || l.sleep() == 0 {
			l.commit()
		}
		timer.Reset(l.sleep())
	}
}

// notice takes in what a look at the database found.
func (l *loop) notice(found map[string]micros) {
	if advanced := found[advancedKey]; advanced > l.advanced {
		if l.advanced >= 0 {
			l.lanes.moveBack(advanced - l.advanced)
		}
		l.advanced = advanced
	}
	delete(found, advancedKey)
	for key, due := range found {
		l.lanes.expect(key, due)
	}
}

// gather takes all else that is ready to go into the same transaction.
func (l *loop) gather(requests <-chan *request) {
	for len(l.results) > 0 {
		l.collect(<-l.results)
	}
	for len(l.waiting) < maxBatch {
		select {
		case r := <-requests:
			l.waiting = append(l.waiting, r)
		default:
			return
		}
	}
}

func (l *loop) collect(r result) {
	now := l.db.now()
	delete(l.running, r.row)
	lane := l.lanes.get(r.row.Key)
	if r.advice.wholeKey {
		lane.notBefore = max(lane.notBefore, now+min(r.advice.wait, time.Minute).Microseconds())
	}
	if l.lanes.adaptive {
		lane.window.learn(ending{r.kind, now - r.entry.Took.Microseconds(), now, r.row.atStart, lane.running - lane.ended}, l.lanes.timeout)
	}
	l.finished = append(l.finished, r)
	l.flushAt = min(l.flushAt, now+resultDelay.Microseconds())
	if l.passSlot(lane, r, now); !r.row.hasSlot {
		return
	}
	// A backlog is refilled a quarter of its workers at a time: often enough to keep them
	// busy, and seldom enough that commits do not take the time from them.
	if lane.ended++; lane.due <= now && 4*lane.ended >= lane.running {
		l.flushAt = now
	}
}

// sleep is how long there is nothing to write, unless a request or result comes.
func (l *loop) sleep() time.Duration {
	now := l.db.now()
	at := min(l.lanes.wake(now), l.flushAt, l.renewAt)
	return time.Duration(min(max(at-now, 0), time.Hour.Microseconds())) * time.Microsecond
}

// commit writes all that is pending, then answers those who wait and starts the
// jobs that were claimed.
func (l *loop) commit() {
	l.handBackStale(l.db.now())
	for _, r := range l.finished[l.released:] {
		if r.row.hasSlot {
			l.lanes.get(r.row.Key).ended--
		}
		l.lanes.release(r.row)
	}
	l.released = len(l.finished)

	err := l.write(l.waiting)
	for _, r := range l.waiting {
		r.done <- cmp.Or(err, r.refusal)
	}
	if err != nil && len(l.waiting) > 0 && len(l.finished)+len(l.running) > 0 {
		// On a full disk new jobs do not fit, but results do, and they make room.
		_ = l.write(nil)
	}
	clear(l.waiting)
	l.waiting = l.waiting[:0]

	switch {
	case err != nil && !l.failing:
		l.options.Logger.Error("cannot write to the database; refusing new work until it recovers", "database", l.db, "error", err)
	case err == nil && l.failing:
		l.options.Logger.Info("the database has recovered")
	}
	l.failing = err != nil
	l.counts.failing.Store(l.failing)
	if l.failing {
		time.Sleep(pauseAfterFailure)
	}
}

func (l *loop) write(requests []*request) error {
	ctx, cancel := context.WithTimeout(context.Background(), transactionTimeout)
	defer cancel()
	began := l.db.now()
	b := &batch{loop: l, requests: requests, now: began, orphaned: map[int64]bool{}}
	stopGuarding := l.guardLeases(ctx)
	err := l.db.engine.batch(ctx, b.write)
	l.noteWait(began)
	if stopGuarding(); err != nil {
		l.counts.writeErrors.Add(1)
		for _, r := range b.claimed {
			l.lanes.release(r)
		}
		return err
	}
	b.committed()
	return nil
}
