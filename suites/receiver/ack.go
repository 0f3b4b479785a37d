package receiver

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

func acknowledgement(c *checks) {
	answersInTime(c)

	c.suite.Describe("an acknowledged event", func() {
		acked := record(c, scene.Afterwards, sendCalmly)

		acked.It("has its effect", check.Check{
			ID: "receiver/ack/has-effect", Level: check.Must, Needs: check.Needs(c.has.effects),
			Why: "After a 2xx the provider never sends the event again.", Fix: fixStoreFirst,
		}, unlessShown(c.LossesRecur, NeverLoseOne()))
	})

	c.suite.Describe("an event whose work outlasts the answer, with no request after it,", func() {
		const delay = 200 * time.Millisecond
		lonely := record(c, scene.Alone, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			event.Slow(delay)
			s.Acknowledged(event)
			return event.Account("an event whose downstream took "+brief(delay), s.Watch(event, s.EffectPatience()+delay))
		})

		lonely.It("has its effect", check.Check{
			ID: "receiver/ack/work-after-answer", Level: check.Must, Needs: check.Needs(c.has.downstream),
			Why: "Serverless platforms freeze or end the process once the answer has been sent.", Fix: fixStoreFirst,
		}, HaveAnEffect())
	})

	c.suite.Describe("an event whose sender hangs up during the work", func() {
		dropped := record(c, c.retryStage(scene.Afterwards), func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			held, pending := s.Hold(event), s.Begin(event)
			s.AwaitWork(event)
			pending.Within(50 * time.Millisecond)
			pending.HangUp()
			s.Sleep(100 * time.Millisecond)
			held.Release()
			s.ResendUnlessAcked(event, c.Policy.EffectWithin)
			return event.Account("an event whose sender hung up during the work", s.Await(event, s.AllowRetries(event, 1)))
		})

		dropped.It("has its effect", check.Check{
			ID: "receiver/ack/disconnect", Level: check.Must, Needs: check.Needs(c.has.downstream, c.retryFits()),
			Why: "The provider hangs up at its deadline, or once it has the answer, and the work is cancelled with the request.",
			Fix: "Do the work under a context of its own, and keep no record of an event whose work was cancelled.",
		}, HaveAnEffect())
	})

	c.suite.Describe("every acknowledged event of a burst that outruns the workers", func() {
		burst := record(c, scene.Alone, outrunWorkers)

		burst.It("has its effect", check.Check{
			ID: "receiver/ack/backlog", Level: check.Must, Needs: check.Needs(c.has.effects, c.has.floods),
			Why: "A full queue drops events that have been acknowledged.",
			Fix: "When the queue is full, wait or answer 503; never answer 2xx and drop.",
		}, unlessShown(c.LossesRecur, AllHaveAnEffect()))
	})
}

// heldEvents makes events whose first call the downstream keeps waiting, until they are released.
func heldEvents(s *receiver.Scenario, count int) (events []*receiver.Event, release func()) {
	events, holds := make([]*receiver.Event, count), make([]*receiver.Held, count)
	s.Parallel(count, func(i int) {
		events[i] = s.NewEvent()
		holds[i] = s.Hold(events[i])
	})
	return events, func() {
		for _, held := range holds {
			held.Release()
		}
	}
}

func outrunWorkers(s *receiver.Scenario) []receiver.Account {
	const longestHold = 700 * time.Millisecond
	size := s.FloodSize(200)
	events, release := heldEvents(s, size)
	// A receiver that works before it answers cannot finish until the downstream does.
	timer := time.AfterFunc(longestHold, release)
	defer timer.Stop()
	s.Parallel(size, func(i int) { s.Attempt(events[i], receiver.Variant{Unpaced: true}) })
	release()
	events = slices.DeleteFunc(events, func(event *receiver.Event) bool { return !event.Acked() })
	if len(events) == 0 && s.Limited() {
		s.Skip("the target's rate limit let no event of the burst through")
	}
	if len(events) == 0 {
		s.GiveUp("the target acknowledged no event of the burst")
	}
	slices.SortFunc(events, func(a, b *receiver.Event) int { return a.Deliveries()[0].Began.Compare(b.Deliveries()[0].Began) })
	return s.NoteLosses(s.AwaitAll("an event in a burst", events, min(s.Policy.RetryTime(1), s.Policy.EffectWithin)), false)
}

// sendCalmly sends a few events at a time. It sends many if the run has seen one go missing, since a rare loss
// would otherwise be blamed on whichever check met it.
func sendCalmly(s *receiver.Scenario) []receiver.Account {
	const few, many, longest = 3, 240, 3 * time.Second
	var events []*receiver.Event
	for began := time.Now(); ; s.Sleep(min(s.Baseline.Lag, 50*time.Millisecond)) {
		group := []*receiver.Event{s.NewEvent(), s.NewEvent(), s.NewEvent()}
		s.Parallel(few, func(i int) { s.Acknowledged(group[i]) })
		events = append(events, group...)
		if !s.MayLoseEvents() || !s.MayFlood() || len(events) >= s.FloodSize(many) || time.Since(began) > longest {
			return s.NoteLosses(s.AwaitAll("a valid event", events, 0), true)
		}
	}
}

// NeverLoseOne is AllHaveAnEffect for events that met no fault, whose loss explains that of others.
func NeverLoseOne() check.Matcher[[]receiver.Account] {
	return func(events []receiver.Account) check.Finding {
		finding := AllHaveAnEffect()(events)
		if finding.Outcome != reports.Fail {
			return finding
		}
		return finding.Because("the target loses events that it has acknowledged, with no fault, crash or burst").
			Explaining("receiver/ack/backlog", "receiver/ack/disconnect", "receiver/ack/work-after-answer", "receiver/duplicates/any-schedule")
	}
}
