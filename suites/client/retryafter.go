package client

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/suites/judge"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	retryAfterSource = "RFC 9110, 10.2.3 Retry-After"
	whyRetryAfter    = "The attempts are spent while the partner is still turning calls away, and some partners ban such callers."
	fixRetryAfter    = "On 429 and 503, wait at least as long as Retry-After says, in seconds or as a date. If it is neither, back off as usual."
)

// throttled is an operation that was asked to wait.
type throttled struct {
	client.Outcome
	// patient is set if it made no retry, and yet the client sits out a longer wait that is given in seconds.
	patient bool
}

func (s suite) retryAfter() {
	// In one process, a client may rightly hold back all its calls when one is told to wait.
	stage := s.apart(scene.Afterwards)
	wait := check.Matcher[throttled](s.waitAsAsked)
	ask := func(id string, level check.Level, kind client.Kind) check.Check {
		return check.Check{ID: id, Level: level, Needs: s.retrying(kind), Source: retryAfterSource, Why: whyRetryAfter, Fix: fixRetryAfter}
	}

	s.checks.Describe("Retry-After", func() {
		seconds := record(s, stage, s.askInSeconds(client.Read, 429))
		seconds.It("in seconds is obeyed on a 429", ask("client/retry/retry-after", s.ifRetriesDeclared(), client.Read), wait)

		dated := record(s, stage, s.askByDate)
		dated.It("as a date is obeyed", ask("client/retry/retry-after-date", s.ifRetriesDeclared(), client.Read), wait)

		write := record(s, stage, s.askInSeconds(client.Write, 429))
		write.It("is obeyed by a write", ask("client/retry/retry-after-write", s.ifRetriesDeclared(), client.Write), wait)

		unavailable := record(s, stage, s.askInSeconds(client.Read, 503))
		unavailable.It("is obeyed on a 503", ask("client/retry/retry-after-503", check.Should, client.Read), wait)

		decimal := record(s, stage, s.askInDecimals)
		decimal.It("with a decimal point does not cost the retry", ask("client/retry/retry-after-decimal", s.ifRetriesDeclared(), client.Read), retryAllTheSame)

		junk := record(s, s.apart(scene.Alone), func(sc *client.Scenario) client.Outcome {
			read := s.askInJunk(sc)
			if len(read.Attempts) == 1 && len(sc.Do(client.Read, scripted.Sequence(scripted.Status(429), scripted.OK())).Attempts) == 1 {
				sc.Skip("no 429 is retried; see client/retry/throttled")
			}
			return read
		})
		junk.It("that is unreadable leaves the usual backoff", ask("client/retry/retry-after-junk", s.ifRetriesDeclared(), client.Read), s.backOffAsUsual)
	})
}

func inSeconds(status int, wait time.Duration) scripted.Script {
	return scripted.Sequence(session.AskToWait(scripted.Status(status), wait, false), scripted.OK())
}

func (s suite) askInSeconds(kind client.Kind, status int) func(*client.Scenario) throttled {
	return func(sc *client.Scenario) throttled {
		return throttled{Outcome: s.sitOut(sc, kind, inSeconds(status, s.Schedule().Pause()))}
	}
}

// sitOut follows an operation whose first answer asks for the schedule's pause.
func (s suite) sitOut(sc *client.Scenario, kind client.Kind, script scripted.Script) client.Outcome {
	op := sc.Begin(kind, 1, script)
	if s.Skips(s.Schedule().Longest(1)) {
		sc.SkipThrough(sc.Scene, op, s.Schedule().Pause(), sc.Lull)
	}
	return op.Finish()
}

// askInDecimals asks as Shopify does. RFC 9110 has no decimals, so the usual backoff will do in place of the wait.
func (s suite) askInDecimals(sc *client.Scenario) client.Outcome {
	const wait = 2 * time.Second
	read := sc.Do(client.Read, scripted.Sequence(scripted.Status(429).WithHeader("Retry-After", "2.0"), scripted.OK()))
	if len(read.Attempts) == 1 && !read.Cut && len(sc.Do(client.Read, inSeconds(429, wait)).Attempts) == 1 {
		sc.Skip("a wait in whole seconds is not sat out either")
	}
	return read
}

func retryAllTheSame(o client.Outcome) check.Finding {
	finding := beRetried(o)
	if len(o.Attempts) == 1 && !o.Cut {
		finding.Message += ", as after Retry-After: 2"
	}
	return finding.FixedBy("Read Retry-After as a decimal number. If it cannot be read, back off as usual instead of raising an error.")
}

func (s suite) askByDate(sc *client.Scenario) throttled {
	// The advance control may have moved the app's own clock, by which a date is then past.
	var ahead time.Duration
	if sc.Confirming {
		ahead = sc.Skipped(time.Time{}, time.Now())
	}
	seen := throttled{Outcome: s.sitOut(sc, client.Read, func(_ scripted.Call, nth int) scripted.Reply {
		if nth > 1 {
			return scripted.OK()
		}
		return session.AskToWait(scripted.Status(429), ahead+s.Schedule().Pause(), true)
	})}
	seen.patient = len(seen.Attempts) == 1 && len(sc.Do(client.Read, inSeconds(429, s.Schedule().Pause()+2*time.Second)).Attempts) > 1
	return seen
}

func (s suite) waitAsAsked(t throttled) check.Finding {
	if first := t.Attempts[0]; t.patient {
		return check.Unmet("gave up after %s, though it sits out a longer wait in seconds", first.Reply).Showing(show(first))
	}
	seen := judge.Throttled{FailedOnce: judge.FailedOnce{Attempts: t.Attempts, Cut: t.Cut}, Schedule: s.Schedule(), MayGiveUp: true}
	if len(t.Skipped) > 0 {
		seen.Skipped = t.Skipped[0]
	}
	finding := judge.WaitAsAsked()(seen)
	if len(t.Attempts) == 1 {
		return s.restingOnSilence(finding)
	}
	return finding
}

// askInJunk returns the read that shows the client's own wait best. With jitter, any one wait may be
// short, so one that is not is enough; without, the shortest had the least noise.
func (s suite) askInJunk(sc *client.Scenario) client.Outcome {
	const tries = 16
	junk := scripted.Status(429).WithHeader("Retry-After", "soon")
	// The first retry may be an immediate one, so the second is judged where there is one.
	script := scripted.Sequence(junk, junk, scripted.OK())
	sc.AwaitCalm()
	if retry := s.Policy().Retry; retry.Gap(1) > 0 && !retry.Jitter && !s.Schedule().Advanced {
		reads := s.untilClear(sc, script)
		return reads[max(0, slices.IndexFunc(reads, s.hurried))]
	}
	for n := 1; ; n++ {
		if read := sc.Do(client.Read, script); n == tries || !s.hurried(read) {
			return read
		}
	}
}

func (s suite) hurried(o client.Outcome) bool {
	gaps := o.Gaps()
	least := s.Policy().Retry.Gap(1) / 2
	if least == 0 {
		least = 20 * time.Millisecond
	}
	return len(gaps) > 0 && gaps[len(gaps)-1] < least
}

func (s suite) backOffAsUsual(o client.Outcome) check.Finding {
	if s.hurried(o) {
		return check.Unmet("retried %s with %s; want the usual backoff", o.Attempts[0].Reply, backoff.Seen{o.Gaps()}).Showing(show(o.Attempts[0])).ToConfirm()
	}
	return beRetried(o)
}
