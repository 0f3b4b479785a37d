package receiver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	// oversize is beyond what any provider sends, and far beyond what sockets buffer.
	oversize  = 48 << 20
	floodSize = 60
)

func limits(c *checks) {
	c.suite.Describe("the target, after all of these requests,", func() {
		outage := check.Record(c.suite, scene.Last, c.Outages)

		outage.It("has never stopped working", check.Check{
			ID: "receiver/transport/stays-up", Level: check.Must, Needs: check.Needs(c.has.key), Cumulative: true,
			Why: "One bad request ends the process or its worker, and genuine events fail until someone restarts it.",
			Fix: "Catch every error of the handler and the worker, in asynchronous code too.",
		}, NeverHaveHappened())
	})

	c.suite.Describe("a forgery of 48 MiB", func() {
		huge := record(c, scene.Alone, func(s *receiver.Scenario) []receiver.Delivery {
			deliveries := make([]receiver.Delivery, 2)
			patience := time.Second
			if s.Nearby() {
				patience = wire.DefaultTimeout
			} else if s.Client().Loopback() {
				patience *= 3 // more likely a busy machine than a tunnel
			}
			s.Parallel(2, func(i int) {
				forgery := s.WrongKey()
				forgery.Options = wire.SendOptions{Chunked: i == 1, Padding: min(max(oversize, 2*int64(c.Policy.Declared.MaxBody)), 2*mostSent), Timeout: patience}
				forgery.What = fmt.Sprintf("a %sforgery of %d MiB", []string{"", "chunked "}[i], forgery.Options.Padding>>20)
				deliveries[i] = s.Patiently(func() receiver.Delivery { return s.Attempt(s.NewEvent(), forgery) })
			})
			return deliveries
		})

		huge.It("is cut short", check.Check{
			ID: "receiver/transport/body-limit", Level: check.Should, Needs: check.Needs(c.has.floods),
			Why: "Anyone can fill the process's memory, without knowing the secret.",
			Fix: "Count the bytes as you read them, whatever Content-Length says, and answer 413 at a limit.",
		}, c.onPlatform(BeCutShort()))
	})

	c.suite.Describe("a request that stops halfway", func() {
		stalled := record(c, scene.Last, func(s *receiver.Scenario) receiver.Delivery {
			return s.Attempt(s.NewEvent(), receiver.Variant{What: "half a request", Options: wire.SendOptions{
				Pause: func(ctx context.Context) { <-ctx.Done() }, Timeout: s.MaxWait + s.MaxWait/10,
			}})
		})

		stalled.It("is given up", check.Check{
			ID: "receiver/transport/read-deadline", Level: check.Should, Needs: check.Needs(c.has.slow),
			Why: "Anyone can hold connections open until none is left for the provider.",
			Fix: "Set a deadline for reading the whole request, in the server or in a proxy before it.",
		}, BeGivenUp())
	})

	c.suite.Describe("a burst of valid events", func() {
		burst := record(c, scene.Alone, func(s *receiver.Scenario) []receiver.Delivery {
			size := s.FloodSize(floodSize)
			deliveries, events := make([]receiver.Delivery, size), make([]*receiver.Event, size)
			s.Parallel(size, func(i int) { events[i] = s.NewEvent() })
			s.Parallel(size, func(i int) { deliveries[i] = s.Attempt(events[i], receiver.Variant{Unpaced: true}) })
			return lessChanceFailures(s, deliveries)
		})

		burst.It("is not throttled", check.Check{
			ID: "receiver/transport/burst", Level: check.Should, Needs: check.Needs(c.has.key, c.has.floods),
			Why: "Providers send in bursts. What is refused comes late or, if the provider does not retry, never.",
			Fix: "Exempt verified events from general rate limits, and let a write wait for the database.",
		}, AllBeTaken(c.Provider.Delivery.Retries))
	})

	c.suite.Describe("a valid event after a run of forgeries", func() {
		crowded := record(c, scene.Last, func(s *receiver.Scenario) receiver.Delivery {
			if s.Limited() {
				s.Acknowledged(s.NewEvent()) // by which the limit has recovered from earlier floods
			}
			event := s.NewEvent()
			forgery, valid := s.WrongKey(), receiver.Variant{What: fmt.Sprintf("a valid event after %d forgeries", floodSize)}
			forgery.Unpaced, valid.Unpaced = true, true
			s.Parallel(floodSize, func(int) { s.Attempt(s.Track(s.Samples[0].New()), forgery) })
			if first := s.Attempt(event, valid); !first.Failed() && first.Status != 0 {
				return first
			}
			return s.Deliver(event, valid)
		})

		crowded.It("is not throttled", check.Check{
			ID: "receiver/transport/forgeries-spend-limit", Level: check.Should, Needs: check.Needs(c.has.key, c.has.floods),
			Why: "Unless the limit is per source address, a stranger can lock the provider out.",
			Fix: "Count a request against the provider's quota only after verifying it.",
		}, NotBeThrottled())
	})
}

