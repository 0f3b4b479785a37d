package receiver

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

// Tally is what one event did.
type Tally struct {
	// Visible is false at the wire tier, where the rest means nothing.
	Visible bool
	// Count is the event's effects, and Once is how many one delivery has.
	Count, Once int
	// Waited is the time from the last delivery to the effect, or to giving up on it.
	Waited time.Duration
	// Excess names the table and the values, if watch has seen more than one delivery does.
	Excess string
	// Dead is set if the event had no effect and is among the dead letters.
	Dead     bool
	Recovery Recovery
}

// Account is the story of one event: what was done to it, how the target answered, and what it did.
type Account struct {
	// What ends a sentence, such as "delivered twice".
	What       string
	Deliveries []Delivery
	Effect     Tally
}

// Last is the event's latest delivery.
func (a Account) Last() Delivery { return a.Deliveries[len(a.Deliveries)-1] }

// Account closes the event's story.
func (e *Event) Account(what string, effect Tally) Account {
	return Account{what, e.Deliveries(), effect}
}

// Count returns the event's effects so far.
func (s *Scenario) Count(event *Event) int {
	return s.atLeastAsBefore(event, func() int { return s.readCount(event) })
}

func (s *Scenario) readCount(event *Event) int {
	if s.countsByWatch() {
		return s.watchedCount(event)
	}
	if s.controls.effects == nil {
		return s.downstream.effects(event.Calls()) - event.inherited
	}
	count, err := s.controls.effects.Count(s.Ctx, event.values)
	s.must("effects", err)
	return count
}

// Watch waits for the event's effect without sending anything, for at most the time given after its last
// delivery, and longer while a backlog drains.
func (s *Scenario) Watch(event *Event, within time.Duration) Tally {
	if event.related {
		return s.watchFor(event, 1, within)
	}
	return s.watchFor(event, max(s.Baseline.Once, 1), within)
}

func (s *Scenario) watchFor(event *Event, effects int, within time.Duration) Tally {
	if !s.SeesEffects() {
		return Tally{}
	}
	since := event.lastSent()
	tally := Tally{Visible: true, Once: effects}
	if s.controls.effects == nil && !s.Watches() {
		s.awaitCalls(event.route, since, within, func(calls []scripted.Call) bool {
			tally.Count = s.downstream.effects(calls) - event.inherited
			return tally.Count >= tally.Once
		})
	} else {
		// A control may cost a process a call, so the first is made when the effect is likely to be there.
		s.Sleep(time.Until(since.Add(s.Baseline.Lag)))
		s.poll(since, within, func() bool {
			tally.Count = s.Count(event)
			return tally.Count >= tally.Once
		})
	}
	if tally.Count == 0 && event.related && s.countsByWatch() {
		s.Lack("receiver.controls.effects", "watch saw no change from a second event about one object, which may be right")
	}
	if tally.Waited = time.Since(since); tally.Count > 0 {
		// An effect that is seen late may be old, and must not prolong the wait for a lost one.
		if tally.Waited < within {
			s.Progress.Beat()
		}
		s.backlog.done(event)
	}
	return tally
}

// Await waits for an effect that is owed, for effect_within and the extra time. It finds the effect
// missing only once a later event has had its own.
func (s *Scenario) Await(event *Event, extra time.Duration) Tally {
	return s.AwaitAll("", []*Event{event}, extra)[0].Effect
}

// AwaitAll is Await for many events, which share one wait.
func (s *Scenario) AwaitAll(what string, events []*Event, extra time.Duration) []Account {
	accounts := make([]Account, len(events))
	const lanes = 4
	s.InLanes(lanes, len(events), func(i int) {
		accounts[i] = events[i].Account(what, s.Watch(events[i], s.Policy.EffectWithin+extra))
	})
	if slices.ContainsFunc(accounts, func(account Account) bool { return account.Effect.missing() }) {
		s.Settle()
		s.InLanes(lanes, len(events), func(i int) { accounts[i].Effect = s.lookAgain(events[i], accounts[i].Effect) })
	}
	return accounts
}

func (t Tally) missing() bool { return t.Visible && t.Count == 0 }

func (s *Scenario) lookAgain(event *Event, tally Tally) Tally {
	if tally.missing() {
		tally.Count, tally.Waited = s.Count(event), time.Since(event.lastSent())
		tally.Dead = tally.Count == 0 && s.DeadLetters(event) > 0
		s.logged(event, tally)
	}
	return tally
}

// Final is Await, followed by the wait in which a second effect would appear.
func (s *Scenario) Final(event *Event, extra time.Duration) Tally {
	if !s.SeesEffects() {
		return Tally{}
	}
	// With no retry to wait for, the first effect and a second come within one wait.
	if extra == 0 {
		s.Settle()
		if tally := s.Tally(event); tally.Count >= tally.Once {
			return tally
		}
	}
	if tally := s.Await(event, extra); tally.Count == 0 {
		return tally
	}
	s.Settle()
	return s.Tally(event)
}

// Tally counts the event's effects as they stand.
func (s *Scenario) Tally(event *Event) Tally {
	if !s.SeesEffects() {
		return Tally{}
	}
	tally := Tally{Visible: true, Count: s.Count(event), Once: s.Baseline.Once, Waited: time.Since(event.lastSent())}
	if tally.Count > tally.Once {
		// The baseline may have had further effects since it was calibrated.
		tally.Once = max(tally.Once, s.Count(s.Baseline.event))
		if excess := event.excess.Load(); excess != nil {
			tally.Excess = *excess
		}
	}
	return s.logged(event, tally)
}

func (s *Scenario) logged(event *Event, tally Tally) Tally {
	if tally.Visible {
		s.Log(reports.Control, "effects of %s: %d", event.ID, tally.Count)
	}
	return tally
}

func (s *Scenario) poll(since time.Time, within time.Duration, done func() bool) {
	session.Poll(s.Scene, s.deadline(since, within), 10*time.Millisecond+s.Baseline.Lag/8, done)
}
