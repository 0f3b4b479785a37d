package judge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

// FailedOnce is work whose first attempt failed.
type FailedOnce struct {
	Attempts []scripted.Call
	// Cut is set if the watch ended while a retry could still come.
	Cut bool
}

// BeRetried holds if a second attempt came.
func BeRetried() check.Matcher[FailedOnce] {
	return func(work FailedOnce) check.Finding {
		switch first := work.Attempts[0]; {
		case len(work.Attempts) > 1:
			return check.Met("retried %s after %s", backoff.Round(backoff.Gaps(work.Attempts)[0]), first.Reply)
		case work.Cut:
			return check.Lacking("policy.retry, or "+check.UnlockTime, "no retry came in the time watched")
		default:
			return check.Unmet("made no further attempt after %s; want a retry", first.Reply).Showing(new(first.Exchange())).
				ToConfirm().Akin(fmt.Sprint("no retry after ", first.Reply.Mode, first.Reply.Status))
		}
	}
}

// Throttled is work whose first attempt was asked, with Retry-After, to wait for the schedule's Pause.
type Throttled struct {
	FailedOnce
	Schedule backoff.Schedule
	// Lag is what the target's queue may add to any gap.
	Lag time.Duration
	// MayGiveUp is set if someone else hears of the failure, so that making no retry loses nothing.
	MayGiveUp bool
	// Asked is the wait that was asked for, if it was not the schedule's Pause.
	Asked time.Duration
	// Skipped is the time that the advance control made pass before the retry.
	Skipped time.Duration
	// Crowded is set if the target may have been too busy to retry any sooner.
	Crowded bool
}

// WaitAsAsked holds if the retry came no sooner than Retry-After asked. A wait that was capped only warns.
func WaitAsAsked() check.Matcher[Throttled] {
	return func(work Throttled) check.Finding {
		first := work.Attempts[0]
		switch {
		case len(work.Attempts) == 1 && work.MayGiveUp && !work.Cut:
			return check.Met("made no retry after %s", first.Reply)
		case len(work.Attempts) == 1:
			return BeRetried()(work.FailedOnce)
		}
		gap, asked, own := backoff.Gaps(work.Attempts)[0]+work.Skipped, cmp.Or(work.Asked, work.Schedule.Pause()), work.Schedule.Own(1)
		var ceiling time.Duration
		if policy := work.Schedule.Policy; policy != nil {
			ceiling = policy.Max.Std()
		}
		var finding check.Finding
		switch {
		case gap >= asked-asked/8 && work.Crowded:
			return check.Undecided("waited %s after %s, but nothing showed that it was free to retry sooner", backoff.Round(gap), first.Reply).ToConfirm()
		case gap >= asked-asked/8:
			return check.Met("waited %s after %s", backoff.Round(gap), first.Reply).RestingOnTime()
		case ceiling > own+work.Lag+150*time.Millisecond && gap >= ceiling*9/10:
			finding = check.Tolerated("waited only its longest gap, %s, after %s", ceiling, first.Reply)
		case gap >= time.Second*9/10 && gap > own*3/2+work.Lag:
			finding = check.Tolerated("waited %s after %s, as if it capped the wait there", backoff.Round(gap), first.Reply)
		default:
			finding = check.Unmet("retried %s after %s; want a wait of %s", backoff.Round(gap), first.Reply, asked)
		}
		// A busy machine can stretch an ordinary gap into a capped one, and make a date old before it is read.
		return finding.Showing(new(first.Exchange())).ToConfirm()
	}
}
