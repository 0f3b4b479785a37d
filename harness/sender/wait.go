package sender

import (
	"context"
	"slices"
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
	lag               time.Duration
	lagSeen, lastCall time.Time

	probe sync.Once
	// firstGap is the wait before a first retry, if retried.
	firstGap atomic.Int64
	retried  bool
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

func (p *pace) noteCall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastCall = time.Now()
}

// busy reports whether the sender has just made a call to any endpoint.
func (p *pace) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.lastCall) < busyWithin+p.usual
}

// Usual is the time from an emit to its first attempt when nothing else is going on.
func (r *Run) Usual() time.Duration { return r.pace.usual }

func (r *Run) patience() time.Duration { return basePatience + 2*r.pace.usual + r.pace.recentLag() }

// Quiet is how long after its due time the absence of a call counts. It grows while the sender lags.
func (r *Run) Quiet() time.Duration { return baseQuiet + max(r.pace.usual*3/2, r.pace.recentLag()) }

// Longest is the most that the sender may wait after attempt n. With no gaps declared, it is a
// generous guess from the first retry that was seen.
func (r *Run) Longest(n int) time.Duration {
	if retry := r.Policy().Retry; retry.Gap(1) > 0 {
		return backoff.Longest(retry, n)
	}
	return time.Duration(r.pace.firstGap.Load()) << min(n, 8)
}

// Fitting counts the gaps of the schedule that can be waited for within --max-wait.
func (r *Run) Fitting() int {
	const undeclared = 11
	gaps, total := r.Policy().Retry.Total()-1, time.Duration(0)
	if gaps < 0 {
		gaps = undeclared
	}
	for n := 1; n <= gaps; n++ {
		if total += r.Longest(n); total > r.Settings.MaxWait {
			return n - 1
		}
	}
	return gaps
}

// Retries reports whether the sender retries a plain 503. The first call finds out, for the whole run.
func (s *Scenario) Retries() bool {
	if s.Policy().Retry.Total() == 1 {
		return false
	}
	s.pace.probe.Do(func() {
		take := scene.Solo(s.Ctx, func(own *scene.Scene) { (&Scenario{own, s.Run}).probeRetry() })
		// If the probe broke, the scenarios go on and meet the cause themselves.
		s.pace.retried = s.pace.retried || take.Stop != nil
	})
	return s.pace.retried
}

func (s *Scenario) probeRetry() {
	const probes = 3 // jitter can make any one gap misleading
	wait := s.Longest(1)
	if wait == 0 {
		wait = max(0, s.Settings.MaxWait-s.patience())
	}
	events := s.EmitToAll(s.NewEndpoints(probes), ToEach(scripted.Status(503), scripted.OK()))
	s.Parallel(probes, func(i int) { events[i].Arrived().Await(2, wait) })
	for _, event := range events {
		if gaps := backoff.Gaps(event.Attempts()); len(gaps) > 0 {
			s.pace.retried = true
			s.pace.firstGap.Store(max(s.pace.firstGap.Load(), int64(gaps[0]), int64(50*time.Millisecond)))
		}
	}
}

// Wait waits up to the limit until done holds for the event's attempts, and reports whether it did.
func (ev *Event) Wait(limit time.Duration, done func([]scripted.Call) bool) bool {
	s := ev.endpoint.scenario
	ctx, cancel := context.WithTimeout(s.Ctx, limit)
	defer cancel()
	_, held := ev.endpoint.inbox.route.Wait(ctx, func(all []scripted.Call) bool { return done(ev.attempts(all)) })
	if err := s.Ctx.Err(); err != nil {
		s.Abort(err)
	}
	return held
}

// AwaitThat waits for something that is owed within due. It is patient: it allows for a slow
// sender, and waits on while a backlog still drains.
func (ev *Event) AwaitThat(due time.Duration, done func([]scripted.Call) bool) bool {
	s, start := ev.endpoint.scenario, time.Now()
	for {
		since := start
		if latest := ev.endpoint.inbox.latest(); latest.After(start) {
			since = latest
		}
		left := min(due+s.patience()-time.Since(since), due+s.patience()+s.Settings.MaxWait-time.Since(start))
		if left <= 0 && left > -longestBusy && s.pace.busy() {
			left = busyWithin
		}
		if held := ev.Wait(left, done); held || left <= 0 {
			return held
		}
	}
}

