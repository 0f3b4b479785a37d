package sender

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
)

// Wait waits up to the limit until done holds for the event's attempts, and reports whether it did.
func (ev *Event) Wait(limit time.Duration, done func([]scripted.Call) bool) bool {
	return ev.until(session.Within(limit), done)
}

func (ev *Event) until(deadline session.Deadline, done func([]scripted.Call) bool) bool {
	return session.AwaitCalls(ev.endpoint.scenario.Scene, deadline, ev.endpoint.inbox.route, func(all []scripted.Call) bool { return done(ev.attempts(all)) })
}

// AwaitThat waits for something that is owed within due, or skips that time with the advance control.
func (ev *Event) AwaitThat(due time.Duration, done func([]scripted.Call) bool) bool {
	s := ev.endpoint.scenario
	return s.AwaitOwed(s.Scene, due, func() bool { return done(ev.Attempts()) }, func(due time.Duration) bool {
		return ev.until(s.owed(ev.endpoint.inbox, due), done)
	})
}

// owed is a patient deadline: it allows for a slow sender, and moves on while a backlog still drains.
// A sender that has exited owes nothing more.
func (s *Scenario) owed(in *inbox, due time.Duration) session.Deadline {
	start := time.Now()
	owed := session.Deadline(func() time.Time { return start.Add(due + s.patience()) })
	return owed.While(&in.calls, due+s.patience(), s.MaxWait).While(&s.Progress, busyWithin+s.Usual(), longestBusy).Unless(s.Exited)
}

// Await waits for attempt n, which is owed within due. A first attempt may also be waiting for an earlier
// event's retry, if the sender keeps the order of an endpoint's events.
func (ev *Event) Await(n int, due time.Duration) bool {
	s, came := ev.endpoint.scenario, scripted.AtLeast(n)
	if n > 1 {
		return ev.AwaitThat(due, came)
	}
	if s.Traits.Serial && s.Skips(ev.endpoint.inbox.backoff()) {
		return ev.Wait(s.Quiet(), came) || ev.AwaitThat(ev.endpoint.inbox.backoff(), came)
	}
	if ev.AwaitThat(due, came) {
		return true
	}
	ahead := ev.endpoint.inbox.backoff()
	return ahead > 0 && s.Schedule().Affords(ahead) && ev.AwaitThat(ahead, came)
}

// Arrived waits for the first attempt, without which the scenario has nothing to judge.
func (ev *Event) Arrived() *Event {
	if s := ev.endpoint.scenario; !ev.Await(1, -s.haste()) {
		s.giveUpIfExited()
		s.lackIfBackingOff(ev.endpoint.inbox)
		s.pace.loses.Store(true)
		s.GiveUp("the sender accepted %s, and nothing arrived within %s", ev.ID, backoff.Round(time.Since(ev.emission.started)))
	}
	return ev
}

// lackIfBackingOff ends the scenario if the silence at an endpoint may be a declared gap that is too long to wait for.
func (s *Scenario) lackIfBackingOff(in *inbox) {
	if ahead := in.backoff(); !s.Schedule().Affords(ahead) {
		s.Lack(session.UnlockTime, "the sender may be holding later events back for %s, until an earlier one's retry is due", backoff.Round(ahead))
	}
}

// AwaitSuccess waits for an attempt that is answered with a success, and is owed within due.
func (ev *Event) AwaitSuccess(due time.Duration) bool {
	return ev.AwaitThat(due, func(calls []scripted.Call) bool { return slices.ContainsFunc(calls, scripted.Call.Succeeded) })
}

// AwaitCall waits for the endpoint's first call, whichever event it carries.
func (e *Endpoint) AwaitCall() {
	s := e.scenario
	if !session.AwaitCalls(s.Scene, session.Within(s.patience()), e.inbox.route, func([]scripted.Call) bool { return e.inbox.gotOwn() }) {
		s.GiveUp("no event reached the endpoint within %s", backoff.Round(s.patience()))
	}
}

