package receiver

import (
	"cmp"
	"strconv"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/config"
)

const (
	defaultTolerance    = 5 * time.Minute
	defaultEffectWithin = 2 * time.Second
	// Queues take a dead worker's job back up to two of their usual 30 s locks later.
	twoLocks = time.Minute
	// BullMQ now and then skips a sweep, when its timer beats the expiry of the last one's mark, and takes a third.
	defaultRecoverWithin = twoLocks + 35*time.Second
	// longestRecovery is the longest recover_within that is waited for in earnest, unless --max-wait is longer.
	longestRecovery = 5 * time.Minute
)

// Policy is what the target is held to: what its owner declared, and otherwise what the provider expects.
type Policy struct {
	Tolerance, AckWithin, EffectWithin, RecoverWithin time.Duration
	// Unwaited is a declared recover_within that is too long to wait for. RecoverWithin is then the time that the
	// queue's sweep gets after an advance, or with no such control, the longest wait.
	Unwaited time.Duration
	// Advances is set if the advance control can make that time pass.
	Advances bool
	// Declared holds only what the owner promised, which can back a MUST where a default cannot.
	Declared config.ReceiverPolicy
}

func (r *Run) newPolicy() Policy {
	declared, p := r.Config.Policy, r.Provider
	policy := Policy{
		Tolerance:     declared.Tolerance.Or(cmp.Or(p.Signature.Tolerance, defaultTolerance)),
		AckWithin:     declared.AckWithin.Or(p.Delivery.AckWithin),
		EffectWithin:  declared.EffectWithin.Or(defaultEffectWithin),
		RecoverWithin: declared.RecoverWithin.Or(defaultRecoverWithin),
		Advances:      r.Advances(),
		Declared:      declared,
	}
	if policy.RecoverWithin > max(longestRecovery, r.MaxWait) {
		policy.Unwaited, policy.RecoverWithin = policy.RecoverWithin, defaultRecoverWithin
	}
	if policy.CutsRecoveryShort() {
		policy.RecoverWithin = min(policy.RecoverWithin, r.MaxWait)
	}
	return policy
}

// CutsRecoveryShort reports whether the target gets less time to recover than its owner has declared.
func (p Policy) CutsRecoveryShort() bool { return p.Unwaited > 0 && !p.Advances }

// AdvancesRecovery reports whether the advance control stands in for the declared time to recover.
func (p Policy) AdvancesRecovery() bool { return p.Unwaited > 0 && p.Advances }

// RetryTime is the longest that the declared policy takes for its first n retries, a slow poller included.
func (p Policy) RetryTime(n int) time.Duration {
	var total time.Duration
	for attempt := 1; p.Declared.Retry != nil && attempt <= n; attempt++ {
		total += backoff.Schedule{Policy: p.Declared.Retry}.Longest(attempt) + backoff.Slack
	}
	return total
}

func (p Policy) describe() map[string]string {
	described := map[string]string{
		"tolerance": p.Tolerance.String(), "ack_within": p.AckWithin.String(),
		"effect_within": p.EffectWithin.String(), "recover_within": max(p.RecoverWithin, p.Unwaited).String(),
	}
	if p.Declared.MaxBody > 0 {
		described["max_body"] = p.Declared.MaxBody.String()
	}
	if p.Declared.Lease > 0 {
		described["lease"] = p.Declared.Lease.String()
	}
	if p.Declared.Alerts {
		described["alerts"] = strconv.FormatBool(true)
	}
	return described
}
