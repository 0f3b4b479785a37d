package receiver

import (
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

const (
	// gathering is how long a witness waits for other scenarios that need one.
	gathering = 3 * time.Millisecond
	// slowestEffect is how long a witness waits for its effect when the owner has promised nothing.
	slowestEffect = 10 * time.Second
)

// witness is a valid event sent after something else. That it works shows that a refusal was meant,
// and that it has had its effect shows that earlier events have had their chance.
type witness struct {
	delivered func() (Delivery, *scene.Stop)
	worked    func() (Tally, *scene.Stop)
}

// witnesses lets scenarios that need a witness at the same moment share one.
type witnesses struct {
	mu   sync.Mutex
	next *witness
}

func (r *Run) summonWitness() *witness {
	r.witnesses.mu.Lock()
	defer r.witnesses.mu.Unlock()
	if r.witnesses.next != nil {
		return r.witnesses.next
	}
	var event *Event
	r.witnesses.next = &witness{
		delivered: shared(r, func(s *Scenario) Delivery {
			s.Sleep(gathering)
			r.witnesses.mu.Lock()
			r.witnesses.next = nil
			r.witnesses.mu.Unlock()
			event = s.NewEvent()
			delivery := s.Deliver(event, Variant{What: "a valid event"})
			r.noteSpeed(delivery)
			return delivery
		}),
		worked: shared(r, func(s *Scenario) Tally { return s.Watch(event, r.EffectPatience()) }),
	}
	return r.witnesses.next
}

// EffectPatience is how long to wait for an effect when no later event can show that it is overdue.
func (r *Run) EffectPatience() time.Duration { return r.Policy.Declared.EffectWithin.Or(slowestEffect) }

// shared performs act once, in a scene of its own, for whoever asks.
func shared[T any](r *Run, act func(*Scenario) T) func() (T, *scene.Stop) {
	return sync.OnceValues(func() (seen T, stop *scene.Stop) {
		take := scene.Solo(r.ctx, func(s *scene.Scene) { seen = act(&Scenario{s, r}) })
		return seen, take.Stop
	})
}

// Aftermath is how the target treated a valid event that came after something else.
type Aftermath struct {
	// Delivery is nil if the run has no key to sign with.
	Delivery *Delivery
	Effect   Tally
}

// Problem says how the valid event went wrong, or is empty.
func (a Aftermath) Problem() string {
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

// witness sends a valid event and, if asked to, waits until it has had its effect.
func (s *Scenario) witness(withEffect bool) Aftermath {
	if !s.HasKey {
		return Aftermath{}
	}
	summoned := s.summonWitness()
	delivery, stop := summoned.delivered()
	s.Follow(stop)
	s.LogAt(delivery.Began, reports.Delivery, "sent a later, valid event; the target %s", delivery.Answer)
	aftermath := Aftermath{Delivery: &delivery}
	if withEffect && s.SeesEffects() && delivery.Accepted() {
		aftermath.Effect, stop = summoned.worked()
		s.Follow(stop)
		s.Log(reports.Control, "effects of the later event: %d", aftermath.Effect.Count)
	}
	if aftermath.Problem() != "" {
		s.health.doubt.Store(true)
	}
	return aftermath
}

// settle is a witness after which everything sent so far has had its chance to take effect.
func (s *Scenario) settle() Aftermath {
	aftermath := s.witness(true)
	if aftermath.Effect.Count > 0 {
		// Workers run side by side, so an earlier event may finish a little after the witness.
		s.Sleep(100*time.Millisecond + aftermath.Effect.Waited/8)
	}
	return aftermath
}

// Settle waits until everything sent so far has had its chance to take effect.
func (s *Scenario) Settle() {
	if problem := s.settle().Problem(); problem != "" {
		s.GiveUp("could not tell what the event did: %s", problem)
	}
}
