// Package judge holds the matchers that every role shares: for retries, Retry-After, dead letters and kills.
// A role puts what it saw into one of the recordings here, so that the same behaviour gets the same verdict.
package judge

import (
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// Retries is what the target did with work that failed on every attempt.
type Retries struct {
	// Policy is nil if none is declared.
	Policy *config.Retry
	// Work ends a sentence, such as "a read that got 503".
	Work string
	// Attempts is the number that a typical piece of the work got, and Gaps has a list for each piece.
	Attempts int
	Gaps     backoff.Seen
	// Floors is set if the gaps were skipped with the advance control. Each gap then lay between its floor and its value in Gaps.
	Floors backoff.Seen
	// Cut is set if the watch ended while more attempts could still come.
	Cut bool
	// Lag is how long the work waited in the target's queue, which a retry does too.
	Lag time.Duration
	// Blurred is set if the target was so far behind that a gap which is too short would not show.
	Blurred bool
	// RetriesAtOnce is set if other work showed an immediate retry, which need not count as an attempt.
	RetriesAtOnce bool
	// Excuse says why fewer attempts than declared are right, such as "disabled the endpoint".
	Excuse string
}

func (r Retries) plot() *reports.Retries { return r.Gaps.Plot(r.Policy) }

func (r Retries) brackets() backoff.Brackets {
	return backoff.Brackets{Floors: r.Floors, Ceilings: r.Gaps}
}

// BackOff holds if the gaps keep to the policy or, where it gives none, are no tight loop.
func BackOff() check.Matcher[Retries] {
	return func(r Retries) check.Finding {
		verdict := backoff.PaceBehind(r.Policy, r.Gaps, r.Lag)
		if r.Floors != nil {
			verdict = r.brackets().Pace(r.Policy)
		}
		if r.Cut && r.Policy.Total() > 0 {
			verdict.Message += fmt.Sprintf("; %d of %d seen", r.Attempts, r.Policy.Total())
		}
		finding := r.paced(verdict)
		// Noise only lengthens gaps, so a tight loop needs no confirming.
		finding.Doubtful = finding.Doubtful && r.Policy.Gap(1) > 0 && !verdict.Recurs
		return finding
	}
}

// SpreadOut holds if pieces of work that failed together were retried at different times.
func SpreadOut() check.Matcher[Retries] {
	return func(r Retries) check.Finding {
		if r.Floors != nil {
			return r.paced(r.brackets().Jitter(r.Policy))
		}
		return r.paced(backoff.Jitter(r.Policy, r.Gaps))
	}
}

// paced asks for a second look, alone, at anything but gaps that were clearly kept: there is less noise then.
func (r Retries) paced(verdict backoff.Verdict) check.Finding {
	var finding check.Finding
	switch {
	case verdict.Outcome == backoff.Kept && r.Blurred:
		finding = check.Undecided("the target was too far behind for its gaps to show").ToConfirm()
	case verdict.Outcome == backoff.Kept:
		finding = check.Met("%s", verdict.Message).RestingOnTime()
		finding.Lucky = verdict.Slight
	case verdict.Outcome == backoff.Blurred && r.Policy.Gap(r.Gaps.Depth()) < 8*r.Lag+50*time.Millisecond:
		finding = check.Lacking("a retry schedule whose gaps are well above the target's own delay", "%s", verdict.Message).ToConfirm()
	case verdict.Outcome == backoff.Blurred:
		finding = check.Undecided("%s", verdict.Message).ToConfirm()
	case verdict.Outcome == backoff.Unknown && r.Cut && r.Policy.Total() > 0:
		finding = check.Lacking(check.UnlockTime, "%s", verdict.Message)
	case verdict.Outcome == backoff.Unknown:
		finding = check.Inapplicable("%s", verdict.Message)
		finding.Doubtful = r.Attempts > 1
	case verdict.Slight:
		finding = check.Tolerated("%s", verdict.Message).ToConfirm()
	default:
		finding = check.Unmet("%s", verdict.Message).ToConfirm()
	}
	return finding.Plotting(r.plot())
}

// StopAtTheLimit holds if the attempts ended, and were no more than declared. One immediate retry is free.
func StopAtTheLimit() check.Matcher[Retries] {
	return func(r Retries) check.Finding {
		total, allowed := r.Policy.Total(), r.Policy.Total()
		if r.RetriesAtOnce || total > 1 && r.startsAtOnce() {
			allowed++
		}
		var finding check.Finding
		switch {
		case total > 0 && r.Attempts > allowed && r.Policy.Inferred:
			finding = r.countsForItself()
		case total == 0 && r.Attempts >= backoff.MostAttempts:
			finding = check.Unmet("made at least %d attempts at %s; want a limit", r.Attempts, r.Work)
		case total > 0 && r.Attempts > allowed:
			finding = check.Unmet("made at least %d attempts at %s; the policy says %d", r.Attempts, r.Work, total)
			finding.Doubtful = r.Attempts == total+1 // a queue can hide that a retry was immediate
			finding = finding.Akin("an attempt too many")
		case r.Cut:
			finding = r.cutShort()
		default:
			finding = check.Met("stopped after %d attempts at %s", r.Attempts, r.Work)
		}
		return finding.Plotting(r.plot())
	}
}

func (r Retries) startsAtOnce() bool {
	if r.Floors != nil {
		return r.brackets().StartsAtOnce(r.Policy)
	}
	return backoff.StartsAtOnce(r.Policy, r.Gaps.Sooner(r.Lag))
}

// UseEveryAttempt holds if the work got all of its declared attempts.
func UseEveryAttempt() check.Matcher[Retries] {
	return func(r Retries) check.Finding {
		var finding check.Finding
		switch total := r.Policy.Total(); {
		case total == 0, r.Cut:
			finding = r.cutShort()
		case r.Attempts >= total:
			finding = check.Met("made all %d attempts", total)
		case r.Excuse != "":
			finding = check.Met("%s after %d of %d attempts", r.Excuse, r.Attempts, total)
		case r.Policy.Inferred:
			finding = r.countsForItself()
		default:
			finding = check.Unmet("gave up after %d attempts; the policy says %d", r.Attempts, total).ToConfirm()
		}
		return finding.Plotting(r.plot())
	}
}

// KeepTheCount holds if the work got neither more nor fewer attempts than declared.
func KeepTheCount() check.Matcher[Retries] {
	return func(r Retries) check.Finding {
		if total := r.Policy.Total(); total > 0 && r.Policy.Inferred && r.Attempts != total {
			return r.countsForItself()
		}
		return check.Worst(UseEveryAttempt()(r), StopAtTheLimit()(r))
	}
}

func (r Retries) cutShort() check.Finding {
	if r.Policy.Total() == 0 {
		return check.Lacking("policy.retry.attempts", "%d attempts seen; with no number declared, more may follow", r.Attempts)
	}
	return check.Lacking(check.UnlockTime, "%d of %d seen; the rest do not fit in --max-wait", r.Attempts, r.Policy.Total())
}

func (r Retries) countsForItself() check.Finding {
	return check.Lacking("policy.retry.attempts", "made %d attempts where its queue makes %d, so the Worker counts them itself", r.Attempts, r.Policy.Total())
}

// IfRetriesDeclared makes a promise of retries binding.
func IfRetriesDeclared(policy *config.Retry) check.Level {
	return check.MustIf(policy != nil && !policy.Inferred, "the policy declares retries")
}
