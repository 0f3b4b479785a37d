package sender

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

const fixFanOut = "Store one delivery for each endpoint, and let each succeed, fail and retry by itself."

func (s suite) tenants() {
	s.checks.Describe("an event for one endpoint", func() {
		declared := s.Policy().FanOut
		overheard := record(s, scene.SideBySide, overhear)

		overheard.It("reaches no other", check.Check{
			ID: "sender/isolation/other-tenant", Level: check.MustIf(declared != nil, "the policy says fan_out: false"),
			Needs: s.emitting(s.severalEndpoints(), check.Need{What: "a sender whose events are each for one endpoint", Met: declared == nil || !*declared}),
			Why:   "One customer reads another's data.",
			Fix:   "Choose an event's endpoints by its owner. If every endpoint is meant to get every event, declare `fan_out: true`.",
		}, stayWithItsOwner)
	})
}

// overhear returns the calls that took one endpoint's event to another. The other gets an event of its own
// before, so that the sender knows it, and one after, which a stray copy would have come ahead of.
func overhear(sc *sender.Scenario) []scripted.Call {
	owner, other := sc.NewEndpoint(), sc.NewEndpoint()
	other.Emit(nil).Arrived()
	private := owner.Emit(nil).Arrived()
	other.Emit(nil).Arrived()
	sc.Sleep(sc.Quiet())
	return slices.DeleteFunc(other.Calls(), func(call scripted.Call) bool { return !call.Mentions(private.ID) })
}

func stayWithItsOwner(strays []scripted.Call) check.Finding {
	if len(strays) > 0 {
		return check.Unmet("sent an event that was emitted for one endpoint to another as well").Showing(new(strays[0].Exchange()))
	}
	return check.Met("the other endpoint got only its own events")
}

// fan is one event that went to healthy and failing endpoints.
type fan struct {
	healthy []sender.Delivery
	failure scripted.Reply
	// retries counts the failing endpoint's attempts after the first.
	retries int
}

func (s suite) fanOut() {
	s.checks.Describe("an event that fails at one of its endpoints", func() {
		fanned := record(s, scene.Alone, func(sc *sender.Scenario) []fan {
			// One at a time, as the endpoints of each would get the events of the others.
			return []fan{fanAround(sc, scripted.Status(500)), fanAround(sc, scripted.Reset())}
		})
		needs := s.emitting(check.Need{What: "an emit that goes to every endpoint", Met: s.Traits.Broadcasts && (s.Policy().FanOut == nil || *s.Policy().FanOut)})

		fanned.It("reaches the others", check.Check{
			ID: "sender/isolation/fan-out", Level: check.Must, Needs: needs,
			Why: "One customer's broken endpoint costs the others their events.", Fix: fixFanOut,
		}, reachTheHealthyInEach)

		fanned.It("is retried only there", check.Check{
			ID: "sender/isolation/fan-out-retry", Level: check.Must, Needs: append(needs, s.single()),
			Why: "Healthy endpoints get a copy for each retry of a broken one.", Fix: fixFanOut,
		}, check.Each(spareTheHealthy))
	})
}

// fanAround subscribes a failing endpoint between two healthy ones, which covers either order.
func fanAround(sc *sender.Scenario, failure scripted.Reply) fan {
	endpoints := []*sender.Endpoint{sc.NewestEndpoint(), sc.NewestEndpoint(), sc.NewestEndpoint()}
	events := sc.EmitToAll(endpoints, func(i int) scripted.Script {
		if i == 1 {
			// Late, so that the healthy endpoints are done by the time a retry is planned.
			return scripted.Always(failure.After(min(sc.Policy().Timeout.Or(time.Second)/4, 200*time.Millisecond)))
		}
		return nil
	})
	sc.Parallel(len(events), func(i int) { events[i].Await(1, 0) })
	for n := 1; sc.LearnPace() && n <= min(2, sc.Schedule().GapsThatFit()) && events[1].Await(n+1, sc.Longest(n)); {
		n++
	}
	sc.Lull()
	sc.Sleep(sc.Quiet())
	defer events[1].Heal()
	return fan{[]sender.Delivery{events[0].Delivery(), events[2].Delivery()}, failure, len(events[1].Attempts()) - 1}
}

// reachTheHealthyInEach needs no repetition if each fan showed the loss, while the sender was busy with its retries.
func reachTheHealthyInEach(fans []fan) check.Finding {
	finding := check.Each(reachTheHealthy)(fans)
	finding.Doubtful = slices.ContainsFunc(fans, func(f fan) bool { return f.retries < 1 || reachTheHealthy(f).Outcome == reports.Pass })
	return finding
}

func reachTheHealthy(f fan) check.Finding {
	for _, d := range f.healthy {
		if len(d.Attempts) == 0 {
			return check.Unmet("a healthy endpoint got nothing in %s, after another's answer was %s", d.Silence(), f.failure).ToConfirm()
		}
	}
	return check.Met("the healthy endpoints got the event")
}

func spareTheHealthy(f fan) check.Finding {
	if f.retries < 1 {
		return check.Inapplicable("the failing endpoint got no retry")
	}
	for _, d := range f.healthy {
		if len(d.Attempts) > min(2, f.retries) {
			return check.Unmet("a healthy endpoint got the event %d times, while another got %d retries", len(d.Attempts), f.retries).Showing(d.Exchange(1)).ToConfirm()
		}
	}
	return check.Met("only the failing endpoint got retries")
}