// lessChanceFailures leaves out the few 5xx of a target that gives those at any rate.
func lessChanceFailures(s *receiver.Scenario, burst []receiver.Delivery) []receiver.Delivery {
	others := slices.DeleteFunc(slices.Clone(burst), receiver.Delivery.Failed)
	if s.Noisy() && 4*len(others) >= 3*len(burst) {
		return others
	}
	return burst
}

// NeverHaveHappened holds if the run saw no outage. It blames only a dead process or port, or a request that was confirmed alone.
func NeverHaveHappened() check.Matcher[[]*receiver.Outage] {
	return func(outages []*receiver.Outage) check.Finding {
		if len(outages) == 0 {
			return check.Met("took a valid event at the end, and whenever it was in doubt")
		}
		return check.Each(notHappened)(outages)
	}
}

func notHappened(outage *receiver.Outage) check.Finding {
	var finding check.Finding
	switch shown := outage.Dead || outage.Culprit != nil; {
	case outage.Delivery.Status == http.StatusTooManyRequests:
		finding = check.Tolerated("throttled valid events for longer than the run waits: %s", outage).FixedBy("Raise the rate limit for verified events.")
	case shown && outage.Excusable():
		finding = check.Tolerated("stopped working: %s; only a holder of the secret can send that, and the provider never does", outage).FixedBy(fixValidate)
	case shown:
		finding = check.Unmet("stopped working: %s", outage)
	default:
		finding = check.Undecided("valid events stopped working, though its port stayed open: %s", outage).
			FixedBy("Look in the target's log for a worker that is stuck or far behind. If it is only slow, declare policy.effect_within.")
	}
	if outage.Lasting {
		finding = finding.Because("the target stopped working, and did not come back")
	}
	switch {
	case outage.Culprit != nil:
		return finding.Showing(outage.Culprit.Exchange())
	case len(outage.Suspects) > 0:
		return finding.Showing(outage.Suspects[0].Exchange())
	default:
		return finding.Showing(outage.Delivery.Exchange())
	}
}

// BeCutShort holds if the target stopped reading, or said that the body was too large.
func BeCutShort() check.Matcher[[]receiver.Delivery] {
	return check.Each(func(huge receiver.Delivery) check.Finding {
		switch {
		case huge.Busy():
			return check.Inapplicable("%s to %s, which says nothing of its size", huge.Answer, huge.What)
		case huge.SentWhole && huge.Status != http.StatusRequestEntityTooLarge:
			return check.Unmet("read all of %s and then %s; want 413, or an early answer", huge.What, huge.Answer).Showing(huge.Exchange())
		case huge.TimedOut(), !huge.Connected:
			return check.Inapplicable("the link is too slow to send %s", huge.What)
		default:
			return check.Met("%s to %s", huge.Answer, huge.What)
		}
	})
}

// BeGivenUp holds if the target ended the exchange before the harness did.
func BeGivenUp() check.Matcher[receiver.Delivery] {
	return func(stalled receiver.Delivery) check.Finding {
		if stalled.Busy() && stalled.Elapsed < time.Second || !stalled.Connected {
			return undecided(stalled)
		}
		if stalled.TimedOut() {
			return check.Unmet("was still waiting for the rest of a request after %s", brief(stalled.Elapsed.Round(time.Second)))
		}
		return check.Met("gave up on %s after %s", stalled.What, brief(stalled.Elapsed))
	}
}

// AllBeTaken holds if every event got a 2xx or, from a provider that retries, a time to come back.
func AllBeTaken(providerRetries bool) check.Matcher[[]receiver.Delivery] {
	return func(burst []receiver.Delivery) check.Finding {
		refused := slices.DeleteFunc(slices.Clone(burst), func(delivery receiver.Delivery) bool {
			_, told := delivery.RetryAfter()
			return delivery.Accepted() || told && delivery.Busy() && providerRetries
		})
		if len(refused) == 0 {
			return check.Met("took %d events at once, or said when to come back", len(burst))
		}
		return check.Unmet("%s to %d of %d valid events sent at once; want 2xx", refused[0].Answer, len(refused), len(burst)).Showing(refused[0].Exchange())
	}
}

// NotBeThrottled holds if the event got a 2xx at its first attempt.
func NotBeThrottled() check.Matcher[receiver.Delivery] {
	return func(event receiver.Delivery) check.Finding {
		if event.Accepted() {
			return check.Met("%s to %s", event.Answer, event.What)
		}
		return check.Unmet("%s to %s; want 2xx", event.Answer, event.What).Showing(event.Exchange())
	}
}
