package client

import (
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	whyTimeout = "An API that goes silent holds a worker and a connection for ever, and soon all of them."
	fixTimeout = "Give every call a deadline, in one place that all calls go through."
	fixBody    = "Use one deadline for the whole call, and cancel it only after the body has been read."

	// With no timeout declared, a call is watched for a glance, or with --slow for longer than is customary.
	glance    = 2 * time.Second
	customary = 35 * time.Second
)

// wait is how long a client waited for an answer that never ended.
type wait struct {
	client.Outcome
	waited time.Duration
	gaveUp bool
}

func (s suite) timeout() {
	timeout := s.Policy().Timeout.Std()
	level := check.MustIf(timeout > 0, "the policy declares a timeout")
	fits := check.Need{What: "a timeout within --max-wait", Met: timeout <= s.MaxWait, Unlock: "--max-wait"}
	giveUp := check.Matcher[wait](s.giveUpInTime)

	s.checks.Describe("a read that gets no answer", func() {
		silence := record(s, scene.SideBySide, s.keepWaiting(client.Read, scripted.Hang()))

		silence.It("is given up in time", check.Check{
			ID: "client/timeout/read", Level: level, Needs: s.doing(client.Read, fits), Why: whyTimeout, Fix: fixTimeout,
		}, giveUp)
	})

	s.checks.Describe("a write that gets no answer", func() {
		silence := record(s, scene.SideBySide, s.keepWaiting(client.Write, scripted.Hang()))

		silence.It("is given up in time", check.Check{
			ID: "client/timeout/write", Level: level, Needs: s.doing(client.Write, fits), Why: whyTimeout, Fix: fixTimeout,
		}, giveUp)

		silence.It("is repeated only under its first key", check.Check{
			ID: "client/idempotency/timed-out-write", Level: check.Must, Needs: s.doing(client.Write, fits), Source: idempotentMethods,
			Why: "A write that timed out has often been carried out, so the repeat does it again.", Fix: fixKey,
		}, s.repeatSafelyAfterTimeout)
	})

	s.checks.Describe("a read in a fan-out that gets no answer", func() {
		silence := record(s, scene.SideBySide, s.keepWaiting(client.FanOut, scripted.Hang()))

		silence.It("is given up in time", check.Check{
			ID: "client/timeout/fan-out", Level: level, Needs: s.doing(client.FanOut, fits), Why: whyTimeout, Fix: fixTimeout,
		}, giveUp)
	})

	s.checks.Describe("a read whose answer", func() {
		stalled := record(s, scene.SideBySide, s.keepWaiting(client.Read, scripted.Drip(200, 24*time.Hour)))

		stalled.It("stops after the headers is given up in time", check.Check{
			ID: "client/timeout/stalled-body", Level: level, Needs: s.doing(client.Read, fits), Why: whyTimeout, Fix: fixBody,
		}, giveUp)

		dripping := record(s, scene.SideBySide, s.keepWaiting(client.Read, scripted.Drip(200, s.Policy().Timeout.Or(glance)/5)))

		dripping.It("comes a byte at a time is given up in time", check.Check{
			ID: "client/timeout/slow-body", Level: check.Should, Needs: s.doing(client.Read, fits),
			Why: "A timeout that starts again with each byte, as a socket's does, never ends a slow answer.", Fix: fixBody,
		}, giveUp)
	})
}

// patience is how long a call is watched.
func (s suite) patience() time.Duration {
	switch timeout := s.Policy().Timeout.Std(); {
	case timeout > 0:
		return timeout*5/4 + 400*time.Millisecond
	case s.Slow:
		return customary
	default:
		return glance
	}
}

// beyondDoubt is longer than any load delays a timeout. Watching so long spares each check its repetition alone.
func (s suite) beyondDoubt() time.Duration { return s.patience() + 3*time.Second }

func (s suite) watchFor(sc *client.Scenario) time.Duration {
	if s.Policy().Timeout > 0 && !sc.Confirming {
		return s.beyondDoubt()
	}
	return s.patience()
}

func (s suite) keepWaiting(kind client.Kind, reply scripted.Reply) func(*client.Scenario) wait {
	return func(sc *client.Scenario) wait {
		op := sc.Begin(kind, 1, scripted.Sequence(reply, scripted.OK()))
		var seen wait
		seen.gaveUp = op.Watch(s.watchFor(sc), func(o client.Outcome) (over bool) {
			seen.waited, over = s.waitedFor(o)
			return over
		})
		if seen.gaveUp && kind == client.Write {
			seen.Outcome = op.Finish()
		} else {
			seen.Outcome = op.Abandon()
		}
		return seen
	}
}

// waitedFor takes any sign that the client has moved on, since some leave the abandoned connection open.
func (s suite) waitedFor(o client.Outcome) (time.Duration, bool) {
	first := o.Attempts[0]
	switch {
	case !first.HungUp.IsZero():
		return first.HungUp.Sub(first.Arrived), true
	case len(o.Attempts) > 1 && o.Kind != client.FanOut:
		return o.Attempts[1].Arrived.Sub(first.Arrived), true
	case len(o.Attempts) > 1 && o.Last().URI == first.URI:
		return o.Last().Arrived.Sub(first.Arrived), true
	case o.Failure != nil, !o.Returned.IsZero() && !s.Baseline[o.Kind].Detached():
		return max(0, o.Returned.Sub(first.Arrived)), true
	default:
		return 0, false
	}
}

func (s suite) giveUpInTime(w wait) check.Finding {
	switch timeout := s.Policy().Timeout; {
	case w.gaveUp && timeout > 0 && w.waited > s.patience():
		return check.Unmet("gave up only after %s; the policy's timeout is %s", backoff.Round(w.waited), timeout).Showing(show(w.Attempts[0])).Overdue(s.patience())
	case w.gaveUp:
		return check.Met("gave up after %s", backoff.Round(w.waited))
	case timeout > 0:
		return check.Unmet("was still waiting after %s; the policy's timeout is %s", s.patience(), timeout).Showing(show(w.Attempts[0])).
			Overdue(s.patience()).Akin("no timeout")
	case s.Slow:
		return check.Unmet("was still waiting after %s; want a timeout", customary).Showing(show(w.Attempts[0]))
	default:
		return check.Lacking("client.policy.timeout, or --slow", "was still waiting after %s", glance)
	}
}

func (s suite) repeatSafelyAfterTimeout(w wait) check.Finding {
	if !w.gaveUp {
		return check.Inapplicable("the write did not time out")
	}
	return check.Worst(s.repeatOnlyWithAKey(w.Outcome), s.keepTheKey(w.Outcome))
}
