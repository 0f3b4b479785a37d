package receiver

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

// states are an object's state after each of two events, in the order in which they were delivered.
type states struct{ first, second string }

// reordering is the same two events, delivered in order about one object and out of order about another.
type reordering struct{ inOrder, reversed states }

func ordering(c *checks) {
	prepare := c.Config.Controls.Prepare
	hasPrepare := check.Need{What: "a way to create objects", Met: prepare != nil, Unlock: "receiver.controls.prepare"}
	// A customer is known long before any event about them.
	makesTheObject := check.Need{What: "a prepare control that creates the event's own object", Met: !prepare.Mentions(config.IDPrefix) || prepare.Mentions(config.ObjectID)}

	c.suite.Describe("an older event that arrives after a newer one", func() {
		reordered := record(c, scene.SideBySide, func(s *receiver.Scenario) (seen reordering) {
			pair := func(firstAge, secondAge time.Duration) states {
				var after []string
				event := s.NewEvent()
				for _, age := range []time.Duration{firstAge, secondAge} {
					c.makeRecurring(event)
					event.SetTime(time.Now().Add(-age))
					event.SetText("as of " + brief(age) + " ago")
					s.Acknowledged(event)
					s.Settle()
					after, event = append(after, s.State(event)), s.NewEventAbout(event)
				}
				return states{after[0], after[1]}
			}
			return reordering{inOrder: pair(time.Minute, time.Second), reversed: pair(time.Second, time.Minute)}
		})

		reordered.It("does not overwrite it", check.Check{
			ID: "receiver/ordering/stale-overwrite", Level: check.Should,
			Needs: check.Needs(c.recurring(), c.has.eventTime, c.has.effects, check.Need{What: "a way to read an object's state", Met: c.Config.Controls.State != nil, Unlock: "receiver.controls.state"}),
			Why:   "Providers promise no order, so a cancelled subscription comes back to life.",
			Fix:   "Apply an event only if it is newer than what you hold, or fetch the object's present state.",
		}, KeepTheNewerState())
	})

	c.suite.Describe("an event that arrives before its object exists", func() {
		early := record(c, scene.Afterwards, func(s *receiver.Scenario) receiver.Account {
			event := s.Track(s.Samples[0].New())
			s.Deliver(event, receiver.Variant{})
			s.Settle()
			s.Prepare(event).OweFromNow()
			s.ResendUnlessAcked(event, c.Policy.EffectWithin)
			return event.Account("an event that came before its object was created", s.Await(event, min(c.Policy.RetryTime(2), c.Policy.EffectWithin)))
		})

		early.It("has its effect once the object does", check.Check{
			ID: "receiver/ordering/early-event", Level: check.Should, Needs: check.Needs(c.has.effects, hasPrepare, makesTheObject),
			Why: "A webhook often beats the commit of the request that caused it.",
			Fix: "Keep an event about an unknown object, and try it again later.",
		}, HaveAnEffect())
	})

	c.suite.Describe("an event about an object that will never exist", func() {
		foreign := record(c, scene.Afterwards, func(s *receiver.Scenario) []receiver.Trial {
			event := s.Track(s.Samples[0].New())
			return []receiver.Trial{{Delivery: s.Insist(event, receiver.Variant{What: "an event about an unknown object"}, 0)}}
		})

		foreign.It("is accepted", check.Check{
			ID: "receiver/ordering/unknown-object", Level: check.Should, Needs: check.Needs(c.has.key, hasPrepare),
			Why: "Events about other systems' objects fail on every retry, and count towards disabling the endpoint.",
			Fix: "Keep an event about an unknown object, and try it again later.",
		}, BeAccepted())
	})

	c.suite.Describe("different events about one new object, arriving at the same moment,", func() {
		raced := record(c, scene.Afterwards, c.raceRelated)

		raced.It("cause no server error", check.Check{
			ID: "receiver/ordering/related-race", Level: check.Should, Needs: check.Needs(c.recurring(), c.has.key),
			Why: "One action at the provider causes several events at once, and each tries to create the object.",
			Fix: "Create the object with an upsert.",
		}, BeSurvived())
	})
}

// KeepTheNewerState holds if the late event changed nothing, although a newer one does.
func KeepTheNewerState() check.Matcher[reordering] {
	return func(seen reordering) check.Finding {
		switch {
		case seen.inOrder.first == seen.inOrder.second:
			return check.Inapplicable("the state control gives %.80q whatever the events say; make it read their id, time or text", seen.inOrder.first)
		case seen.reversed.first != seen.reversed.second:
			return check.Unmet("an older event changed the state from %.80q to %.80q; want it left alone", seen.reversed.first, seen.reversed.second).ToConfirm()
		default:
			return check.Met("the state stayed %.80q", seen.reversed.first)
		}
	}
}

// raceRelated goes on while a round has a server error, where the target also gives those by chance.
func (c *checks) raceRelated(s *receiver.Scenario) (trials []receiver.Trial) {
	for round := 1; ; round++ {
		first := s.NewEvent()
		trials = nil
		for _, delivery := range s.Race(func() *receiver.Event { return c.makeRecurring(s.NewEventAbout(first)) }, false) {
			if delivery.What = "one of several simultaneous events about one new object"; !delivery.Busy() {
				trials = append(trials, receiver.Trial{Delivery: delivery})
			}
		}
		if len(trials) < 2 {
			s.Skip("the target lets only one event through at a time")
		}
		if !s.Noisy() || round == s.Tries() || !slices.ContainsFunc(trials, receiver.Trial.Crashed) {
			return trials
		}
	}
}
