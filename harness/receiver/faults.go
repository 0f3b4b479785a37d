package receiver

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/scripted"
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
func (e *Event) FailCall(nth int) {
	var calls atomic.Int32
	e.inject(func(healthy scripted.Reply) scripted.Reply {
		if int(calls.Add(1)) == nth {
			return unavailable()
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
		return len(attempts) >= n && (!attempts[n-1].Pending() || attempts[n-1].Reply.Manner == scripted.Held)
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
			return alert.Mentions(event.ID) || alert.Arrived.After(attempts[len(attempts)-1].Arrived)
		})
	})
}

func (s *Scenario) awaitCalls(route *scripted.Route, since time.Time, within time.Duration, done func([]scripted.Call) bool) bool {
	for {
		deadline := s.deadline(since, within)
		ctx, cancel := context.WithDeadline(s.Ctx, deadline)
		_, held := route.Wait(ctx, done)
		cancel()
		s.Sleep(0)
		if held || !s.deadline(since, within).After(deadline) {
			return held
		}
	}
}
