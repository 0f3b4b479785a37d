package sender

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

// deploy is how long an endpoint is down while it is being replaced.
const deploy = 30 * time.Second

// failures is what became of events that failed together, on every attempt.
type failures struct {
	deliveries []sender.Delivery
	gaps       backoff.Seen
	// disabled is set if attempts ended early because the endpoints were switched off.
	disabled bool
	// clogged is set if a later event for a healthy endpoint never came.
	clogged bool
	// blurred is set if the sender was so far behind that a gap which is too short would not show.
	blurred bool
}

func (s suite) schedule() {
	retry, stage := s.Policy().Retry, scene.SideBySide
	if s.Traits.Broadcasts {
		stage = scene.Last // its many endpoints would get every later event too
	}

	Describe("events that keep failing", func() {
		var blurred bool
		failed := record(s, stage, func(sc *sender.Scenario) failures {
			seen := s.failTogether(sc, blurred)
			blurred = seen.blurred
			return seen
		})

		It("are retried at the declared pace", failed.For(check.Check{
			ID: "sender/retry/backoff", Level: check.MustIf(retry.Gap(1) > 0, "the policy declares gaps"), Needs: s.retrying(), Source: rule("Deliverability"),
			Why: "Hurried retries hit an endpoint that is already struggling, and are spent before it recovers.",
			Fix: "Multiply the gap after each failure, and cap it before it can overflow.",
		}), func() { Expect(failed.Seen()).To(check.Matcher[failures](s.backOff)) })

		It("are not all retried at the same moment", failed.For(check.Check{
			ID: "sender/retry/jitter", Level: check.Must, Source: rule("Deliverability"),
			Needs: s.retrying(check.Need{What: "a policy that promises jitter", Met: retry != nil && retry.Jitter, Unlock: "sender.policy.retry.jitter"}, s.flood()),
			Why:   "Everything that failed in an outage comes back at once, and causes the next.", Fix: "Draw each gap at random, such as between half its step and all of it.",
		}), func() { Expect(failed.Seen()).To(check.Matcher[failures](s.spreadOut)) })

		It("get the declared number of attempts", failed.For(check.Check{
			ID: "sender/retry/attempt-limit", Level: check.Must, Needs: s.emitting(s.declaredAttempts()),
			Why: "With more, a dead endpoint is called for ever; with fewer, events are given up sooner than customers were told.",
			Fix: "Store the count of attempts with the delivery, and stop when it reaches the limit.",
		}), func() { Expect(failed.Seen()).To(check.Matcher[failures](s.stopAtTheLimit)) })

		It("do not keep later ones from being sent", failed.For(check.Check{
			ID: "sender/isolation/failed-events", Level: check.Must, Needs: s.emitting(),
			Why: "Once enough events have failed, they fill every batch and nothing new is delivered.",
			Fix: "Take spent deliveries out of the query that picks the due ones.",
		}), func() { Expect(failed.Seen()).To(check.Matcher[failures](leaveRoom)) })
	})

	Describe("an event whose endpoint is down for half a minute", func() {
		outage := record(s, scene.SideBySide, s.stayDown)

		It("arrives afterwards", outage.For(check.Check{
			ID: "sender/retry/horizon", Level: check.Should, Source: rule("Deliverability"),
			Needs: s.retrying(check.Need{What: "half a minute", Met: s.Settings.Slow, Unlock: "--slow"}),
			Why:   "An ordinary deploy at the endpoint outlasts every attempt.", Fix: "Spread the attempts over hours or days.",
		}), func() { Expect(outage.Seen()).To(matcher(outlastTheOutage)) })
	})
}

// failTogether gives each event an endpoint of its own, as a sender may order or disable one.
// For a sender that could not keep up, it goes gently, a few events at a time.
func (s suite) failTogether(sc *sender.Scenario, gently bool) failures {
	const few, rounds = 3, 4
	retry, count := s.Policy().Retry, few
	if retry != nil && s.flood().Met && (retry.Jitter || !s.Traits.Inline) {
		count = backoff.Events
	}
	size := count
	if gently {
		size = min(count, 2*few)
	}
	var seen failures
	var events []*sender.Event
	for len(events) < count || count > few && len(events) < rounds*count && backoff.WantsMore(retry, seen.gaps) {
		batch := sc.EmitToAll(sc.NewEndpoints(size), sender.ToEach(scripted.Status(500)))
		sc.Parallel(size, func(i int) {
			if batch[i].Await(1, 0) {
				batch[i].Exhaust()
				if len(events) == 0 {
					s.watchForMore(batch[i])
				}
			}
		})
		events = append(events, batch...)
		deliveries := slices.DeleteFunc(sender.Deliveries(events), func(d sender.Delivery) bool { return len(d.Attempts) == 0 })
		if len(deliveries) == 0 {
			events[0].Arrived()
		}
		seen = failures{deliveries: deliveries[:min(len(deliveries), size)], gaps: s.gapsOf(deliveries)}
	}
	for _, event := range events {
		event.Heal()
	}
	seen.blurred = !sc.Confirming && retry.Gap(1) > 0 && seen.lag() > s.Usual()+retry.Gap(max(1, seen.gaps.Depth()))/8
	if seen.clogged = sc.Stalled(); !seen.clogged && seen.attempts() <= min(s.Fitting(), retry.Total()-1) {
		if seen.attempts() == 1 {
			sc.NeedRetries()
		}
		seen.disabled = !events[0].Endpoint().Delivers()
	}
	if retry.Gap(1) == 0 && retry.Total() != 1 && !sc.Confirming {
		sc.Note("no retry schedule is declared; a failing event got %d attempts, with %s", seen.attempts(), seen.gaps)
	}
	return seen
}

