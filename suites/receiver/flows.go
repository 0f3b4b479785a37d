package receiver

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	fixIdempotent = "Make every handler safe to run twice: record the event's id under a unique key, in the transaction that does the work."
	fixOrder      = "Apply an event only if it is newer than what you hold, or fetch the object's present state; keep an early event and try it again; never delete what a late event could bring back."
)

func flows(c *checks) {
	given := check.Need{What: "flows, or a folder of sample events", Met: len(c.Flows) > 0, Unlock: "receiver.flows"}
	seen := check.Needs(c.has.key, given, c.has.effects)
	some := func(what string, fits func(*flow.Flow) bool) []check.Need {
		return append(slices.Clone(seen), check.Need{What: what, Met: slices.ContainsFunc(c.Flows, fits)})
	}
	long := some("a flow of several events", func(f *flow.Flow) bool { return len(f.Steps) > 1 })

	c.suite.Describe("a flow in its true order", func() {
		rehearsed := record(c, scene.SideBySide, c.rehearseAll)

		rehearsed.It("is accepted, is worked, and ends as expected", check.Check{
			ID: "receiver/flow/clean", Level: check.Must, Needs: check.Needs(c.has.key, given),
			Why: "A handler that fails on a real event loses every event of that type.",
			Fix: "Mend the handler of this type of event, or the flow's `expect`.",
		}, PlayCleanly())

		rehearsed.It("ends the same way twice", check.Check{
			ID: "receiver/flow/repeatable", Level: check.Must, Needs: seen,
			Why: "With no fault at all, some events lose or double their effect.",
			Fix: "Look for a race inside the app, such as a job that is enqueued before its transaction commits.",
		}, EndAlikeTwice())
	})

	c.suite.Describe("each event of a flow", func() {
		c.disturb("delivered twice, has its effects once", check.Check{
			ID: "receiver/flow/duplicate", Level: check.Must, Needs: seen,
			Why: "Providers deliver at least once, and one handler that is not idempotent is enough to grant twice.", Fix: fixIdempotent,
		}, atEachEffect(flow.Twice, 1))

		c.disturb("in copies at the same moment, has its effects once", check.Check{
			ID: "receiver/flow/race", Level: check.Must, Needs: seen,
			Why: "A retry can overlap a slow first delivery, and both then find the event new.", Fix: fixIdempotent,
		}, atEachEffect(flow.Raced, 2))

		c.disturb("delivered again after the whole flow, changes nothing", check.Check{
			ID: "receiver/flow/replayed", Level: check.Must, Needs: long,
			Why: "A retry or a manual resend can come days later, and bring an old state back.", Fix: fixIdempotent,
		}, whole(1, flow.Replayed))

		record(c, scene.Alone, resendForTotals).It("delivered again, moves no total that all customers share", check.Check{
			ID: "receiver/flow/shared-total", Level: check.Should,
			Needs: check.Needs(c.has.key, given, check.Need{What: "a watched database", Met: c.Watches(), Unlock: "receiver.watch"}),
			Why:   "A product's stock or a day's revenue drifts with every retry, while each customer's own rows look right.", Fix: fixIdempotent,
		}, LeaveTotalsAlone())

		c.disturb("racing the app's own action, has its effects once", check.Check{
			ID: "receiver/flow/beside", Level: check.Must,
			Needs: append(slices.Clone(seen), check.Need{What: "a step with `beside`", Met: slices.ContainsFunc(c.Flows, hasBeside), Unlock: "`beside` in a flow"}),
			Why:   "The buyer returns to your page at the moment when the webhook arrives, and both fulfil the order.",
			Fix:   "Let both go through one function that takes a lock or a unique key, or make the page read-only.",
		}, besides)
	})

	c.suite.Describe("a flow out of order", func() {
		reordering := func(id, why string) check.Check {
			return check.Check{ID: id, Level: check.Must, Needs: long, Why: why, Fix: fixOrder}
		}
		c.disturb("with two neighbours swapped, ends as in order",
			reordering("receiver/flow/swapped", "Providers promise no order, so a late update revives a cancelled plan."), swaps)
		c.disturb("reversed, or with one event first, ends as in order",
			reordering("receiver/flow/reversed", "After an outage, the retries of old events come after the new ones."), reversals())
		c.disturb("all at once, ends as in order",
			reordering("receiver/flow/all-at-once", "One action at the provider causes several events at once, and each tries to create the object."), whole(3, flow.AllAtOnce))

		record(c, scene.SideBySide, c.searchSchedules).It("in any order, with repeats and races, ends as in order",
			reordering("receiver/flow/any-schedule", "Some bugs need three events in one particular order."), EndAsCleanly())

		c.disturb("with two states in one second, keeps the later", check.Check{
			ID: "receiver/flow/same-second", Level: check.Should,
			Needs: append(some("two events in a row about one object", func(f *flow.Flow) bool { return len(f.Successive()) > 0 }), c.has.eventTime),
			Why:   "Events often carry the same second, and then neither > nor >= on their times keeps the later one.",
			Fix:   "On a tie, fetch the object's present state, or rank the states.",
		}, ties)
	})

	c.suite.Describe("a payment", func() {
		record(c, scene.SideBySide, c.playUnpaid).It("that has not arrived yet grants nothing", check.Check{
			ID: "receiver/flow/unpaid", Level: check.Should, Source: c.docs(),
			Needs: some("a checkout that may complete before it is paid", func(f *flow.Flow) bool { return len(f.Checkouts()) > 0 }),
			Why:   "With a bank debit, the checkout completes days before the money comes, and it may never come.",
			Fix:   "Grant only if the event says that it is paid, and handle the event that says so later.",
		}, GrantOnlyOnce("no unpaid checkout granted what a paid one does"))

		record(c, scene.SideBySide, c.findDoubleGrants).It("that two types of event tell of is granted once", check.Check{
			ID: "receiver/flow/one-payment", Level: check.Should, Source: c.docs(),
			Needs: some("two events about one payment", func(f *flow.Flow) bool { return len(f.OnePayment()) > 0 }),
			Why:   "The events have different ids, so deduplicating on the id does not help.",
			Fix:   "Grant on one type of event only, or under a unique key made of the payment's id.",
		}, GrantOnlyOnce("no payment was granted by two of its events"))
	})
}
