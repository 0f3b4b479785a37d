package sender

import (
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

const fixTransport = "Catch every error of the HTTP client, count it as a failed attempt, and retry."

func (s suite) retry() {
	s.checks.Describe("an event that is answered 503 once", func() {
		failed := record(s, scene.SideBySide, func(sc *sender.Scenario) sender.Delivery {
			event := sc.Send(scripted.Status(503), scripted.OK())
			if sc.Schedule().Declared() || sc.LearnPace() {
				event.Await(2, sc.Longest(1))
			}
			return event.Delivery()
		})

		failed.It("is sent again", check.Check{
			ID: "sender/retry/transient", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Deliverability"),
			Why: "One bad moment at the endpoint loses the event.", Fix: "Store each delivery, and retry it with growing gaps until it succeeds.",
		}, s.beRetriedAtAll)
	})

	s.checks.Describe("an event that is answered 429 once", func() {
		throttled := record(s, scene.SideBySide, each(failOnce, scripted.Status(429)))

		throttled.It("is sent again", check.Check{
			ID: "sender/retry/throttled", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "An endpoint that asks for a pause loses the event.", Fix: "Retry a 429, even if other 4xx answers are final.",
		}, check.Each(beRetried))
	})

	s.retryAfter()
	s.transport()

	s.checks.Describe("an endpoint that was removed", func() {
		removed := record(s, s.occupying(), removeMidway)

		removed.It("gets no more retries", check.Check{
			ID: "sender/retry/removed-endpoint", Level: check.Should,
			Needs: s.retrying(s.severalEndpoints(), controlNeed("subscribe", s.Config.Controls.Subscribe != nil), controlNeed("unsubscribe", s.Config.Controls.Unsubscribe != nil)),
			Why:   "Data keeps going to an address that its owner has withdrawn, and may no longer control.",
			Fix:   "Look the endpoint up again before each attempt.",
		}, endWithTheEndpoint)
	})
}

func (s suite) beRetriedAtAll(d sender.Delivery) check.Finding {
	finding := beRetried(d)
	finding.Doubtful = finding.Doubtful && s.Policy().Retry.Gap(1) > 0 // otherwise it took all of --max-wait
	return finding
}

// mishap is a delivery that met a broken connection.
type mishap struct {
	sender.Delivery
	what string
	// stalled is set if the sender delivered nothing at all afterwards.
	stalled bool
}

func (s suite) transport() {
	s.checks.Describe("an event", func() {
		broken := record(s, scene.SideBySide, breakConnections)

		broken.It("whose connection is reset or closed is sent again", check.Check{
			ID: "sender/retry/broken-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "An event that met a restarting endpoint is lost, or takes the sender down.", Fix: fixTransport,
		}, getThrough)

		refused := record(s, s.exclusive(), refuseAtFirst)

		refused.It("whose connection is refused is sent again", check.Check{
			ID: "sender/retry/refused-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(s.morePorts()), Source: rule("Delivery success and failure"),
			Why: "An event that met a stopped endpoint is lost, or takes the sender down.", Fix: fixTransport,
		}, getThrough)

		idle := record(s, scene.SideBySide, closeIdleConnection)

		idle.It("that meets a closed kept-alive connection arrives", check.Check{
			ID: "sender/retry/idle-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(),
			Why: "Servers close idle connections without notice, so the first event after each quiet spell is lost.", Fix: fixTransport,
		}, getThrough)
	})
}

func afterMishap(sc *sender.Scenario, event *sender.Event, what string, arrived bool) mishap {
	stalled := !arrived && !sc.Delivers()
	if !arrived && !stalled {
		sc.NeedRetries()
	}
	return mishap{event.Delivery(), what, stalled}
}

// breakConnections tries one way after the other, as the first may bring the sender down.
func breakConnections(sc *sender.Scenario) (seen mishap) {
	for _, reply := range []scripted.Reply{scripted.Reset(), scripted.Drop()} {
		event := sc.Send(reply, scripted.OK())
		if seen = afterMishap(sc, event, reply.String(), sc.LearnPace() && event.AwaitSuccess(sc.Longest(1))); !seen.Delivered() {
			break
		}
	}
	return seen
}

func closeIdleConnection(sc *sender.Scenario) mishap {
	endpoint := sc.Send(scripted.OK().ThenDrop()).Endpoint()
	sc.Sleep(50 * time.Millisecond)
	event := endpoint.Emit(nil)
	sc.LearnPace()
	return afterMishap(sc, event, "the close of an idle connection", event.AwaitSuccess(sc.Longest(1)))
}

// refuseAtFirst cannot see a refused attempt, so it opens the port once a later event has arrived elsewhere.
func refuseAtFirst(sc *sender.Scenario) mishap {
	sc.NeedPace()
	port, other := sc.ListenRefusing(), sc.NewEndpoint()
	endpoint, err := port.TryEndpoint()
	if err != nil {
		sc.Skip("the sender does not take an endpoint that refuses connections")
	}
	event := endpoint.Begin(nil, "")
	event.Returned(2 * sc.Usual())
	other.Emit(nil).Arrived()
	sc.Sleep(min(sc.Longest(1)/8, 100*time.Millisecond))
	port.Open()
	// The first attempt may have come as early as the emit's return, or its start if the sender has no queue.
	shut := time.Since(event.Delivery().Emitted)
	if returned := event.Delivery().Returned; !returned.IsZero() && !sc.Traits.Inline {
		shut = time.Since(returned)
	}
	seen := afterMishap(sc, event, "a refused connection", event.AwaitSuccess(sc.Longest(1)+sc.Longest(min(2, sc.Schedule().GapsThatFit()))))
	if length := scheduleLength(sc); !seen.Delivered() && !seen.stalled && sc.Confirming && length > 0 && shut > length/3 {
		sc.Skip("the port refused for %s, in which the sender may have spent all its attempts", backoff.Round(shut))
	}
	return seen
}

func scheduleLength(sc *sender.Scenario) (total time.Duration) {
	for _, gap := range sc.Policy().Retry.Gaps() {
		total += gap
	}
	return total
}

func getThrough(m mishap) check.Finding {
	switch {
	case m.Delivered():
		return check.Met("the event arrived after %s", m.what)
	case m.stalled:
		return check.Unmet("stopped delivering anything after %s", m.what).Showing(m.Exchange(0)).ToConfirm()
	}
	return check.Unmet("sent nothing more in %s after %s; want a retry", m.Silence(), m.what).Showing(m.Exchange(0)).ToConfirm()
}

// removal is a delivery whose endpoint was removed during its first attempt.
type removal struct {
	sender.Delivery
	at time.Time
}

func removeMidway(sc *sender.Scenario) removal {
	gate := scripted.NewGate()
	event := sc.Send(scripted.Hold(gate))
	event.Endpoint().Unsubscribe()
	removed := time.Now()
	gate.Release(scripted.Status(500))
	if !event.Repeats(len(event.Attempts())) {
		sc.NeedRetries()
	}
	return removal{event.Delivery(), removed}
}

func endWithTheEndpoint(r removal) check.Finding {
	for i, previous := range r.Attempts[:len(r.Attempts)-1] {
		if previous.Ended().After(r.at) {
			return check.Unmet("began attempt %d after the endpoint was removed", i+2).Showing(r.Exchange(i + 1)).ToConfirm()
		}
	}
	return check.Met("no attempt began after the removal")
}
