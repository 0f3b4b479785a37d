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
	running   int    // workers taken
	ended     int    // of those, the ones whose result waits for the next commit
}

// lanes shares the workers out among keys.
type lanes struct {
	byKey   map[string]*lane
	limit   func(key string) Limit
	workers int // 0 when this process runs no jobs
	running int
}

func (ls *lanes) get(key string) *lane {
	l := ls.byKey[key]
	if l == nil {
		l = &lane{key: key, due: never}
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

func (ls *lanes) occupy(l *lane, now micros) {
	l.running++
	ls.running++
	if rate := ls.limit(l.key).Rate; rate > 0 {
		const longestGap = float64(24 * time.Hour / time.Microsecond)
		l.notBefore = max(l.notBefore, now-rateSlack) + micros(min(1e6/rate, longestGap))
	}
}

func (ls *lanes) release(key string) {
	ls.byKey[key].running--
	ls.running--
}

// wake is the first time at which a job can be claimed without another ending.
// It forgets the lanes that have nothing left to remember.
func (ls *lanes) wake(now micros) micros {
	first := never
	for key, l := range ls.byKey {
		if l.due == never && l.running == 0 && l.notBefore <= now-rateSlack {
			delete(ls.byKey, key)
		} else if at := max(l.due, l.notBefore); at < first && ls.slots(l) > 0 {
			first = at
		}
	}
	return first
}
