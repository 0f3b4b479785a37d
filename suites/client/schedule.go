package client

import (
	"fmt"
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

// rounds is how often a measurement is repeated while it decides nothing.
const rounds = 4

// outage is what became of reads during an outage.
type outage struct {
	// longest is the read that made the most attempts.
	longest client.Outcome
	gaps    backoff.Seen
	// declines is set if the app then failed a read without calling.
	declines bool
}

func (s suite) schedule() {
	retry := s.Policy().Retry

	Describe("reads during an outage", func() {
		down := record(s, s.apart(scene.Alone), s.stayDown)

		It("are retried at the declared pace", down.For(check.Check{
			ID: "client/retry/backoff", Level: check.MustIf(retry.Gap(1) > 0, "the policy declares gaps"), Needs: s.retrying(client.Read),
			Why: "Hurried retries hit an API that is already struggling, and are spent before it recovers.",
			Fix: "Multiply the gap after each failure, up to a cap.",
		}), func() { Expect(down.Seen()).To(check.Matcher[outage](s.backOff)) })

		It("do not all wait equally long", down.For(check.Check{
			ID: "client/retry/jitter", Level: check.Must,
			Needs: s.retrying(client.Read, declared("a policy that promises jitter", "retry.jitter", retry != nil && retry.Jitter), s.flood()),
			Why:   "Every call that failed in an outage comes back at once, and causes the next.", Fix: "Draw each gap at random around its step.",
		}), func() { Expect(down.Seen()).To(check.Matcher[outage](s.spreadOut)) })

		It("get all their declared attempts", down.For(check.Check{
			ID: "client/retry/attempts-used", Level: check.Must,
			Needs: s.retrying(client.Read, declared("a declared number of attempts", "retry.attempts", retry.Total() > 0)),
			Why:   "The client gives up on outages that the policy says it rides out.", Fix: "Count the first attempt as one of the declared number.",
		}), func() { Expect(down.Seen()).To(check.Matcher[outage](s.useEveryAttempt)) })
	})
}

func (s suite) stayDown(sc *client.Scenario) outage {
	sc.AwaitCalm()
	var reads []client.Outcome
	var seen outage
	if retry := s.Policy().Retry; retry != nil && retry.Jitter && s.flood().Met {
		for range rounds {
			reads = append(reads, s.failTogether(sc)...)
			if seen.gaps = s.gapsOf(reads); !backoff.WantsMore(retry, seen.gaps) {
				break
			}
		}
	} else {
		reads = s.untilClear(sc, scripted.Always(scripted.Status(503)))
		seen.gaps = shortest(s.gapsOf(reads))
	}
	seen.longest = slices.MaxFunc(reads, func(a, b client.Outcome) int { return len(a.Attempts) - len(b.Attempts) })
	seen.declines = len(seen.longest.Attempts) < s.Policy().Retry.Total() && sc.Declines()
	return seen
}

// failTogether fails enough reads to judge jitter by. Those that share a limiter start far enough apart not to queue in it.
func (s suite) failTogether(sc *client.Scenario) []client.Outcome {
	var spacing time.Duration
	if rate := s.Policy().Rate; s.Shared() && rate.Count > 0 {
		spacing = min(rate.Per*time.Duration(s.Policy().Retry.Total())/time.Duration(rate.Count), s.Settings.MaxWait/backoff.Events)
	}
	reads, began := make([]client.Outcome, backoff.Events), time.Now()
	sc.Several(len(reads), func(i int) {
		sc.Sleep(time.Until(began.Add(spacing * time.Duration(i))))
		reads[i] = sc.Do(client.Read, scripted.Always(scripted.Status(503)))
	})
	return reads
}

// untilClear repeats a read whose gaps are off a declared schedule, since a busy machine or a full
// limiter can stretch a gap that is too short into one that passes. Long gaps are beyond such noise.
func (s suite) untilClear(sc *client.Scenario, script scripted.Script) []client.Outcome {
	const long = 2 * time.Second
	retry := s.Policy().Retry
	var reads []client.Outcome
	for blurred := true; blurred && len(reads) < rounds; {
		reads, blurred = append(reads, sc.Do(client.Read, script)), false
		for i, gap := range shortest(s.gapsOf(reads))[0] {
			step := retry.Gap(i + 1)
			blurred = blurred || step > 0 && !retry.Jitter && (gap-step).Abs() > step/10+10*time.Millisecond
		}
		blurred = blurred && backoff.Longest(retry, len(reads[0].Attempts)-1) < long && !sc.Declines()
	}
	return reads
}

// gapsOf leaves out the gaps beyond the declared attempts, which another check judges.
func (s suite) gapsOf(reads []client.Outcome) backoff.Seen {
	var seen backoff.Seen
	for _, read := range reads {
		attempts := read.Attempts
		if total := s.Policy().Retry.Total(); total > 0 {
			attempts = attempts[:min(len(attempts), total)]
		}
		seen = append(seen, backoff.Gaps(attempts))
	}
	return seen
}

// shortest is one list of the shortest gap at each place. Without jitter, those had the least noise.
func shortest(seen backoff.Seen) backoff.Seen {
	var least []time.Duration
	for _, gaps := range seen {
		for i, gap := range gaps {
			if i == len(least) {
				least = append(least, gap)
			}
			least[i] = min(least[i], gap)
		}
	}
	return backoff.Seen{least}
}

func (s suite) backOff(o outage) check.Finding {
	retry := s.Policy().Retry
	verdict := backoff.Pace(retry, o.gaps)
	if o.longest.Cut && retry.Total() > 0 {
		verdict.Message += fmt.Sprintf("; %d of %d seen", len(o.longest.Attempts), retry.Total())
	}
	return check.Paced(verdict).Plotting(o.gaps.Plot(retry))
}

func (s suite) spreadOut(o outage) check.Finding {
	verdict := backoff.Jitter(s.Policy().Retry, o.gaps)
	finding := check.Paced(verdict).Plotting(o.gaps.Plot(s.Policy().Retry))
	// Alone, there is less noise to blur the gaps.
	finding.Doubtful = verdict.Outcome != backoff.Kept
	return finding
}

func (s suite) useEveryAttempt(o outage) check.Finding {
	policy, read := s.Policy(), o.longest
	got, total := len(read.Attempts), policy.Retry.Total()
	spent := read.Last().Arrived.Sub(read.Attempts[0].Arrived) + backoff.Longest(policy.Retry, got)
	switch {
	case got >= total:
		return check.Met("made all %d attempts", total)
	case read.Cut:
		return check.Inapplicable("%d of %d seen; the rest do not fit in --max-wait", got, total)
	case got == 1:
		return check.Inapplicable("there was no retry; see client/retry/transient")
	case o.declines:
		return check.Met("stopped calling the API altogether after %d of %d attempts", got, total)
	case policy.Timeout > 0 && spent >= policy.Timeout.Std()*9/10:
		return check.Met("made the %d of %d attempts that fit in its timeout", got, total)
	default:
		return check.Unmet("gave up after %d attempts; the policy says %d", got, total).Plotting(o.gaps.Plot(policy.Retry)).ToConfirm()
	}
}
