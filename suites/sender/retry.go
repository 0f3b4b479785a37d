package sender

import (
	"net/http"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	fixTransport  = "Catch every error of the HTTP client, count it as a failed attempt, and retry."
	fixRetryAfter = "On 429 and 503, wait at least as long as Retry-After says, in seconds or as a date, up to a cap of your own."
)

func (s suite) retry() {
	Describe("an event that is answered 503 once", func() {
		failed := record(s, scene.SideBySide, func(sc *sender.Scenario) sender.Delivery {
			event := sc.Send(scripted.Status(503), scripted.OK())
			if sc.LearnPace() {
				event.Await(2, sc.Longest(1))
			}
			return event.Delivery()
		})

		It("is sent again", failed.For(check.Check{
			ID: "sender/retry/transient", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Deliverability"),
			Why: "One bad moment at the endpoint loses the event.", Fix: "Store each delivery, and retry it with growing gaps until it succeeds.",
		}), func() { Expect(failed.Seen()).To(matcher(s.beRetriedAtAll)) })
	})

	Describe("an event that is answered 429 once", func() {
		throttled := record(s, scene.SideBySide, each(failOnce, scripted.Status(429)))

		It("is sent again", throttled.For(check.Check{
			ID: "sender/retry/throttled", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "An endpoint that asks for a pause loses the event.", Fix: "Retry a 429, even if other 4xx answers are final.",
		}), func() { Expect(throttled.Seen()).To(check.Each(beRetried)) })
	})

	s.retryAfter()
	s.transport()

	Describe("an endpoint that was removed", func() {
		removed := record(s, s.occupying(), removeMidway)

		It("gets no more retries", removed.For(check.Check{
			ID: "sender/retry/removed-endpoint", Level: check.Should,
			Needs: s.retrying(s.severalEndpoints(), controlNeed("subscribe", s.Config.Controls.Subscribe != nil), controlNeed("unsubscribe", s.Config.Controls.Unsubscribe != nil)),
			Why:   "Data keeps going to an address that its owner has withdrawn, and may no longer control.",
			Fix:   "Look the endpoint up again before each attempt.",
		}), func() { Expect(removed.Seen()).To(check.Matcher[removal](endWithTheEndpoint)) })
	})
}

func (s suite) beRetriedAtAll(d sender.Delivery) check.Finding {
	finding := beRetried(d)
	finding.Doubtful = finding.Doubtful && s.Policy().Retry.Gap(1) > 0 // otherwise it took all of --max-wait
	return finding
}

// throttle is a delivery whose first attempt was asked to wait.
type throttle struct {
	sender.Delivery
	asked time.Duration
	// leeway is what reading the header may cost: a date has whole seconds.
	leeway time.Duration
}

func (s suite) retryAfter() {
	Describe("Retry-After", func() {
		seconds := record(s, scene.SideBySide, each(askToWait(false), scripted.Status(429)))

		It("in seconds is obeyed on a 429", seconds.For(check.Check{
			ID: "sender/retry/retry-after", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "The attempts are spent while the endpoint is still throttling, and the event is lost.", Fix: fixRetryAfter,
		}), func() { Expect(seconds.Seen()).To(check.Each(s.waitAsAsked)) })

		unavailable := record(s, scene.SideBySide, each(askToWait(false), scripted.Status(503)))

		It("is obeyed on a 503", unavailable.For(check.Check{
			ID: "sender/retry/retry-after-503", Level: check.Should, Needs: s.retrying(), Source: "RFC 9110, 10.2.3 Retry-After",
			Why: "The attempts are spent during maintenance that the endpoint announced.", Fix: fixRetryAfter,
		}), func() { Expect(unavailable.Seen()).To(check.Each(s.waitAsAsked)) })

		dated := record(s, scene.SideBySide, each(askToWait(true), scripted.Status(429)))

		It("as a date is obeyed", dated.For(check.Check{
			ID: "sender/retry/retry-after-date", Level: check.Should, Needs: s.retrying(), Source: "RFC 9110, 10.2.3 Retry-After",
			Why: "A date that is read as a number becomes no wait at all, or an error.", Fix: fixRetryAfter,
		}), func() { Expect(dated.Seen()).To(check.Each(s.waitAsAsked)) })
	})
}