// Await waits for attempt n, which is owed within due.
func (ev *Event) Await(n int, due time.Duration) bool { return ev.AwaitThat(due, scripted.AtLeast(n)) }

// Arrived waits for the first attempt, without which the scenario has nothing to judge.
func (ev *Event) Arrived() *Event {
	if !ev.Await(1, 0) {
		ev.endpoint.scenario.GiveUp("the sender accepted %s, and nothing arrived within %s", ev.ID, backoff.Round(time.Since(ev.emission.started)))
	}
	return ev
}

// AwaitSuccess waits for an attempt that is answered with a success, and is owed within due.
func (ev *Event) AwaitSuccess(due time.Duration) bool {
	return ev.AwaitThat(due, func(calls []scripted.Call) bool { return slices.ContainsFunc(calls, scripted.Call.Succeeded) })
}

// AwaitCall waits for the endpoint's first call, whichever event it carries.
func (e *Endpoint) AwaitCall() {
	s := e.scenario
	ctx, cancel := context.WithTimeout(s.Ctx, s.patience())
	defer cancel()
	if _, called := e.inbox.route.Wait(ctx, func([]scripted.Call) bool { return e.inbox.gotOwn() }); !called {
		s.GiveUp("no event reached the endpoint within %s", backoff.Round(s.patience()))
	}
}

// Drain waits until the events have arrived or no more come. It returns false if --max-wait ended first.
func (e *Endpoint) Drain(events []*Event) bool {
	end := time.Now().Add(e.scenario.Settings.MaxWait)
	for _, event := range events {
		if !event.Await(1, 0) || time.Now().After(end) {
			break
		}
	}
	return time.Now().Before(end)
}

// NeedRetries skips the scenario unless the sender retries at all.
func (s *Scenario) NeedRetries() {
	if !s.Retries() {
		s.Skip("the sender retries nothing, not even a 503; see sender/retry/transient")
	}
}

// LearnPace makes [Run.Longest] usable where the policy declares no gaps, and reports whether retries are to be expected.
func (s *Scenario) LearnPace() bool {
	retry := s.Policy().Retry
	return retry.Total() != 1 && (retry.Gap(1) > 0 || s.Retries())
}

// Retried waits for the retry that is owed after attempt n. If the sender turns out to retry
// nothing at all, that is one finding of its own, and the scenario is skipped.
func (ev *Event) Retried(n int) bool {
	s := ev.endpoint.scenario
	if s.LearnPace() && ev.Await(n+1, s.Longest(n)) {
		return true
	}
	s.NeedRetries()
	return false
}

// Repeats watches for an attempt after attempt n that must not come, and reports whether it did.
func (ev *Event) Repeats(n int) bool {
	s := ev.endpoint.scenario
	due := time.Duration(0)
	if s.LearnPace() && s.Longest(n) <= s.Settings.MaxWait {
		due = s.Longest(n)
	}
	return ev.Wait(due, scripted.AtLeast(n+1)) || ev.Strays(n+1)
}

// Strays watches for attempt n, which must not come and would be due now, and reports whether it did.
func (ev *Event) Strays(n int) bool {
	for start := time.Now(); ; {
		left := ev.endpoint.scenario.Quiet() - time.Since(start)
		if came := ev.Wait(left, scripted.AtLeast(n)); came || left <= 0 {
			return came
		}
	}
}

// Exhaust follows a failing event through as much of the schedule as fits in --max-wait.
func (ev *Event) Exhaust() {
	s := ev.endpoint.scenario
	if !s.LearnPace() {
		return
	}
	if s.Policy().Retry.Gap(1) == 0 {
		ev.follow()
		return
	}
	for n := 1; n <= s.Fitting() && ev.Await(n+1, s.Longest(n)); {
		n++
	}
}

// follow watches a schedule of which nothing is declared, until it seems to have ended.
func (ev *Event) follow() {
	const most, growth = 12, 4
	s := ev.endpoint.scenario
	longest, end := s.Longest(1), ev.emission.started.Add(s.Settings.MaxWait)
	for n := 1; n < max(most, s.Policy().Retry.Total()) && n != s.Policy().Retry.Total(); n++ {
		if !ev.Wait(min(growth*longest+s.patience(), time.Until(end)), scripted.AtLeast(n+1)) {
			return
		}
		longest = max(longest, backoff.Gaps(ev.Attempts())[n-1])
	}
}
