package sender

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/suites/judge"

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
	// floors is set if the gaps were skipped.
	gaps, floors backoff.Seen
	// disabled is set if attempts ended early because the endpoints were switched off.
	disabled bool
	// clogged is set if a later event for a healthy endpoint never came.
	clogged bool
	// heldUp is set if it came only once the failing events were let through.
	heldUp bool
	// blurred is set if the sender was so far behind that a gap which is too short would not show.
	blurred bool
}

func (s suite) schedule() {
	retry, stage := s.Policy().Retry, s.timed()
	if s.Traits.Broadcasts {
		stage = scene.Last // its many endpoints would get every later event too
	}

	s.checks.Describe("events that keep failing", func() {
		var seen failures
		failed := record(s, stage, func(sc *sender.Scenario) failures {
			// A sender that is still clogged cannot play the scenario again, which confirms the finding.
			if !seen.clogged || sc.Delivers() {
				seen = s.failTogether(sc, seen.blurred)
			}
			return seen
		})

		failed.It("are retried at the declared pace", check.Check{
			ID: "sender/retry/backoff", Level: check.MustIf(retry.Gap(1) > 0, "the policy declares gaps"), Needs: s.retrying(), Source: rule("Deliverability"),
			Why: "Hurried retries hit an endpoint that is already struggling, and are spent before it recovers.",
			Fix: "Multiply the gap after each failure, and cap it before it can overflow.",
		}, check.On(s.retriesOf, judge.BackOff()))

		failed.It("are not all retried at the same moment", check.Check{
			ID: "sender/retry/jitter", Level: check.Must, Source: rule("Deliverability"),
			Needs: s.retrying(check.Need{What: "a policy that promises jitter", Met: retry != nil && retry.Jitter, Unlock: "sender.policy.retry.jitter"}, s.flood()),
			Why:   "Everything that failed in an outage comes back at once, and causes the next.", Fix: "Draw each gap at random, such as between half its step and all of it.",
		}, check.On(s.retriesOf, judge.SpreadOut()))

		failed.It("get the declared number of attempts", check.Check{
			ID: "sender/retry/attempt-limit", Level: check.MustIf(retry.Total() > 0, "the policy declares a number of attempts"), Needs: s.emitting(s.single()),
			Why: "With more, a dead endpoint is called for ever; with fewer, events are given up sooner than customers were told.",
			Fix: "Store the count of attempts with the delivery, and stop when it reaches the limit.",
		}, s.keepTheCount)

		failed.It("do not keep later ones from being sent", check.Check{
			ID: "sender/isolation/failed-events", Level: check.Must, Needs: s.emitting(),
			Why: "Once enough events have failed, they fill every batch and nothing new is delivered.",
			Fix: "Take spent deliveries out of the query that picks the due ones.",
		}, s.leaveRoom)
	})

	s.checks.Describe("an event whose endpoint is down for half a minute", func() {
		outage := record(s, scene.SideBySide, s.stayDown)

		outage.It("arrives afterwards", check.Check{
			ID: "sender/retry/horizon", Level: check.Should, Source: rule("Deliverability"),
			Needs: s.retrying(check.Need{What: "half a minute", Met: s.Slow || s.Schedule().Advanced, Unlock: "--slow"}),
			Why:   "An ordinary deploy at the endpoint outlasts every attempt.", Fix: "Spread the attempts over hours or days.",
		}, outlastTheOutage)
	})
}

