package sender

import (
	"time"

	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

const fixRetryAfter = "On 429 and 503, wait at least as long as Retry-After says, in seconds or as a date, up to a cap of your own."

func (s suite) retryAfter() {
	s.checks.Describe("Retry-After", func() {
		seconds := record(s, s.timed(), each(askToWait(false), scripted.Status(429)))

		seconds.It("in seconds is obeyed on a 429", check.Check{
			ID: "sender/retry/retry-after", Level: s.ifRetriesDeclared(), Needs: s.retrying(), Source: rule("Delivery success and failure"),
			Why: "The attempts are spent while the endpoint is still throttling, and the event is lost.", Fix: fixRetryAfter,
		}, check.Each(judge.WaitAsAsked()))

		unavailable := record(s, s.timed(), each(askToWait(false), scripted.Status(503)))

		unavailable.It("is obeyed on a 503", check.Check{
			ID: "sender/retry/retry-after-503", Level: check.Should, Needs: s.retrying(), Source: "RFC 9110, 10.2.3 Retry-After",
			Why: "The attempts are spent during maintenance that the endpoint announced.", Fix: fixRetryAfter,
		}, check.Each(judge.WaitAsAsked()))

		dated := record(s, s.timed(), each(askToWait(true), scripted.Status(429)))

		dated.It("as a date is obeyed", check.Check{
			ID: "sender/retry/retry-after-date", Level: check.Should, Needs: s.retrying(), Source: "RFC 9110, 10.2.3 Retry-After",
			Why: "A date that is read as a number becomes no wait at all, or an error.", Fix: fixRetryAfter,
		}, check.Each(judge.WaitAsAsked()))
	})
}

func askToWait(asDate bool) func(*sender.Scenario, scripted.Reply) judge.Throttled {
	return func(sc *sender.Scenario, reply scripted.Reply) judge.Throttled {
		sc.NeedPace()
		seen := judge.Throttled{Schedule: sc.Schedule(), Lag: sc.Usual(), Asked: sc.Schedule().Pause()}
		if sc.Confirming { // long enough to stand out from a slow poller's round
			seen.Asked = max(seen.Asked, (sc.Longest(1) + 2*sc.Usual() + time.Second).Truncate(time.Second))
		}
		if !seen.Schedule.Affords(seen.Asked) {
			sc.Lack(check.UnlockTime, "a wait well above the first gap, %s, does not fit in --max-wait", seen.Asked)
		}
		// The advance control may have moved the sender's own clock, by which a date is then past.
		var ahead time.Duration
		if asDate && sc.Confirming {
			ahead = sc.Skipped(time.Time{}, time.Now())
		}
		event := sc.NewEndpoint().Emit(func(_ scripted.Call, nth int) scripted.Reply {
			if nth > 1 {
				return scripted.OK()
			}
			return session.AskToWait(reply, ahead+seen.Asked, asDate)
		}).Arrived()

		// A retry that is queued late falls behind an event that is emitted on time, so the later event leaves it room.
		overdue := sc.Longest(1) + max(0, seen.Schedule.Real(seen.Asked)-sc.Longest(1))/3
		var free time.Time
		if sc.Skips(sc.Longest(1)) {
			sc.SkipThrough(sc.Scene, event, seen.Asked, sc.Lull)
		} else if !event.Wait(overdue, scripted.AtLeast(2)) && !sc.Traits.Serial && sc.Settles(func() bool { return len(event.Attempts()) > 1 }) {
			free = time.Now()
		}
		if !event.Await(2, ahead+seen.Schedule.Real(seen.Asked)*3/2+time.Second) {
			sc.NeedRetries()
		}
		if seen.Attempts = event.Attempts(); len(seen.Attempts) > 1 {
			retried := seen.Attempts[1].Arrived
			seen.Skipped = sc.Skipped(seen.Attempts[0].Arrived, retried)
			// A later event that overtook the retry shows that no backlog held it up. Alone, there is none.
			overtaken := !free.IsZero() && retried.Sub(free) > sameRound
			alone := sc.Confirming || seen.Schedule.Advanced || sc.Traits.Serial
			slow := !sc.Confirming && sc.Longest(1)+2*sc.Usual() > seen.Asked
			inEarnest := retried.Sub(seen.Attempts[0].Arrived) > seen.Asked/2
			seen.Crowded = inEarnest && !overtaken && (!alone || slow)
		}
		return seen
	}
}

// sameRound is how close together the calls arrive that a sender took from its queue at once.
const sameRound = 200 * time.Millisecond
