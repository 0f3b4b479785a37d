package queue

import (
	"math"
	"time"
)

const (
	never micros = math.MaxInt64
	// rateSlack is how far a rate-limited key may catch up after a late wake-up.
	rateSlack = micros(10 * time.Millisecond / time.Microsecond)
)

// lane is what this process knows of one key. Jobs are claimed lane by lane,
// through an index that starts with the key, so the backlog of a key that is at
// its limit is never scanned.
type lane struct {
	key       string
	due       micros // no job of the key is known to be due before this
	notBefore micros // when its rate limit or a pause lets the next job start
	running   int    // slots taken
	ended     int    // of those, the ones whose result waits for the next commit
	awaits    *body  // that of its first due job, if there was no memory for it
	window    window
	ahead     ahead
}

// lanes shares the workers out among keys.
type lanes struct {
	byKey    map[string]*lane
	limit    func(key string) Limit
	workers  int // 0 when this process runs no jobs
	running  int
	memory   workMemory
	adaptive bool
	timeout  micros
}

func (ls *lanes) get(key string) *lane {
	l := ls.byKey[key]
	if l == nil {
		l = &lane{key: key, due: never, window: window{size: firstWindow}}
		ls.byKey[key] = l
	}
	return l
}

// expect notes that a job of the key is due at the given time.
func (ls *lanes) expect(key string, due micros) {
	l := ls.get(key)
	l.due = min(l.due, due)
}

// slots is how many more jobs of the lane may run at once. The last quarter of
// the workers goes to keys that have a limit only one apiece, so that many hanging
// keys cannot take them all.
func (ls *lanes) slots(l *lane) int {
	free := ls.workers - ls.running
	if l.key == fanOutKey {
		return ls.workers // it takes none of them
	}
	if !ls.memory.fits(l.awaits, l.running == 0) {
		return 0
	}
	if ls.adaptive {
		return min(ls.unadaptedSlots(l, free), max(l.window.size-l.running, 0))
	}
	return ls.unadaptedSlots(l, free)
}

func (ls *lanes) unadaptedSlots(l *lane, free int) int {
	concurrency := ls.limit(l.key).Concurrency
	if concurrency <= 0 {
		return max(free, 0)
	}
	share := max(free-ls.workers/4, 1-l.running)
	return max(min(free, share, concurrency-l.running), 0)
}

// allowance is how many jobs of the lane may start now.
func (ls *lanes) allowance(l *lane, now micros) int {
	if l.notBefore > now {
		return 0
	}
	slots := ls.slots(l)
	if rate := ls.limit(l.key).Rate; rate > 0 {
		earned := float64(min(now-l.notBefore, rateSlack)) * rate / 1e6
		return int(min(float64(slots), 1+earned))
	}
	return slots
}

func (ls *lanes) fits(l *lane, r *row) bool { return ls.memory.fits(r.apart, l.running == 0) }

func (ls *lanes) occupy(l *lane, r *row, now micros) {
	ls.memory.take(r)
	l.running++
	r.hasSlot, r.atStart, l.window.active = true, l.running, now
	ls.running++
	if rate := ls.limit(l.key).Rate; rate > 0 {
		const longestGap = float64(24 * time.Hour / time.Microsecond)
		l.notBefore = max(l.notBefore, now-rateSlack) + micros(min(1e6/rate, longestGap))
	}
}

func (ls *lanes) release(r *row) {
	ls.memory.release(r)
	ls.vacate(r)
	ls.running--
}

func (ls *lanes) vacate(r *row) {
	if r.hasSlot {
		r.hasSlot = false
		ls.byKey[r.Key].running--
	}
}

// wake is the first time at which a job can be claimed, or handed back, without another ending.
// It forgets the lanes that have nothing left to remember.
func (ls *lanes) wake(now micros) micros {
	const fewLanes = 64
	first := never
	for key, l := range ls.byKey {
		first = min(first, l.staleAt())
		if l.due == never && l.running == 0 && l.notBefore <= now-rateSlack {
			learnt := ls.adaptive && (l.window.size != firstWindow || len(ls.byKey) <= fewLanes)
			if !learnt || now-l.window.active > windowMemory {
				delete(ls.byKey, key)
			}
		} else if at := max(l.due, l.notBefore); at < first {
			first = min(first, max(at, ls.opensAt(l, now)))
		}
	}
	return first
}

// opensAt is when the lane has a slot if no job ends. It widens a window that is stuck.
func (ls *lanes) opensAt(l *lane, now micros) micros {
	if ls.slots(l) > 0 {
		return 0
	}
	if !ls.adaptive || l.window.size > l.running || ls.unadaptedSlots(l, ls.workers-ls.running) == 0 {
		return never
	}
	if stuck := l.window.stuckAt(ls.timeout); stuck > now || l.due > now {
		return stuck
	}
	l.window.resize(l.running+1, now)
	return 0
}

// moveBack brings every wait forward, when time has passed or the clock has gone back.
func (ls *lanes) moveBack(by micros) {
	for _, l := range ls.byKey {
		l.notBefore, l.window.active, l.window.changed = l.notBefore-by, l.window.active-by, l.window.changed-by
		l.ahead.refusedAt -= by
		if l.due != never {
			l.due -= by
		}
	}
}
