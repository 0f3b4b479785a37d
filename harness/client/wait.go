package client

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
)

const (
	// queueing is how long an app may take to start work that its control has handed over.
	queueing = 2 * time.Second
	// instant is how soon a call comes that waits for nothing.
	instant = 100 * time.Millisecond
	// stalling is how long a control may go on running in silence, beyond any declared wait.
	stalling = 15 * time.Second
)

// Watch waits until done holds for the operation, for at most limit, and reports whether it did.
func (op *Operation) Watch(limit time.Duration, done func(Outcome) bool) bool {
	holds := func([]scripted.Call) bool { return done(op.Outcome()) }
	return session.Await(op.sc.Scene, session.Within(limit), func(ctx context.Context) bool {
		// The control's return changes the outcome too.
		whileRunning, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(op.running, cancel)()
		_, held := op.route.Wait(whileRunning, holds)
		if !held {
			_, held = op.route.Wait(ctx, holds)
		}
		return held
	})
}

// awaitFirst keeps waiting while the app makes other calls, since this one may be queued behind them.
func (op *Operation) awaitFirst(linger time.Duration) bool {
	const poll = 50 * time.Millisecond
	sc, began := op.sc, time.Now()
	limit := sc.MaxWait + stalling
	if calibrating := sc.Baseline == nil; calibrating {
		limit = min(sc.MaxWait, 2*stalling)
	}
	if sc.Drops() && !sc.Baseline[op.kind].Detached() {
		linger = min(linger, queueing/8) // the first dropped call had its full wait
	}
	silence := linger
	if sc.Baseline[op.kind].Detached() {
		silence += sc.Policy().Timeout.Std() // an earlier call may hold the only worker until it times out
	}
	unheard := func(returned time.Time) bool {
		appSilent := sc.Progress.Idle() > silence
		return !returned.IsZero() && time.Since(returned) >= linger && (linger < queueing || appSilent)
	}
	busy := began
	for settled := false; !settled && time.Since(began) < limit; {
		settled = op.Watch(poll, func(o Outcome) bool { return len(o.Attempts) > 0 || o.Failure != nil || unheard(o.Returned) })
		if sc.Server.Answering() > 0 {
			busy = time.Now()
		}
		if idle := min(sc.Progress.Idle(), time.Since(busy)) - sc.PausedSince(busy); !settled && op.running.Err() == nil && idle > sc.longestSilence() {
			sc.noteHang()
			break
		}
	}
	return len(op.Outcome().Attempts) > 0
}

// Finish follows the operation until it is over, or has made two attempts more than the policy allows.
func (op *Operation) Finish() Outcome {
	limit := backoff.MostAttempts
	if total := op.sc.Policy().Retry.Total(); total > 0 {
		limit = total + 2
	}
	return op.FinishWithin(limit * op.values.Count)
}

// FinishWithin follows the operation until it is over, or has made so many attempts.
func (op *Operation) FinishWithin(attempts int) Outcome {
	deadline, cut := time.Now().Add(op.sc.MaxWait), false
	for {
		seen := op.Outcome()
		if len(seen.Attempts) == 0 || len(seen.Attempts) >= attempts || op.isOver(seen) {
			break
		}
		gap := op.nextGap(seen)
		if left := time.Until(deadline); !op.sc.Skips(gap) && gap > max(left, 0) || left < -stalling {
			cut = true
			break
		}
		changed := func(now Outcome) bool {
			return len(now.Attempts) > len(seen.Attempts) || now.Returned != seen.Returned || now.Last().Pending() != seen.Last().Pending()
		}
		if !op.awaitOwed(gap, changed) {
			cut = seen.Returned.IsZero() && op.sc.Policy().Retry.Gap(1) == 0
			break
		}
	}
	outcome := op.Abandon()
	outcome.Cut = cut
	return outcome
}

// awaitOwed waits for a change that is due within the gap, or skips that time with the advance control.
func (op *Operation) awaitOwed(gap time.Duration, changed func(Outcome) bool) bool {
	sc, seen := op.sc, op.Outcome()
	// An attempt that does not wait at all must be seen before any time is skipped.
	if sc.Skips(gap) && op.Watch(instant+sc.Reaction(), changed) {
		return true
	}
	came := func() bool { return changed(op.Outcome()) }
	return sc.AwaitOwed(sc.Scene, gap, came, func(gap time.Duration) bool {
		quiet := 2*gap + backoff.Slack + sc.Reaction()
		if seen.Returned.IsZero() || seen.Last().Pending() {
			return op.Watch(quiet+min(stalling, sc.longestSilence()), changed)
		}
		if op.Watch(quiet, changed) {
			return true
		}
		if !seen.Last().Succeeded() {
			sc.Lull() // the retry may be in the app's queue
		}
		return came()
	})
}

// Attempts returns the operation's attempts so far.
func (op *Operation) Attempts() []scripted.Call { return op.Outcome().Attempts }

// Await waits for attempt n, which is owed within due.
func (op *Operation) Await(n int, due time.Duration) bool {
	op.awaitOwed(due, func(o Outcome) bool { return len(o.Attempts) >= n || o.Failure != nil })
	return len(op.Attempts()) >= n
}

// isOver is false after a control that reported success for a failed call, since the app may retry in the background.
func (op *Operation) isOver(seen Outcome) bool {
	return seen.Failure != nil || !seen.Returned.IsZero() && seen.Last().Succeeded() && len(seen.Attempts) >= op.values.Count
}

// nextGap is the longest that the app may rightly wait before its next attempt.
func (op *Operation) nextGap(seen Outcome) time.Duration {
	policy, n := op.sc.Policy(), len(seen.Attempts)
	switch total := policy.Retry.Total(); {
	case op.kind == FanOut && policy.Rate.Count > 0:
		return policy.Rate.Per
	case op.kind == FanOut, seen.Last().Succeeded():
		return 0
	case total > 0 && n >= total && !op.sc.Schedule().Advanced:
		// No further attempt is due, but one that comes all the same is worth a short wait.
		return min(backoff.Longest(policy.Retry, n), queueing)
	default:
		return max(backoff.Longest(policy.Retry, n), asked(seen.Last()))
	}
}

// asked is the wait that the answer to a call asked for with Retry-After, or 0.
func asked(call scripted.Call) time.Duration {
	value := call.Reply.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(call.Arrived)
	}
	seconds, _ := strconv.ParseFloat(value, 64) // junk asks for no wait
	return time.Duration(seconds * float64(time.Second))
}

// AwaitSuccess waits for a write that the app takes up again by itself, even after the operation has ended.
func (op *Operation) AwaitSuccess(limit time.Duration) bool {
	sc := op.sc
	done := func(calls []scripted.Call) bool {
		return slices.ContainsFunc(calls, func(call scripted.Call) bool { return isWrite(call) && call.Succeeded() })
	}
	if gap := sc.Schedule().Longest(1); limit > 0 && sc.Skips(gap) {
		sc.Advance(sc.Scene, gap)
	}
	return session.AwaitCalls(sc.Scene, session.Within(limit), op.route, done)
}