// Drain waits until the events have arrived or no more come. It returns false if --max-wait ended first.
func (e *Endpoint) Drain(events []*Event) bool {
	end := time.Now().Add(e.scenario.MaxWait)
	for _, event := range events {
		if !event.Await(1, -e.scenario.haste()) || time.Now().After(end) {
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

// NeedPace is LearnPace for a scenario that is skipped unless the sender retries.
func (s *Scenario) NeedPace() {
	if !s.LearnPace() {
		s.NeedRetries()
	}
}

// LearnPace makes [Run.Longest] usable where the policy declares no gaps, and reports whether retries are to be expected.
func (s *Scenario) LearnPace() bool {
	retry := s.Policy().Retry
	return retry.Total() != 1 && !s.pace.neverRetries.Load() && (retry.Gap(1) > 0 || s.Retries())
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
	return ev.outwaitGap(n) || ev.Strays(n+1)
}

// outwaitGap lets the gap after attempt n pass, if the run can afford to, and reports whether a further attempt came.
func (ev *Event) outwaitGap(n int) bool {
	s, came := ev.endpoint.scenario, func() bool { return len(ev.Attempts()) > n }
	switch {
	case !s.LearnPace() || !s.Schedule().Affords(s.Longest(n)):
		return came()
	case s.Skips(s.Longest(n)):
		s.Advance(s.Scene, s.Longest(n))
		return s.AwaitReaction(s.Scene, came)
	default:
		return ev.Wait(s.Longest(n), scripted.AtLeast(n+1))
	}
}

// Strays watches for attempt n, which must not come and would be due now, and reports whether it did.
// Silence counts only once a later event has come through. Without that, the scenario ends undecided.
func (ev *Event) Strays(n int) bool {
	s, start := ev.endpoint.scenario, time.Now()
	ev.Wait(baseQuiet, scripted.AtLeast(n)) // an attempt that is queued a little late must not fall behind the later event
	s.Settle(func() bool { return len(ev.Attempts()) >= n })
	return ev.until(func() time.Time { return start.Add(s.Quiet()) }, scripted.AtLeast(n))
}

// Overruns is Repeats for a caller that finds out by itself whether the sender still delivers.
func (ev *Event) Overruns(n int) bool {
	came := func() bool { return len(ev.Attempts()) > n }
	if !ev.outwaitGap(n) && !ev.endpoint.scenario.Traits.Serial {
		ev.endpoint.scenario.Settles(came)
	}
	return ev.Wait(ev.endpoint.scenario.Quiet(), scripted.AtLeast(n+1))
}

// Exhaust follows a failing event through as much of the schedule as fits in --max-wait.
func (ev *Event) Exhaust() {
	if s := ev.endpoint.scenario; s.LearnPace() {
		s.FollowRetries(ev)
	}
}

// AwaitAlone waits for the first attempt without allowing for the endpoint's other calls.
func (ev *Event) AwaitAlone() bool {
	return ev.Wait(ev.endpoint.scenario.patience(), scripted.AtLeast(1))
}

// StepRetries takes events that always fail through the whole schedule with the advance control.
func (s *Scenario) StepRetries(events []*Event) backoff.Brackets {
	works := make([]session.Work, len(events))
	for i, event := range events {
		works[i] = event
	}
	return s.Session.StepRetries(s.Scene, works, s.Lull)
}

// WorkOff waits until the events, whose answers each take so long, have all been answered, or until done holds.
// It returns false if the sender stood still first.
func (e *Endpoint) WorkOff(events []*Event, each time.Duration, done func() bool) bool {
	s := e.scenario
	return session.Poll(s.Scene, s.owed(e.inbox, each-s.haste()), 10*time.Millisecond, func() bool {
		answering := slices.ContainsFunc(e.Calls(), scripted.Call.Pending)
		waiting := slices.ContainsFunc(events, func(event *Event) bool { return len(event.Attempts()) == 0 })
		if answering && waiting {
			s.Progress.Beat() // these calls may be taking the workers that other scenarios wait for
		}
		return done() || !answering && !waiting
	})
}
