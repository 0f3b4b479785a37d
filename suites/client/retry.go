package client

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	whyLimit  = "Layers of retries multiply, and turn a partner's outage into a flood."
	fixLimit  = "Retry in one layer only, switch off the retries of the layers below it, and count every attempt."
	fixReport = "When the attempts are spent, return the error to the caller."
)

func (s suite) failingReads() {
	Describe("a read that keeps failing", func() {
		type failed struct{ unavailable, throttled, reset client.Outcome }
		reads := record(s, scene.SideBySide, func(sc *client.Scenario) failed {
			seen := always(sc, client.Read, s.noticeably(sc, scripted.Status(503)), scripted.Status(429), scripted.Reset())
			return failed{seen[0], seen[1], seen[2]}
		})

		It("is retried after a 503", reads.For(check.Check{
			ID: "client/retry/transient", Level: s.ifRetriesDeclared(), Needs: s.retrying(client.Read),
			Why: "A moment's trouble at the partner becomes a failure of yours.",
			Fix: "See that the retry policy covers this status, method and URL: many libraries retry only failed connections by default.",
		}), func() { Expect(reads.Seen().unavailable).To(matcher(beRetried)) })

		It("is retried after a 429", reads.For(check.Check{
			ID: "client/retry/throttled", Level: s.ifRetriesDeclared(), Needs: s.retrying(client.Read), Source: "RFC 6585, 4 429 Too Many Requests",
			Why: "A 429 asks for patience; the same call succeeds a little later.", Fix: "Keep 429 apart from the other 4xx, and retry it.",
		}), func() { Expect(reads.Seen().throttled).To(matcher(beRetried)) })

		It("is retried after a reset", reads.For(check.Check{
			ID: "client/retry/broken-connection", Level: check.Should, Needs: s.retrying(client.Read),
			Why: "Every deploy at the partner breaks a few connections.", Fix: "Treat an error of the transport as a failed attempt.",
		}), func() { Expect(reads.Seen().reset).To(matcher(beRetried)) })

		It("gets no more attempts than declared", reads.For(check.Check{
			ID: "client/retry/attempt-limit", Level: s.ifAttemptsDeclared(), Needs: s.doing(client.Read), Why: whyLimit, Fix: fixLimit,
		}), func() {
			seen := reads.Seen()
			Expect([]client.Outcome{seen.unavailable, seen.throttled, seen.reset}).To(check.Matcher[[]client.Outcome](s.stopAtTheLimit))
		})

		It("is reported as a failure", reads.For(check.Check{
			ID: "client/retry/read-failure-reported", Level: check.Should, Needs: s.doing(client.Read),
			Why: "The caller goes on with an error page in place of its data.", Fix: fixReport,
		}), func() { Expect(reads.Seen().unavailable).To(matcher(s.beReported)) })
	})
}

func (s suite) refusals() {
	Describe("a call that can never succeed", func() {
		retry := s.Policy().Retry
		stated := retry != nil && retry.On4xx != nil
		refused := record(s, scene.SideBySide, s.refuse)

		It("is not retried", refused.For(check.Check{
			ID: "client/retry/permanent-error", Level: check.MustIf(stated, "the policy says on_4xx: false"),
			Needs: check.Needs(
				controlNeed("read or write", s.Control(client.Read) != nil || s.Control(client.Write) != nil),
				check.Need{What: "a policy that does not retry every 4xx", Met: !stated || !*retry.On4xx},
			),
			Why: "The same request gets the same refusal, later, and at the cost of the rate limit.",
			Fix: "Retry only 408, 429, 5xx and errors of the transport.",
		}), func() { Expect(refused.Seen()).To(check.Each(s.beFinal)) })
	})
}

func (s suite) refuse(sc *client.Scenario) []client.Outcome {
	type refusal struct {
		kind   client.Kind
		status int
	}
	var refusals []refusal
	for _, each := range []refusal{{client.Read, 400}, {client.Read, 410}, {client.Read, 422}, {client.Write, 400}, {client.Write, 422}} {
		if s.Control(each.kind) != nil {
			refusals = append(refusals, each)
		}
	}
	outcomes := make([]client.Outcome, len(refusals))
	sc.Several(len(refusals), func(i int) {
		// A starved client may time out before it reads the refusal, so only a habit of retrying counts.
		for range 2 {
			outcomes[i] = sc.Begin(refusals[i].kind, 1, scripted.Always(scripted.Status(refusals[i].status))).FinishWithin(2)
			if len(outcomes[i].Attempts) == 1 {
				break
			}
		}
	})
	return outcomes
}