// askToWait asks for a wait that is well above the sender's own first gap, and below any sensible cap.
func askToWait(asDate bool) func(*sender.Scenario, scripted.Reply) throttle {
	return func(sc *sender.Scenario, reply scripted.Reply) throttle {
		if !sc.LearnPace() {
			sc.NeedRetries()
		}
		seen := throttle{asked: max(2*time.Second, (2*sc.Longest(1) + time.Second - 1).Truncate(time.Second))}
		if seen.asked > sc.Settings.MaxWait {
			sc.Skip("a wait well above the first gap, %s, does not fit in --max-wait", seen.asked)
		}
		if seen.leeway = seen.asked / 8; asDate {
			seen.leeway += time.Second
		}
		event := sc.NewEndpoint().Emit(func(_ scripted.Call, nth int) scripted.Reply {
			switch {
			case nth > 1:
				return scripted.OK()
			case asDate:
				return reply.WithHeader("Retry-After", time.Now().Add(seen.asked+time.Second).UTC().Format(http.TimeFormat))
			default:
				return reply.WithHeader("Retry-After", strconv.Itoa(int(seen.asked.Seconds())))
			}
		}).Arrived()
		if !event.Await(2, seen.asked*3/2+seen.leeway) {
			sc.NeedRetries()
		}
		seen.Delivery = event.Delivery()
		return seen
	}
}

func (s suite) waitAsAsked(t throttle) check.Finding {
	if len(t.Attempts) < 2 {
		return beRetried(t.Delivery)
	}
	gap, reply := backoff.Gaps(t.Attempts)[0], t.Attempts[0].Reply
	var limit time.Duration
	if retry := s.Policy().Retry; retry != nil {
		limit = retry.Max.Std()
	}
	switch {
	case gap >= t.asked-t.leeway:
		return check.Met("waited %s after %s", backoff.Round(gap), reply)
	case limit > s.Longest(1)+s.Quiet() && gap >= limit*9/10:
		return check.Tolerated("waited only its longest gap, %s, after %s", limit, reply).Showing(t.Exchange(0))
	case gap >= time.Second*9/10 && gap > 3*s.Longest(1)/2+s.Usual():
		return check.Tolerated("waited %s after %s, as if it capped the wait there", backoff.Round(gap), reply).Showing(t.Exchange(0)).ToConfirm()
	}
	return check.Unmet("retried %s after %s; want a wait of %s", backoff.Round(gap), reply, t.asked).Showing(t.Exchange(0)).ToConfirm()
}

// mishap is a delivery that met a broken connection.
type mishap struct {
	sender.Delivery
	what string
	// stalled is set if the sender delivered nothing at all afterwards.
	stalled bool
}

func (s suite) transport() {
	Describe("an event", func() {
		broken := record(s, scene.SideBySide, breakConnections)

		It("whose connection is reset or closed is sent again", broken.For(check.Check{
			ID: "sender/retry/broken-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "An event that met a restarting endpoint is lost, or takes the sender down.", Fix: fixTransport,
		}), func() { Expect(broken.Seen()).To(check.Matcher[mishap](getThrough)) })

		refused := record(s, s.exclusive(), refuseAtFirst)

		It("whose connection is refused is sent again", refused.For(check.Check{
			ID: "sender/retry/refused-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(s.morePorts()), Source: rule("Delivery success and failure"),
			Why: "An event that met a stopped endpoint is lost, or takes the sender down.", Fix: fixTransport,
		}), func() { Expect(refused.Seen()).To(check.Matcher[mishap](getThrough)) })

		idle := record(s, scene.SideBySide, closeIdleConnection)

		It("that meets a closed kept-alive connection arrives", idle.For(check.Check{
			ID: "sender/retry/idle-connection", Level: s.ifRetriesDeclared(), Needs: s.retrying(),
			Why: "Servers close idle connections without notice, so the first event after each quiet spell is lost.", Fix: fixTransport,
		}), func() { Expect(idle.Seen()).To(check.Matcher[mishap](getThrough)) })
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
	if !sc.LearnPace() {
		sc.NeedRetries()
	}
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
	seen := afterMishap(sc, event, "a refused connection", event.AwaitSuccess(sc.Longest(1)+sc.Longest(min(2, sc.Fitting()))))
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
		return check.Unmet("stopped delivering anything after %s", m.what).Showing(m.Exchange(0))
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
	event.Repeats(len(event.Attempts()))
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
