package sender

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

const fixIsolation = "Deliver to endpoints side by side, and limit how many calls any one of them may have open."

func (s suite) isolation() {
	s.checks.Describe("an endpoint that hangs", func() {
		few := record(s, scene.Alone, s.hangWith(3))

		few.It("does not delay another", check.Check{
			ID: "sender/isolation/hanging-endpoint", Level: check.Must, Needs: s.emitting(s.severalEndpoints()),
			Why: "One customer's outage delays every other customer's events.", Fix: fixIsolation,
		}, notWait)

		many := record(s, scene.Alone, s.hangWith(24))

		many.It("with a backlog does not delay another", check.Check{
			ID: "sender/isolation/hanging-backlog", Level: check.Should, Needs: s.emitting(s.severalEndpoints(), s.queued(), s.flood()),
			Why: "A busy customer's outage takes every worker of a shared pool.", Fix: fixIsolation,
		}, notWait)
	})

	s.checks.Describe("an endpoint that asks for a day's pause", func() {
		paused := record(s, scene.Last, askForADay)

		paused.It("does not delay another", check.Check{
			ID: "sender/isolation/long-retry-after", Level: check.Should, Needs: s.retrying(s.severalEndpoints(), s.queued()),
			Why: "A worker that sleeps through the wait is lost to everyone else.", Fix: "Cap Retry-After, and store the next attempt's time instead of sleeping until it.",
		}, keepItsWorkers)
	})

	s.slowAnswers()
	s.fanOut()
	s.tenants()
}

// bystander is an event for a healthy endpoint, emitted while another endpoint hung.
type bystander struct {
	sender.Delivery
	hanging int
	// allowed is the delay that needs no explanation.
	allowed time.Duration
	// freed is when the sender first gave up a hanging call, if it did.
	freed time.Time
	// flowing is set if a sender that broadcasts never stood still.
	flowing bool
	// inTurn is set if no two calls were ever open at once, and the event waited for a call to time out.
	inTurn bool
}

func (s suite) hangWith(count int) func(*sender.Scenario) bystander {
	return func(sc *sender.Scenario) bystander {
		stuck, healthy := sc.NewEndpoint(), sc.NewEndpoint()
		usual := max(sc.Usual(), healthy.Emit(nil).Arrived().Delivery().Delay())
		timeout := s.Policy().Timeout.Or(longestAdvised)

		gate := scripted.NewGate()
		defer gate.Release(scripted.OK())
		stuck.AnswerOthers(scripted.Hold(gate))
		events := make([]*sender.Event, count)
		sc.Parallel(count, func(i int) { events[i] = stuck.Begin(scripted.Always(scripted.Hold(gate)), "") })
		stuck.AwaitCall()

		seen := bystander{hanging: count, allowed: usual*3/2 + min(max(timeout/2, 250*time.Millisecond), 2*time.Second)}
		// The answer takes a moment, so that a sender which makes calls side by side is seen to.
		event := healthy.Begin(scripted.Always(scripted.OK().After(min(timeout/4, 100*time.Millisecond))), "")
		// Where each event goes to every endpoint, this one queues behind all those calls. Only a standstill counts.
		for began := time.Now(); s.Traits.Broadcasts && !seen.flowing && time.Since(began) < sc.MaxWait; {
			if seen.flowing = event.Wait(20*time.Millisecond, scripted.AtLeast(1)); min(healthy.Idle(), time.Since(began)) > seen.allowed {
				break
			}
		}
		if !event.Wait(2*seen.allowed, scripted.AtLeast(1)) && event.Delivery().Failure != nil {
			sc.Abort(event.Delivery().Failure)
		}
		event.Wait(seen.allowed, scripted.FirstIsOver)
		seen.Delivery = event.Delivery()
		hung := stuck.Calls()
		for _, call := range hung {
			if call.Abandoned && (seen.freed.IsZero() || call.HungUp.Before(seen.freed)) {
				seen.freed = call.HungUp
			}
		}
		seen.inTurn = !seen.freed.IsZero() && oneAtATime(append(hung, seen.Attempts...))
		return seen
	}
}

// closeCall is how late a hang-up may be noticed, after the call that it made room for.
const closeCall = 20 * time.Millisecond

func oneAtATime(calls []scripted.Call) bool {
	slices.SortFunc(calls, func(a, b scripted.Call) int { return a.Arrived.Compare(b.Arrived) })
	for i := 1; i < len(calls); i++ {
		if ended := calls[i-1].Ended(); ended.IsZero() || ended.After(calls[i].Arrived.Add(closeCall)) {
			return false
		}
	}
	return true
}

