package client

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

// mostReads bounds a fan-out.
const mostReads = 3000

// crowd is how many reads of a fan-out waited for an answer at once.
type crowd struct{ asked, peak int }

func (s suite) limits() {
	policy := s.Policy()

	Describe("a fan-out", func() {
		held := record(s, s.apart(scene.Alone), s.holdAnswers)

		It("keeps to the connection cap", held.For(check.Check{
			ID: "client/limits/connections", Level: check.Must,
			Needs: s.doing(client.FanOut, declared("a declared connection cap", "max_connections", policy.MaxConnections > 0), s.flood(),
				check.Need{What: "a cap that a bounded fan-out can reach", Met: 2*policy.MaxConnections <= mostReads}),
			Why: "Platforms cap a request's connections, six on Cloudflare Workers; the rest stall or fail.",
			Fix: "Pass the calls through a semaphore or a pool of that size.",
		}), func() { Expect(held.Seen()).To(check.Matcher[crowd](s.keepToTheCap)) })

		rushed := record(s, s.apart(scene.Alone), func(sc *client.Scenario) client.Outcome {
			return sc.Begin(client.FanOut, s.rush(), nil).Finish()
		})
		rated := s.doing(client.FanOut, declared("a declared rate", "rate", policy.Rate.Count > 0), s.flood(),
			check.Need{What: "a rate that a bounded fan-out can exceed", Met: s.rush() <= mostReads},
			check.Need{What: "three of the rate's periods within --max-wait", Met: 3*policy.Rate.Per <= s.Settings.MaxWait, Unlock: "--max-wait"})

		It("keeps to the rate limit", rushed.For(check.Check{
			ID: "client/limits/rate", Level: check.Must, Needs: rated,
			Why: "The partner answers the excess with 429, and may suspend the account.",
			Fix: "Take a token from one shared limiter before every attempt.",
		}), func() { Expect(rushed.Seen()).To(matcher(s.keepToTheRate)) })

		It("queues the reads that exceed the rate", rushed.For(check.Check{
			ID: "client/limits/queued", Level: check.Should, Needs: rated,
			Why: "A limiter that refuses calls keeps to the rate by losing work.", Fix: "Wait for the limiter's next token.",
		}), func() { Expect(rushed.Seen()).To(matcher(s.makeEveryRead)) })
	})
}

// holdAnswers answers no read until the client has had time to exceed its cap, but before it would time out.
func (s suite) holdAnswers(sc *client.Scenario) crowd {
	policy := s.Policy()
	seen, hold := crowd{asked: 2 * policy.MaxConnections}, 600*time.Millisecond
	if rate := policy.Rate; rate.Count > 0 {
		hold = max(hold, 2*rate.Per*time.Duration(policy.MaxConnections+1)/time.Duration(rate.Count))
	}
	hold = min(hold, policy.Timeout.Or(5*time.Second)*3/4, s.Settings.MaxWait)

	sc.AwaitCalm()
	gate := scripted.NewGate()
	op := sc.Begin(client.FanOut, seen.asked, scripted.Always(scripted.Hold(gate)))
	op.Watch(hold, func(o client.Outcome) bool {
		seen.peak = max(seen.peak, len(slices.DeleteFunc(o.Attempts, func(call scripted.Call) bool { return !call.Pending() })))
		return seen.peak == seen.asked
	})
	gate.Release(op.OK())
	op.Finish()
	return seen
}

func (s suite) keepToTheCap(c crowd) check.Finding {
	if limit := s.Policy().MaxConnections; c.peak > limit {
		return check.Unmet("had %d of %d reads open at once; the policy says %d", c.peak, c.asked, limit).ToConfirm()
	}
	return check.Met("had at most %d of %d reads open at once", c.peak, c.asked)
}

// rush is enough reads to use up a burst of one period's allowance, and to show the rate after it.
func (s suite) rush() int {
	allowance := s.Policy().Rate.Count
	return 2*allowance + max(2, allowance/5)
}

// keepToTheRate lets the first period's allowance go at once, as a token bucket or a fixed window does.
// From then on, each further allowance has to take a period.
func (s suite) keepToTheRate(o client.Outcome) check.Finding {
	rate, reads := s.Policy().Rate, o.Attempts
	var spans []time.Duration
	for i := rate.Count; i+rate.Count < len(reads); i++ {
		spans = append(spans, reads[i+rate.Count].Arrived.Sub(reads[i].Arrived))
	}
	if len(spans) == 0 {
		return check.Undecided("made %d of %d reads, too few to show a rate", len(reads), s.rush()).ToConfirm()
	}
	slices.Sort(spans)
	span := spans[len(spans)/2]
	if span < rate.Per*4/5 {
		return check.Unmet("after its first %d reads, made %d more in %s; the policy says %s", rate.Count, rate.Count, backoff.Round(span), rate).ToConfirm()
	}
	return check.Met("after its first %d reads, took %s for %d more", rate.Count, backoff.Round(span), rate.Count)
}

func (s suite) makeEveryRead(o client.Outcome) check.Finding {
	if len(o.Attempts) < s.rush() {
		return check.Unmet("made %d reads; HOOKGAUGE_COUNT was %d", len(o.Attempts), s.rush()).ToConfirm()
	}
	return check.Met("made all %d reads", s.rush())
}
