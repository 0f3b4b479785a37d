package backoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
)

// Outcome is what the gaps show.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota // too few gaps
	Blurred                // enough gaps, which show neither
	Kept
	Broken
)

// Verdict is an outcome with the sentence that explains it. Callers confirm a Broken one alone.
type Verdict struct {
	Outcome Outcome
	Message string
	// Slight is set on a Broken verdict that a timid reading of the policy could also explain, and on a Kept one that noise could.
	Slight bool
	// Recurs is set on a Broken verdict that so many separate gaps bear out that no stall explains it.
	Recurs bool
}

func verdict(outcome Outcome, format string, args ...any) Verdict {
	return Verdict{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

const (
	// Events is how many failing events it takes to judge a policy with jitter. One is enough without.
	Events = 24
	// Slack is what a poller that wakes every second, on a busy machine, may add to any gap.
	Slack = 1250 * time.Millisecond

	// Chances that full jitter, the most hurried legitimate policy, gives gaps as short as those seen.
	convicting = 1e-7
	suspicious = 1e-2

	// maxDepth bounds the work on a target that retries in a tight loop.
	maxDepth = 64
)

// Longest is the most that a target which keeps the policy waits after attempt n, without Slack.
func Longest(policy *config.Retry, n int) time.Duration {
	if policy != nil && policy.Jitter {
		return scale(policy.Gap(n), 1.5)
	}
	return policy.Gap(n)
}

// tooLate is beyond any gap after attempt n. Decorrelated jitter reaches three times a step, however it is declared.
func tooLate(policy *config.Retry, n int) time.Duration { return 2*Longest(policy, n) + Slack }

// Pace judges whether retries come neither sooner nor later than declared. It allows any jitter
// that the policy declares, and one immediate retry. With no gaps declared, it only asks that
// retries do not run in a tight loop.
func Pace(policy *config.Retry, seen Seen) Verdict {
	switch {
	case seen.Depth() == 0:
		return verdict(Unknown, "no retry was seen")
	case policy.Gap(1) == 0:
		return undeclaredPace(seen)
	}
	steps := align(policy, seen)
	for n := 1; n <= min(seen.Depth(), maxDepth); n++ {
		gaps := seen.at(n)
		if gaps.quantile(0.25) > tooLate(policy, n) {
			return verdict(Broken, "waited %s after attempt %d; the policy says %s", gaps, n, policy.Gap(n))
		}
		switch {
		case n == 1:
		case policy.Jitter && hurry(steps, seen, n) < convicting:
			return verdict(Broken, "retried with %s; too short for jitter on a step of %s after attempt %d", seen, steps(n), n)
		case !policy.Jitter && tooSoon(gaps, steps(n)):
			return verdict(Broken, "retried with %s; the policy says %s after attempt %d, with no jitter", seen, steps(n), n)
		}
	}
	return verdict(Kept, "retried with %s", seen)
}

// PaceBehind is [Pace] for a target whose queue adds a lag to each gap, which may hide an immediate retry.
func PaceBehind(policy *config.Retry, seen Seen, lag time.Duration) Verdict {
	paced, sooner := Pace(policy, seen), seen.Sooner(lag)
	// A shorter first gap also makes constant gaps seem to grow, which is no excuse.
	if paced.Outcome == Broken && policy.Gap(1) > 0 && StartsAtOnce(policy, sooner) && Pace(policy, sooner).Outcome == Kept {
		return verdict(Blurred, "%s could be an immediate retry and then the policy", seen)
	}
	return paced
}

// WantsMore reports whether jittered gaps look too short, yet are too few for [Pace] to say so.
// Another round of failing events settles it.
func WantsMore(policy *config.Retry, seen Seen) bool {
	if policy.Gap(1) == 0 || !policy.Jitter || seen.Depth() == 0 || Pace(policy, seen).Outcome == Broken {
		return false
	}
	steps := align(policy, seen)
	for n := 2; n <= min(seen.Depth(), maxDepth); n++ {
		if hurry(steps, seen, n) < suspicious {
			return true
		}
	}
	return false
}

// StartsAtOnce reports whether the first retry is an immediate one, which comes before the
// declared schedule and need not count towards its attempts.
func StartsAtOnce(policy *config.Retry, seen Seen) bool {
	if seen.Depth() == 0 {
		return false
	}
	first, step := seen.at(1), policy.Gap(1)
	switch {
	case step == 0:
		return first.median() < 50*time.Millisecond
	case policy.Jitter && len(first) >= Events/3:
		return chance(first, slices.Repeat([]time.Duration{step}, len(first))) < suspicious/10
	case policy.Jitter:
		return first.median() < step/4
	default:
		return tooSoon(first, step)
	}
}

func undeclaredPace(seen Seen) Verdict {
	const tight, polled, run = 25 * time.Millisecond, 100 * time.Millisecond, 3
	// A quick poller lengthens every gap of a tight loop alike.
	short := min(max(tight, scale(seen.at(1).median(), 1.5)), polled)
	if last := min(seen.Depth(), maxDepth); last >= run && seen.at(last).median() < short && seen.at(last-1).median() < short {
		return verdict(Broken, "retried with %s; want gaps that grow", seen)
	}
	return verdict(Kept, "retried with %s", seen)
}

// align returns the step that each gap is held to.
func align(policy *config.Retry, seen Seen) func(n int) time.Duration {
	if StartsAtOnce(policy, seen) {
		return func(n int) time.Duration { return min(policy.Gap(max(1, n-1)), policy.Gap(n)) }
	}
	return policy.Gap
}

func tooSoon(gaps sample, step time.Duration) bool {
	return gaps.median() < scale(step, 0.7)-5*time.Millisecond
}

// hurry is the chance that full jitter makes the nth gaps, or the gaps from the nth on, as short as they were.
func hurry(steps func(int) time.Duration, seen Seen, n int) float64 {
	// Decorrelated jitter trails any exponential that bounds it, but it does grow.
	grown := scale(max(steps(1), seen.at(1).quantile(0.9)), 1.5)
	last := min(seen.Depth(), n+Events)
	if seen.at(n).median() > steps(1)/2 && max(seen.at(n).quantile(0.9), seen.at(last).quantile(0.9)) > grown {
		return 1
	}
	least := 1.0
	var gaps sample
	var limits []time.Duration
	for k := n; k <= last; k++ {
		at := seen.at(k)
		gaps = append(gaps, at...)
		limits = append(limits, slices.Repeat([]time.Duration{steps(k)}, len(at))...)
		if k == n || k == last {
			slices.Sort(gaps)
			least = min(least, chance(gaps, limits))
		}
	}
	return least
}

// chance is how likely draws from 0 to each limit are to stay as low as the gaps did.
// Up to a sixth of the gaps may be outliers, which a busy machine delayed.
func chance(gaps sample, limits []time.Duration) float64 {
	least := 1.0
	for _, outliers := range []int{0, len(gaps) / 12, len(gaps) / 6} {
		bar := gaps[len(gaps)-1-outliers]
		// above[i] is the chance that exactly i of the draws so far were over the bar.
		above := make([]float64, outliers+1)
		above[0] = 1
		for _, limit := range limits {
			under := min(1, float64(bar+time.Millisecond)/float64(max(limit, 1)))
			for i := outliers; i > 0; i-- {
				above[i] = above[i]*under + above[i-1]*(1-under)
			}
			above[0] *= under
		}
		total := 0.0
		for _, p := range above {
			total += p
		}
		least = min(least, total)
	}
	return least
}