// lag is how long the slower events waited in the sender for their first attempt. A retry waits as long.
func (f failures) lag() time.Duration {
	lags := []time.Duration{0}
	for _, d := range f.deliveries {
		if !d.Returned.IsZero() {
			lags = append(lags, d.Attempts[0].Arrived.Sub(d.Returned))
		}
	}
	slices.Sort(lags)
	return lags[len(lags)*3/4]
}

// watchForMore looks for attempts beyond the declared ones, or ahead of a gap that is too long to wait for.
func (s suite) watchForMore(event *sender.Event) {
	retry := s.Policy().Retry
	for n := max(retry.Total(), 1); n < retry.Total()+2 && s.Fitting() >= retry.Total()-1; n++ {
		if len(event.Attempts()) < n || !event.Repeats(n) {
			return
		}
	}
	event.Strays(s.Fitting() + 3)
}

// gapsOf leaves out the gaps that few events reached: those were the short ones, which would bias the verdict.
func (s suite) gapsOf(deliveries []sender.Delivery) backoff.Seen {
	depth := max(failures{deliveries: deliveries}.attempts()-1, 0)
	if total := s.Policy().Retry.Total(); total > 0 {
		depth = min(depth, total-1)
	}
	var seen backoff.Seen
	for _, d := range deliveries {
		gaps := backoff.Gaps(d.Attempts)
		seen = append(seen, gaps[:min(len(gaps), depth)])
	}
	return seen
}

// attempts is the number that the typical event got.
func (f failures) attempts() int {
	counts := []int{}
	for _, d := range f.deliveries {
		counts = append(counts, len(d.Attempts))
	}
	if len(counts) == 0 {
		return 0
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

func (s suite) backOff(f failures) check.Finding {
	verdict := backoff.PaceBehind(s.Policy().Retry, f.gaps, f.lag())
	if total := s.Policy().Retry.Total(); s.Fitting() < total-1 {
		verdict.Message += fmt.Sprintf("; %d of %d seen", f.attempts(), total)
	}
	finding := s.findingOf(verdict, f)
	finding.Doubtful = finding.Doubtful && s.Policy().Retry.Gap(1) > 0
	return finding
}

func (s suite) spreadOut(f failures) check.Finding {
	return s.findingOf(backoff.Jitter(s.Policy().Retry, f.gaps), f)
}

func (s suite) findingOf(verdict backoff.Verdict, f failures) check.Finding {
	finding := check.Paced(verdict).Plotting(f.gaps.Plot(s.Policy().Retry))
	if verdict.Outcome == backoff.Kept && f.blurred {
		return check.Inapplicable("the sender was too far behind for its gaps to show").ToConfirm()
	}
	if verdict.Outcome == backoff.Unknown && f.attempts() > 1 {
		return finding.ToConfirm() // alone, there is less noise to blur the gaps
	}
	return finding
}

func (s suite) stopAtTheLimit(f failures) check.Finding {
	retry, got := s.Policy().Retry, f.attempts()
	allowed := retry.Total()
	if allowed > 1 && backoff.StartsAtOnce(retry, f.gaps.Sooner(f.lag())) {
		allowed++
	}
	plot := f.gaps.Plot(retry)
	switch {
	case got > allowed:
		return check.Unmet("made at least %d attempts; the policy says %d", got, retry.Total()).Plotting(plot).ToConfirm()
	case f.clogged:
		return check.Inapplicable("the sender stopped delivering; see sender/isolation/failed-events")
	case f.disabled:
		return check.Met("disabled the endpoint after %d of %d attempts", got, retry.Total()).Plotting(plot)
	case got < retry.Total() && got <= s.Fitting():
		return check.Unmet("gave up after %d attempts; the policy says %d", got, retry.Total()).Plotting(plot).ToConfirm()
	case got < retry.Total():
		return check.Inapplicable("%d of %d seen; the rest do not fit in --max-wait", got, retry.Total()).Plotting(plot)
	}
	return check.Met("stopped after %d attempts", got).Plotting(plot)
}

func leaveRoom(f failures) check.Finding {
	if f.clogged {
		return check.Unmet("after %d events had failed, sent neither of two new ones to a healthy endpoint", len(f.deliveries))
	}
	return check.Met("a new event arrived after %d had failed", len(f.deliveries))
}

func (s suite) stayDown(sc *sender.Scenario) sender.Delivery {
	back := time.Now().Add(deploy)
	event := sc.NewEndpoint().Emit(func(call scripted.Call, _ int) scripted.Reply {
		if call.Arrived.Before(back) {
			return scripted.Status(503)
		}
		return scripted.OK()
	}).Arrived()
	if !sc.LearnPace() {
		sc.NeedRetries()
	}
	for n := 1; !event.Delivery().Delivered() && n != s.Policy().Retry.Total(); n++ {
		if sc.Longest(n) > sc.Settings.MaxWait {
			sc.Skip("the retry after attempt %d does not fit in --max-wait", n)
		}
		if !event.Await(n+1, sc.Longest(n)) {
			break
		}
	}
	event.Wait(sc.Quiet(), func(calls []scripted.Call) bool { return !calls[len(calls)-1].Pending() })
	return event.Delivery()
}

func outlastTheOutage(d sender.Delivery) check.Finding {
	span := backoff.Round(d.Attempts[len(d.Attempts)-1].Arrived.Sub(d.Attempts[0].Arrived))
	if !d.Delivered() {
		return check.Unmet("spent all %d attempts within %s", len(d.Attempts), span)
	}
	return check.Met("attempt %d succeeded, after %s", len(d.Attempts), span)
}