// failTogether gives each event an endpoint of its own, as a sender may order or disable one.
func (s suite) failTogether(sc *sender.Scenario, gently bool) (seen failures) {
	const few = 3
	retry, count := s.Policy().Retry, few
	switch {
	case s.Traits.Serial && (s.Schedule().Advanced || retry == nil || !retry.Jitter):
		count = 1 // the others might wait for it
	case retry != nil && s.flood().Met && (retry.Jitter || !s.Traits.Inline):
		count = backoff.Events
	}
	var events []*sender.Event
	if s.Schedule().Advanced && sc.LearnPace() {
		events, seen = stepThrough(sc, count)
	} else {
		events, seen = s.waitThrough(sc, count, gently)
	}
	seen.clogged, seen.heldUp = s.tryBehind(sc, events)
	if !seen.clogged && !seen.heldUp && seen.attempts() <= min(s.Schedule().GapsThatFit(), retry.Total()-1) {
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

func failEach(sc *sender.Scenario, count int) []*sender.Event {
	return sc.EmitToAll(sc.NewEndpoints(count), sender.ToEach(scripted.Status(500)))
}

// stepThrough skips the gaps with the advance control.
func stepThrough(sc *sender.Scenario, count int) ([]*sender.Event, failures) {
	events := failEach(sc, count)
	sc.Parallel(count, func(i int) { events[i].Arrived() })
	brackets := sc.StepRetries(events)
	return events, failures{deliveries: sender.Deliveries(events), gaps: brackets.Ceilings, floors: brackets.Floors}
}

// waitThrough waits the gaps out. For a sender that could not keep up, it goes gently, a few events at a time.
func (s suite) waitThrough(sc *sender.Scenario, count int, gently bool) (events []*sender.Event, seen failures) {
	const rounds, gentle = 4, 6
	retry, size := s.Policy().Retry, count
	if gently {
		size = min(count, gentle)
	}
	wantsMore := func() bool {
		return count == backoff.Events && len(events) < rounds*count && !seen.blurred && backoff.WantsMore(retry, seen.gaps)
	}
	for len(events) < count || wantsMore() {
		batch := failEach(sc, size)
		sc.Parallel(size, func(i int) {
			if batch[i].Await(1, 0) {
				batch[i].Exhaust()
			}
		})
		if len(events) == 0 { // together, so that one later event shows for all of them how far the sender has got
			sc.Parallel(size, func(i int) { s.watchForMore(batch[i]) })
		}
		events = append(events, batch...)
		deliveries := slices.DeleteFunc(sender.Deliveries(events), func(d sender.Delivery) bool { return len(d.Attempts) == 0 })
		if len(deliveries) == 0 {
			events[0].Arrived()
		}
		seen = failures{deliveries: deliveries[:min(len(deliveries), size)], gaps: s.gapsOf(deliveries)}
		seen.blurred = !sc.Confirming && retry.Gap(1) > 0 && seen.lag() > s.Usual()+retry.Gap(max(1, seen.gaps.Depth()))/8
	}
	return events, seen
}

// tryBehind sends a new event while the others still fail, and then lets them through.
func (s suite) tryBehind(sc *sender.Scenario, failing []*sender.Event) (clogged, heldUp bool) {
	later := sc.NewEndpoint().Begin(nil, "")
	came := later.Accepted() == nil && (s.Traits.Serial && later.AwaitAlone() || !s.Traits.Serial && later.Await(1, 0))
	stillFailing := slices.ContainsFunc(sender.Deliveries(failing), func(d sender.Delivery) bool {
		return len(d.Attempts) != s.Policy().Retry.Total()
	})
	for _, event := range failing {
		event.Heal()
	}
	switch {
	case came:
		return false, false
	case s.Traits.Fixed && stillFailing && (!s.Schedule().Fits() || later.Await(1, 0)):
		return false, true
	default:
		return !sc.Delivers(), false
	}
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
	for n := max(retry.Total(), 1); n < retry.Total()+2 && s.Schedule().Fits(); n++ {
		if len(event.Attempts()) < n || !event.Overruns(n) {
			return
		}
	}
	event.Wait(s.Quiet(), scripted.AtLeast(s.Schedule().GapsThatFit()+3))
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

func (s suite) retriesOf(f failures) judge.Retries {
	retries := judge.Retries{
		Policy: s.Policy().Retry, Work: "an event that got 500", Attempts: f.attempts(), Gaps: f.gaps, Floors: f.floors,
		Cut: s.Schedule().CutAfter(f.attempts()), Lag: f.lag(), Blurred: f.blurred,
	}
	if f.disabled {
		retries.Excuse = "disabled the endpoint"
	}
	return retries
}

func (s suite) keepTheCount(f failures) check.Finding {
	if f.clogged && f.attempts() <= s.Policy().Retry.Total() {
		return check.Inapplicable("the sender stopped delivering; see sender/isolation/failed-events")
	}
	return judge.KeepTheCount()(s.retriesOf(f))
}

func (s suite) leaveRoom(f failures) check.Finding {
	attempts, total := f.attempts(), s.Policy().Retry.Total()
	switch {
	case f.clogged:
		return check.Unmet("after %d events had failed, sent neither of two new ones to a healthy endpoint", len(f.deliveries))
	case !f.heldUp:
		return check.Met("a new event arrived after %d had failed", len(f.deliveries))
	case total > 0 && attempts <= total:
		return check.Lacking(check.UnlockTime, "later events wait for one that fails, and its attempts were not seen to end")
	case total == 0 && attempts < backoff.MostAttempts:
		return check.Lacking("policy.retry.attempts", "later events wait for one that fails, and its attempts were not seen to end")
	default:
		return check.Unmet("one event that kept failing got %d attempts with no end, and a later one was sent only once it had been accepted", attempts).
			FixedBy("Give an event up after a number of attempts, keep it as a dead letter, and go on to the next.")
	}
}

func (s suite) stayDown(sc *sender.Scenario) sender.Delivery {
	down := time.Now()
	event := sc.NewEndpoint().Emit(func(scripted.Call, int) scripted.Reply {
		if sc.Age(down) < deploy {
			return scripted.Status(503)
		}
		return scripted.OK()
	}).Arrived()
	sc.NeedPace()
	for n := 1; !event.Delivery().Delivered() && n != s.Policy().Retry.Total(); n++ {
		if !sc.Schedule().Affords(sc.Longest(n)) {
			sc.Lack(check.UnlockTime, "the retry after attempt %d does not fit in --max-wait", n)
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
	return check.Met("attempt %d succeeded", len(d.Attempts))
}
