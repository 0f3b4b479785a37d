package receiver

import (
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

const (
	// gathering is how long a canary waits for other scenarios that need one.
	gathering = 3 * time.Millisecond
	// slowestEffect is how long a canary waits for its effect when the owner has promised nothing.
	slowestEffect = 10 * time.Second
)

// canary is a valid event sent after something else. That it works shows that a refusal was meant,
// and that it has had its effect shows that earlier events have had their chance.
type canary struct {
	delivered func() (Delivery, *scene.Stop)
	// begun waits for its first effect, and worked for all of them.
	begun, worked func() (Tally, *scene.Stop)
}

// canaries lets scenarios that need a canary at the same moment share one.
type canaries struct {
	mu   sync.Mutex
	next *canary
}

func (r *Run) joinCanary() *canary {
	r.canaries.mu.Lock()
	defer r.canaries.mu.Unlock()
	if r.canaries.next != nil {
		return r.canaries.next
	}
	var event *Event
	r.canaries.next = &canary{
		delivered: shared(r, func(s *Scenario) Delivery {
			s.Sleep(gathering + min(r.backlog.pace, time.Second))
			// Under a rate limit, one canary behind the waiting requests serves them all.
			session.Poll(s.Scene, session.Within(throttledPatience), gathering, r.traffic.noneWaiting)
			r.canaries.mu.Lock()
			r.canaries.next = nil
			r.canaries.mu.Unlock()
			event = s.NewEvent()
			delivery := s.sendCanary(event)
			r.noteSpeed(delivery)
			return delivery
		}),
		begun:  shared(r, func(s *Scenario) Tally { return s.watchFor(event, 1, s.idleAfter()) }),
		worked: shared(r, func(s *Scenario) Tally { return s.followCanary(event) }),
	}
	return r.canaries.next
}

// sendCanary bears with one stall as well, since many verdicts rest on the answer.
func (s *Scenario) sendCanary(event *Event) Delivery {
	if delivery := s.Deliver(event, plainEvent); delivery.Status != 0 || !delivery.Connected || s.Exited() {
		return delivery
	}
	return s.Deliver(event, plainEvent)
}

// followCanary waits for its effect, and sends others after it if the target seems idle. One lost event must
// neither cost the longest wait nor pass for a dead worker.
func (s *Scenario) followCanary(event *Event) Tally {
	const spares = 2
	idle, left := s.idleAfter(), s.EffectPatience()
	var overdue []*Event
	for s.Baseline.Once > 0 && len(overdue) < spares {
		tally := s.Watch(event, min(idle, s.EffectPatience()))
		if tally.Count > 0 {
			s.counts.early.CompareAndSwap(nil, &EarlyEvent{event, s.Taken()})
			return s.noteOverdue(overdue, tally)
		}
		overdue, event, left = append(overdue, event), s.NewEvent(), max(left-idle, min(idle, left))
		if !s.sendCanary(event).Accepted() {
			return tally
		}
	}
	return s.noteOverdue(overdue, s.Watch(event, left))
}

// idleAfter is how long a canary may have no effect before the target seems idle.
func (r *Run) idleAfter() time.Duration { return max(time.Second, 4*r.Baseline.Lag) }

func (s *Scenario) noteOverdue(earlier []*Event, later Tally) Tally {
	for _, event := range earlier {
		if later.Count > 0 && s.Count(event) == 0 {
			s.counts.lost.Add(1)
		}
	}
	return later
}

// EffectPatience is how long to wait for an effect when no later event can show that it is overdue.
func (r *Run) EffectPatience() time.Duration { return r.Policy.Declared.EffectWithin.Or(slowestEffect) }

// shared performs act once, in a scene of its own, for whoever asks.
func shared[T any](r *Run, act func(*Scenario) T) func() (T, *scene.Stop) {
	return sync.OnceValues(func() (seen T, stop *scene.Stop) {
		take := scene.Solo(r.RunCtx, func(s *scene.Scene) { seen = act(&Scenario{s, r}) })
		return seen, take.Stop
	})
}

// CanaryResult is how the target treated a valid event that came after something else.
type CanaryResult struct {
	// Delivery is nil if the run has no key to sign with.
	Delivery *Delivery
	Effect   Tally
}

// Problem says how the valid event went wrong, or is empty.
func (a CanaryResult) Problem() string {
	switch {
	case a.Delivery == nil:
		return "with no secret, no valid event could show that the target still works"
	case !a.Delivery.Accepted():
		return "it then " + a.Delivery.String() + " to a valid event"
	case a.Effect.Visible && a.Effect.Count == 0:
		return "a valid event after it was acknowledged, and had no effect"
	default:
		return ""
	}
}

// canary sends a valid event and, if asked to, waits until it has had its effect.
func (s *Scenario) canary(withEffect bool) CanaryResult {
	if !s.HasKey {
		return CanaryResult{}
	}
	joined := s.joinCanary()
	delivery, stop := joined.delivered()
	s.Follow(stop)
	s.LogAt(delivery.Began, reports.Delivery, "sent a later, valid event; the target %s", delivery.Answer)
	canary := CanaryResult{Delivery: &delivery}
	if withEffect && s.SeesEffects() && delivery.Accepted() {
		canary.Effect, stop = joined.worked()
		s.Follow(stop)
		s.Log(reports.Control, "effects of the later event: %d", canary.Effect.Count)
	}
	if canary.Problem() != "" {
		s.health.doubt.Store(true)
	}
	return canary
}

// settle is a canary after which everything sent so far has had its chance to take effect.
func (s *Scenario) settle() CanaryResult {
	canary := s.canary(true)
	if canary.Effect.Count > 0 {
		// Workers run side by side, so an earlier event may finish a little after the canary.
		s.Sleep(100*time.Millisecond + min(canary.Effect.Waited/8, time.Second+s.Baseline.Lag))
		if s.counts.unsteady.Load() {
			s.Sleep(s.Policy.EffectWithin)
		}
	}
	return canary
}

// Settle waits until everything sent so far has had its chance to take effect.
func (s *Scenario) Settle() {
	if problem := s.settle().Problem(); problem != "" {
		s.GiveUp("could not tell what the event did: %s", problem)
	}
}

// CatchUp waits until the target has worked through what was sent so far, but for the last few events.
func (s *Scenario) CatchUp() { s.canary(true) }

// keepOrder waits until the target has begun on all that was sent so far. A mail from a poller may come much later.
func (s *Scenario) keepOrder() {
	joined := s.joinCanary()
	delivery, stop := joined.delivered()
	if s.Follow(stop); delivery.Accepted() {
		effect, stop := joined.begun()
		if s.Follow(stop); effect.Count > 0 {
			return
		}
	}
	s.CatchUp()
}