// noticeably delays a reply when a finding is being confirmed, so that a control which only queues
// the work has surely returned before the failure that it could not have known of.
func (s suite) noticeably(sc *client.Scenario, reply scripted.Reply) scripted.Reply {
	if !sc.Confirming {
		return reply
	}
	return reply.After(min(s.Policy().Timeout.Or(glance), glance) / 4)
}

func beRetried(o client.Outcome) check.Finding {
	first := o.Attempts[0]
	switch {
	case len(o.Attempts) > 1:
		return check.Met("retried %s after %s", first.Reply, backoff.Round(backoff.Gaps(o.Attempts)[0]))
	case o.Cut:
		return check.Inapplicable("no retry came in the time watched; declare client.policy.retry")
	default:
		return check.Unmet("did not retry a %s that got %s", o.Kind, first.Reply).Showing(show(first)).ToConfirm()
	}
}

func (s suite) beFinal(o client.Outcome) check.Finding {
	if len(o.Attempts) > 1 {
		return check.Unmet("repeated a %s that got %s; want one attempt", o.Kind, o.Attempts[0].Reply).Showing(show(o.Attempts[0])).ToConfirm()
	}
	return check.Met("made one attempt at each call that got 400, 410 or 422")
}

// stopAtTheLimit allows one immediate retry, as for a stale connection, before the schedule. A queue can
// delay that retry, so without jitter it is enough that one of the operations shows it.
func (s suite) stopAtTheLimit(outcomes []client.Outcome) check.Finding {
	retry := s.Policy().Retry
	atOnce := func(o client.Outcome) bool {
		return backoff.StartsAtOnce(retry, backoff.Seen{backoff.Gaps(o.Attempts)})
	}
	answeredAtOnce := func(o client.Outcome) bool { return o.Attempts[0].Reply.Status != 0 && atOnce(o) }
	habitual := retry.Total() > 1 && !retry.Jitter && slices.ContainsFunc(outcomes, answeredAtOnce)
	return check.Each(func(o client.Outcome) check.Finding {
		if habitual || atOnce(o) && (retry.Total() > 1 || !answeredAtOnce(o)) {
			return s.stopBy(retry.Total()+1, o)
		}
		return s.stopBy(retry.Total(), o)
	})(outcomes)
}

func (s suite) stopBy(allowed int, o client.Outcome) check.Finding {
	retry, got, reply := s.Policy().Retry, len(o.Attempts), o.Attempts[0].Reply
	gaps := backoff.Seen{backoff.Gaps(o.Attempts)}
	switch {
	case retry.Total() == 0 && got >= client.MostAttempts:
		return check.Unmet("made at least %d attempts at a %s that got %s; want a limit", got, o.Kind, reply).Plotting(gaps.Plot(retry))
	case retry.Total() > 0 && got > allowed:
		finding := check.Unmet("made at least %d attempts at a %s that got %s; the policy says %d", got, o.Kind, reply, retry.Total())
		finding.Doubtful = got == retry.Total()+1
		return finding.Plotting(gaps.Plot(retry))
	case o.Cut && retry.Total() > 0:
		return check.Inapplicable("%d of %d seen; the rest do not fit in --max-wait", got, retry.Total())
	case o.Cut:
		return check.Inapplicable("%d attempts seen, and the %s had not ended", got, o.Kind)
	default:
		return check.Met("stopped after attempt %d at a %s that got %s", got, o.Kind, reply)
	}
}

func (s suite) beReported(o client.Outcome) check.Finding {
	last := o.Last()
	switch {
	case s.Baseline[o.Kind].Failure != nil:
		return check.Inapplicable("the %s control reports a failure after a 200 too", o.Kind)
	case o.Failure != nil:
		return check.Met("the control reported a failure after %s", last.Reply)
	case o.Returned.IsZero():
		return check.Inapplicable("the %s had not ended", o.Kind)
	case o.Detached(), s.Baseline[o.Kind].Detached():
		return check.Inapplicable("the %s control does not wait for the call", o.Kind)
	default:
		return check.Unmet("reported success for a %s that got %s; want a non-zero exit or an error status", o.Kind, last.Reply).Showing(show(last)).ToConfirm()
	}
}
