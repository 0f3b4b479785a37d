package sender

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

func (s suite) once() {
	s.checks.Describe("an event that is answered 200", func() {
		answered := record(s, scene.SideBySide, each(func(sc *sender.Scenario, reply scripted.Reply) sender.Delivery {
			event := sc.Send(reply)
			event.Repeats(1)
			event.Wait(sc.Quiet(), scripted.FirstIsOver) // copies may come together
			return event.Delivery()
		}, slices.Repeat([]scripted.Reply{scripted.OK()}, 3)...))

		answered.It("arrives once", check.Check{
			ID: "sender/request/once", Level: check.Must, Needs: s.emitting(),
			Why: "Every receiver gets every event twice, and cannot tell the copies apart if their ids differ.",
			Fix: "Announce each action in one place, and mark a delivery as done when its endpoint answers 200.",
		}, s.arriveOnce)
	})
}

// arriveOnce lets a stray copy pass, since delivery is at least once.
func (s suite) arriveOnce(deliveries []sender.Delivery) check.Finding {
	if slices.ContainsFunc(deliveries, func(d sender.Delivery) bool { return len(d.Attempts) < 2 }) {
		return check.Met("no second copy came")
	}
	if slices.ContainsFunc(deliveries, func(d sender.Delivery) bool { return !d.Attempts[0].Succeeded() }) {
		return check.Undecided("each event came again, but the sender may not have had the answer to the first copy").ToConfirm()
	}
	first, ids := deliveries[0], ""
	if s.underTwoIDs(first) {
		ids = ", under two ids"
	}
	return check.Unmet("one event that was answered 200 arrived twice%s, and so did each of %d others", ids, len(deliveries)-1).
		Because("the sender sends every event twice").Explaining("sender/status/any-*", "sender/durability/single-flight", "sender/durability/lease").
		Showing(first.Exchange(1)).ToConfirm()
}

func (s suite) underTwoIDs(d sender.Delivery) bool {
	return len(d.Attempts) > 1 && s.identified().Met && s.eventID(d.Attempts[0]) != s.eventID(d.Attempts[1])
}
