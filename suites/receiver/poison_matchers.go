package receiver

import (
	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/suites/check"
)

// BackOffAs holds if the gaps between attempts keep to the policy.
func BackOffAs(policy *config.Retry) check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		return check.Paced(backoff.Pace(policy, seen.gaps)).Plotting(seen.gaps.Plot(policy))
	}
}

// BeTriedAs holds if the event had as many attempts as the policy says.
func BeTriedAs(policy *config.Retry) check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		most := policy.Total()
		if backoff.StartsAtOnce(policy, seen.gaps) {
			most++
		}
		switch {
		case seen.attempts < seen.followed:
			return check.Unmet("gave up after %d attempts; want %d", seen.attempts, max(policy.Total(), seen.followed)).ToConfirm()
		case policy.Total() == 0:
			return check.Inapplicable("policy.retry declares no number of attempts")
		case seen.attempts > most:
			return check.Unmet("made at least %d attempts; want %d", seen.attempts, policy.Total()).ToConfirm()
		default:
			return check.Met("%d of %d seen", seen.attempts, policy.Total())
		}
	}
}

// onceExhausted applies a matcher only if the run could wait for the last attempt.
func onceExhausted(policy *config.Retry, matcher check.Matcher[poisoning]) check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if policy != nil && seen.followed != policy.Total() {
			return check.Inapplicable("the last attempt comes after --max-wait: %d of %d seen", seen.attempts, policy.Total())
		}
		return matcher(seen)
	}
}

// BeADeadLetter holds if the dead_letters control found the event.
func BeADeadLetter() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.dead {
			return check.Met("was among the dead letters after %d attempts", seen.attempts)
		}
		return check.Unmet("an acknowledged event failed %d times, and is not among the dead letters", seen.attempts).ToConfirm()
	}
}

// RaiseAnAlert holds if the alert URL was called.
func RaiseAnAlert() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.alerted {
			return check.Met("posted an alert after %d attempts", seen.attempts)
		}
		return check.Unmet("an event failed %d times, and nothing was posted to the alert URL", seen.attempts).ToConfirm()
	}
}

// BeRedrivenOnce holds if the redriven event had exactly one effect.
func BeRedrivenOnce() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.redriven == nil {
			return check.Inapplicable("there was no dead letter to redrive")
		}
		return HaveOneEffect()(*seen.redriven)
	}
}
