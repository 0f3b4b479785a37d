package receiver

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
)

// fault chooses the downstream's reply to an event's work, given the healthy one.
type fault func(healthy scripted.Reply) scripted.Reply

func (e *Event) inject(f fault) { e.fault.Store(&f) }

func unavailable() scripted.Reply { return scripted.Status(http.StatusServiceUnavailable) }

// Heal makes the downstream answer the event's calls normally again.
func (e *Event) Heal() { e.fault.Store(nil) }

// Fail makes the downstream answer 503 to the event's work until it is healed.
func (e *Event) Fail() { e.inject(func(scripted.Reply) scripted.Reply { return unavailable() }) }

// FailCall fails only the nth call from now on, counted from 1.
func (e *Event) FailCall(nth int) { e.AnswerCall(nth, unavailable()) }

// AnswerCall gives the reply to the nth call from now on, counted from 1.
func (e *Event) AnswerCall(nth int, reply scripted.Reply) {
	var calls atomic.Int32
	e.inject(func(healthy scripted.Reply) scripted.Reply {
		if int(calls.Add(1)) == nth {
			return reply
		}
		return healthy
	})
}

// Slow delays the downstream's answers to the event's work.
func (e *Event) Slow(delay time.Duration) {
	e.inject(func(healthy scripted.Reply) scripted.Reply { return healthy.After(delay) })
}

// Held is the first call of an event's work, which the downstream keeps waiting.
type Held struct {
	gate    *scripted.Gate
	healthy atomic.Pointer[scripted.Reply]
	event   *Event
}

// Hold keeps the event's next call waiting, at most until the scenario ends.
func (s *Scenario) Hold(event *Event) *Held {
	held := &Held{gate: scripted.NewGate(), event: event}
	event.inject(func(healthy scripted.Reply) scripted.Reply {
		if held.healthy.CompareAndSwap(nil, &healthy) {
			return scripted.Hold(held.gate)
		}
		return healthy
	})
	s.Defer(held.Release)
	return held
}

// Release lets the call succeed.
func (h *Held) Release() {
	h.event.Heal()
	reply := scripted.OK()
	if healthy := h.healthy.Load(); healthy != nil {
		reply = *healthy
	}
	h.gate.Release(reply)
}

// Fail answers the call with 503.
func (h *Held) Fail() { h.gate.Release(unavailable()) }

// Calls returns what the target has asked of the downstream for the event.
func (e *Event) Calls() []scripted.Call {
	if e.route == nil {
		return nil
	}
	return e.route.Calls()
}

// isWork reports whether faults apply to the call: to effects, or to reads if the target makes nothing else.
func (r *Run) isWork(call scripted.Call) bool {
	return r.downstream.isEffect(call) || !r.Baseline.CallsWrite
}

// Attempts returns the target's tries at the event's work: its first call, and every repeat of that call.
func (s *Scenario) Attempts(event *Event) []scripted.Call { return s.attemptsAmong(event.Calls()) }

func (s *Scenario) attemptsAmong(calls []scripted.Call) []scripted.Call {
	var attempts []scripted.Call
	for _, call := range calls {
		if s.isWork(call) && (len(attempts) == 0 || call.Method == attempts[0].Method && call.Path() == attempts[0].Path()) {
			attempts = append(attempts, call)
		}
	}
	return attempts
}

// AwaitAttempts waits until the target has tried the event's work n times, and reports whether it did.
// The wait goes on past the time given while the target works through a backlog.
func (s *Scenario) AwaitAttempts(event *Event, n int, within time.Duration) bool {
	return s.awaitCalls(event.route, time.Now(), within, func(calls []scripted.Call) bool {
		attempts := s.attemptsAmong(calls)
		// Until its reply is chosen, healing the event could still spare the call.
		return len(attempts) >= n && (!attempts[n-1].Pending() || attempts[n-1].Reply.Mode == scripted.Held)
	})
}

// AwaitWork waits until the target has begun the event's work, and gives the scenario up if it never does.
func (s *Scenario) AwaitWork(event *Event) {
	if !s.AwaitAttempts(event, 1, s.Policy.EffectWithin) {
		s.health.doubt.Store(true)
		s.GiveUp("the target never called the downstream for a valid event")
	}
}

// AwaitAlert waits for an alert about the event. One that names no event counts if it came after its last attempt began.
func (s *Scenario) AwaitAlert(event *Event) bool {
	attempts := s.Attempts(event)
	return s.awaitCalls(s.downstream.alerts, time.Now(), s.Policy.EffectWithin, func(alerts []scripted.Call) bool {
		return slices.ContainsFunc(alerts, func(alert scripted.Call) bool {
			return alert.Mentions(event.ID) || alert.Arrived.After(attempts[len(attempts)-1].Arrived) && !event.route.ConcernsOnlyOthers(alert)
		})
	})
}

func (s *Scenario) awaitCalls(route *scripted.Route, since time.Time, within time.Duration, done func([]scripted.Call) bool) bool {
	return session.AwaitCalls(s.Scene, s.deadline(since, within), route, done)
}

// eventWork is an event's work at the downstream, as a session.Work.
type eventWork struct {
	scenario *Scenario
	event    *Event
}

func (w eventWork) Attempts() []scripted.Call { return w.scenario.Attempts(w.event) }

func (w eventWork) Await(n int, due time.Duration) bool {
	s := w.scenario
	return s.AwaitOwed(s.Scene, due, func() bool { return len(w.Attempts()) >= n }, func(due time.Duration) bool {
		return s.AwaitAttempts(w.event, n, due+backoff.Slack+s.Baseline.Lag)
	})
}

// FailForGood delivers an event whose work always fails, and follows its retries as far as the run can wait.
func (s *Scenario) FailForGood(event *Event) {
	event.Fail()
	s.BeginFailing(event)
	if s.Policy.Declared.Retry != nil {
		s.FollowRetries(eventWork{s, event})
	}
}

// BeginFailing delivers an event whose work is set to fail, and waits for its first attempt. It skips the
// scenario if the target leaves the retry to the provider.
func (s *Scenario) BeginFailing(event *Event) {
	acknowledged := s.Begin(event).Wait().Accepted()
	if s.AwaitWork(event); !acknowledged {
		s.Skip("the target does not acknowledge an event whose work fails, so the provider's resend is its retry")
	}
}