func notWait(b bystander) check.Finding {
	const heldUp = "held up by a hanging endpoint"
	delay := backoff.Round(b.Delay())
	switch {
	case len(b.Attempts) == 0:
		return check.Unmet("with %d events hanging at one endpoint, sent nothing to another in %s", b.hanging, delay).ToConfirm().Akin(heldUp)
	case b.inTurn:
		return check.Unmet("makes one call at a time: with %d events hanging at one endpoint, another waited %s, until calls timed out", b.hanging, delay).ToConfirm().Akin(heldUp)
	case b.Delay() > b.allowed && !b.flowing && !b.freed.IsZero() && b.Attempts[0].Arrived.Add(closeCall).After(b.freed):
		return check.Unmet("with %d events hanging at one endpoint, another waited %s, until a call timed out", b.hanging, delay).ToConfirm().Akin(heldUp)
	}
	return check.Met("with %d events hanging at one endpoint, another got its own in %s", b.hanging, delay)
}

// askForADay returns how many such answers stopped the sender, or 0 if none did.
func askForADay(sc *sender.Scenario) int {
	if !sc.Delivers() {
		sc.Skip("the sender had stopped delivering before this check began")
	}
	asked := 0
	for _, count := range []int{1, 15} {
		if sc.Traits.Remote && count > 1 {
			break
		}
		events := sc.EmitToAll(sc.NewEndpoints(count), sender.ToEach(scripted.Status(429).WithHeader("Retry-After", "86400"), scripted.OK()))
		sc.Settles(func() bool {
			return !slices.ContainsFunc(events, func(event *sender.Event) bool { return len(event.Attempts()) == 0 })
		})
		if asked += count; !sc.Delivers() {
			sc.StartAgain(sc.Scene)
			return asked
		}
	}
	return 0
}

func keepItsWorkers(stoppedBy int) check.Finding {
	if stoppedBy > 0 {
		return check.Unmet("sent nothing to a healthy endpoint once %d had answered 429 with Retry-After: 86400", stoppedBy)
	}
	return check.Met("other endpoints still got their events")
}

func (s suite) slowAnswers() {
	s.checks.Describe("an endpoint that answers slowly, within the timeout,", func() {
		delay := min(s.Policy().Timeout.Or(2*time.Second)*6/10, 3*time.Second)
		slow := record(s, s.occupying(), each(func(sc *sender.Scenario, reply scripted.Reply) sender.Delivery {
			event := sc.Send(reply)
			event.Wait(delay+sc.Quiet(), scripted.FirstIsOver)
			event.Returned(sc.Quiet())
			return event.Delivery()
		}, slices.Repeat([]scripted.Reply{scripted.OK().After(delay)}, 3)...))

		slow.It("does not hold up the code that emits", check.Check{
			ID: "sender/isolation/caller", Level: check.Should, Needs: s.emitting(),
			Why: "A customer's slow endpoint slows the request or transaction that caused the event.", Fix: "Store the event, return, and deliver it from a worker.",
		}, mostly(returnFirst))

		slow.It("gets each event once", check.Check{
			ID: "sender/durability/single-flight", Level: check.Must, Needs: s.emitting(s.announcedOnce()),
			Why: "Copies that overlap defeat most receivers' deduplication.",
			Fix: "Claim a delivery atomically before sending it, with a lease that is longer than the timeout.",
		}, mostly(travelAlone))
	})
}

// announcedOnce is like single, but lets copies under one id through, which a lease that is too short makes.
func (s suite) announcedOnce() check.Need {
	need := s.single()
	need.Met = need.Met || s.identified().Met && !s.underTwoIDs(*s.Doubled)
	return need
}

// mostly finds what the matcher finds for most deliveries, so that one stray does not decide.
func mostly(each matcher) check.Matcher[[]sender.Delivery] {
	return func(deliveries []sender.Delivery) check.Finding {
		var met, unmet []check.Finding
		for _, d := range deliveries {
			if finding := each(d); finding.Outcome == reports.Pass {
				met = append(met, finding)
			} else {
				unmet = append(unmet, finding)
			}
		}
		if len(met) >= len(unmet) {
			return met[0]
		}
		return check.Worst(unmet...)
	}
}

func returnFirst(d sender.Delivery) check.Finding {
	call := d.Attempts[0]
	if d.Returned.IsZero() || !call.Ended().IsZero() && d.Returned.After(call.Ended()) {
		return check.Unmet("the emit control waited for an endpoint that took %s to answer", call.Reply.Delay).ToConfirm()
	}
	return check.Met("the emit control returned in %s, before the endpoint answered", backoff.Round(d.Returned.Sub(d.Emitted)))
}

func travelAlone(d sender.Delivery) check.Finding {
	first := d.Attempts[0]
	if len(d.Attempts) > 1 && first.Succeeded() && d.Attempts[1].Arrived.Before(first.Answered) {
		return check.Unmet("sent a second copy %s after the first, which was still being answered",
			backoff.Round(d.Attempts[1].Arrived.Sub(first.Arrived).Abs())).Showing(d.Exchange(1)).ToConfirm()
	}
	return check.Met("no copies overlapped")
}
