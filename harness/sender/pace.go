package sender

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
)

const (
	// basePatience is how late something that is owed may come, on top of the sender's usual delay.
	basePatience = 3 * time.Second
	// baseQuiet is the same for something that must not come. Too short a wait costs a miss, never a false alarm.
	baseQuiet = 150 * time.Millisecond
	// While calls follow each other within busyWithin, the sender is working off a queue that all endpoints share.
	busyWithin  = 500 * time.Millisecond
	longestBusy = 15 * time.Second
)

// pace is what the run has learnt about the sender's speed.
type pace struct {
	// usual is the time from an emit to its first attempt when nothing else is going on.
	usual time.Duration

	mu sync.Mutex
	// lag is the longest that an accepted event has waited lately, as seen at lagSeen.
	lag     time.Duration
	lagSeen time.Time

	probe   sync.Once
	retried bool
	// neverRetries is set once the probe has found that, so that no later scenario waits for a retry.
	neverRetries atomic.Bool
	// loses is set once an accepted event has had its full wait, and did not come.
	loses atomic.Bool
}

func (p *pace) noteLag(lag time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lag > p.lag || time.Since(p.lagSeen) > basePatience {
		p.lag, p.lagSeen = lag, time.Now()
	}
}

func (p *pace) recentLag() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.lagSeen) > basePatience {
		return 0
	}
	return min(p.lag, basePatience)
}

// Usual is the time from an emit to its first attempt when nothing else is going on.
func (r *Run) Usual() time.Duration { return r.pace.usual }

func (r *Run) patience() time.Duration { return basePatience + 2*r.pace.usual + r.pace.recentLag() }

// haste is how much sooner a wait may end whose failure is only a reason to try again alone, where it has its full length.
func (s *Scenario) haste() time.Duration {
	if s.Confirming || !s.pace.loses.Load() {
		return 0
	}
	return basePatience * 2 / 3
}

// Quiet is how long after its due time the absence of a call counts. It grows while the sender lags.
func (r *Run) Quiet() time.Duration { return baseQuiet + max(r.pace.usual*3/2, r.pace.recentLag()) }

// Longest is the most that the sender may wait after attempt n.
func (r *Run) Longest(n int) time.Duration { return r.Schedule().Longest(n) }

// Retries reports whether the sender retries a plain 503. The first call finds out, for the whole run.
func (s *Scenario) Retries() bool {
	if s.Policy().Retry.Total() == 1 {
		return false
	}
	s.pace.probe.Do(func() {
		take := scene.Solo(s.Ctx, func(own *scene.Scene) { (&Scenario{own, s.Run}).probeRetry() })
		// If the probe broke, the scenarios go on and meet the cause themselves.
		s.pace.retried = s.pace.retried || take.Stop != nil
		s.pace.neverRetries.Store(!s.pace.retried)
	})
	return s.pace.retried
}

func (s *Scenario) probeRetry() {
	const probes = 3 // jitter can make any one gap misleading
	wait := s.Longest(1)
	if wait == 0 {
		wait = max(0, s.MaxWait-s.patience())
	}
	events := s.EmitToAll(s.NewEndpoints(probes), ToEach(scripted.Status(503), scripted.OK()))
	s.Parallel(probes, func(i int) { events[i].Arrived().Await(2, wait) })
	for _, event := range events {
		if gaps := backoff.Gaps(event.Attempts()); len(gaps) > 0 {
			s.pace.retried = true
			s.NoteFirstGap(gaps[0])
		}
	}
}
