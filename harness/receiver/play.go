package receiver

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// Play is one delivery of a flow with fresh ids.
type Play struct {
	*Scenario
	Flow *flow.Flow
	// Events has one for each step. They share a route at the downstream.
	Events []*Event

	// happened counts the steps that the story has reached, whichever of them have been delivered.
	happened *atomic.Int32
}

// NewPlay makes a flow's events, lets edit change them if it is given, and runs the prepare control.
func (s *Scenario) NewPlay(f *flow.Flow, tied bool, edit func([]*provider.Event)) *Play {
	happened := new(atomic.Int32) // which outlasts the play
	p := &Play{Scenario: s, Flow: f, happened: happened}
	told := f.Tell(time.Now(), tied).Events
	if edit != nil {
		edit(told)
	}
	for _, fresh := range told {
		if s.everyEvent != nil {
			s.everyEvent(fresh)
		}
		event := s.untracked(fresh)
		if event.play = p; len(p.Events) > 0 {
			event.values.IDs = p.Events[0].values.IDs
		}
		p.Events = append(p.Events, event)
	}
	s.track(p.Events...)
	s.publish(func() int { return int(happened.Load()) }, f.Values, p.Events...)
	s.Prepare(p.Events[0])
	return p
}

// IDs lists everything fresh that may stand for the play in a row, a mail or a call.
func (p *Play) IDs() []string { return idsOf(p.Events...) }

// Reach moves the story on, so that the first so many steps have happened at the provider.
func (p *Play) Reach(steps int) { p.happened.Store(max(p.happened.Load(), int32(steps))) } //nolint:gosec // A flow is short.

// Snapshot is what the play has done so far.
func (p *Play) Snapshot() outcome.Snapshot {
	return p.Events[0].snapshotOf(slices.Concat(p.controlled(p.Events), p.traces(p.Events[0])))
}

// Take delivers the events of one turn. A step's `beside` runs before its first delivery, unless it races
// it in one of the rounds from 1.
func (p *Play) Take(turn flow.Turn, round int) {
	p.Reach(slices.Max(turn) + 1)
	var besides []int
	for _, step := range turn {
		if p.Flow.Steps[step].Beside != nil && p.Events[step].attempts.Load() == 0 && !slices.Contains(besides, step) {
			besides = append(besides, step)
		}
	}
	if round == 0 {
		for _, step := range besides {
			p.must("beside", p.beside(step))
		}
		besides = nil
	}
	p.Parallel(1+len(besides), func(i int) {
		// A command is slower to start than a request, and a worker slower than either.
		leads := [...]time.Duration{0, 0, 0, 2 * time.Millisecond, 10 * time.Millisecond, 40 * time.Millisecond, -p.Baseline.Lag / 2, -p.Baseline.Lag}
		if lead := leads[round%len(leads)]; len(besides) > 0 && (lead > 0) == (i == 0) {
			p.Sleep(lead.Abs())
		}
		switch {
		case i > 0:
			// It may lose the race, and say so. The outcome shows whether that did harm.
			if err := p.beside(besides[i-1]); err != nil {
				p.Log(reports.Control, "%v", err)
			}
		case len(turn) == 1:
			step := turn[0]
			p.Deliver(p.Events[step], Variant{What: p.Flow.StepName(step) + " (" + p.Events[step].ID + ")", disturbed: true})
		default:
			events := make([]*Event, len(turn))
			for n, step := range turn {
				events[n] = p.Events[step]
			}
			p.Together(events)
		}
	})
}

func (p *Play) beside(step int) error {
	p.Log(reports.Control, "ran the `beside` of %s", p.Flow.StepName(step))
	_, err := p.besides[p.Flow.Steps[step].Beside].Run(p.Ctx, p.Events[step].values)
	return err
}

// Lead delivers a step in its true place, and waits until it has done what it does in a clean play. It reports
// whether it has.
func (p *Play) Lead(clean *outcome.Clean, step int) bool {
	p.Take(flow.Turn{step}, 0)
	p.ResendUnlessAcked(p.Events[step], p.Policy.EffectWithin)
	return p.arrive(clean, step)
}

// arrive is Lead for a step that has been delivered.
func (p *Play) arrive(clean *outcome.Clean, step int) bool {
	if len(clean.Did(step)) == 0 {
		p.pass(false)
	}
	reached := false
	p.poll(time.Now(), p.Policy.EffectWithin, func() bool {
		now := p.Snapshot()
		findings := clean.Repeated(step+1, now)
		reached = !slices.ContainsFunc(findings, func(f outcome.Finding) bool { return f.Certain && !f.Excess })
		return reached && p.books.Waiting(now) == ""
	})
	if reached {
		p.Progress.Beat()
	}
	return reached
}

// pass lets everything sent so far come through. Plays wait for a common moment, so that they share their canaries.
func (p *Play) pass(fully bool) {
	if !p.SeesEffects() {
		return
	}
	beat := 20*time.Millisecond + min(p.Baseline.Lag/2, 200*time.Millisecond)
	p.Sleep(time.Until(time.Now().Truncate(beat).Add(beat)))
	// The canaries would crowd the play's own events out of its timeline.
	p.Follow(scene.Solo(p.Ctx, func(own *scene.Scene) {
		if aside := (&Scenario{own, p.Run}); fully {
			aside.Settle()
		} else {
			aside.keepOrder()
		}
	}).Stop)
}

// rest waits until the play has no work stored, and has stopped changing.
func (p *Play) rest() outcome.Snapshot {
	p.pass(true)
	var now outcome.Snapshot
	last := ""
	session.Poll(p.Scene, p.deadline(time.Now(), p.Policy.EffectWithin), 20*time.Millisecond+p.Baseline.Lag/4, func() bool {
		before := last
		now = p.Snapshot()
		last = fmt.Sprint(now.Rows())
		return before == last && p.books.Waiting(now) == ""
	})
	return now
}

// Refusal is an event of a play that the target never took.
type Refusal struct {
	Step int
	Last Delivery
}

// resend does the provider's part for the events that were refused, in the order in which they first came. It
// returns one that stays refused, or nil.
func (p *Play) resend(order []int, within time.Duration) *Refusal {
	owed := func(step int) bool { return p.Events[step].WouldResend() }
	session.Poll(p.Scene, session.Within(within), 2*firstResend, func() bool {
		for _, step := range order {
			if owed(step) {
				p.Attempt(p.Events[step], Variant{What: p.Flow.StepName(step) + " again", disturbed: true})
			}
		}
		return !slices.ContainsFunc(order, owed)
	})
	for _, step := range order {
		if deliveries := p.Events[step].Deliveries(); !p.Events[step].Acked() {
			return &Refusal{step, deliveries[len(deliveries)-1]}
		}
	}
	return nil
}
