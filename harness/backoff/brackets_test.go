package backoff_test

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/config"
)

// bracket looks at made-up gaps from the rungs, as a run with the advance control does.
func bracket(policy *config.Retry, gap func(n int) time.Duration) (b backoff.Brackets) {
	for range backoff.Events {
		var floors, ceilings []time.Duration
		for n := 1; n < policy.Total(); n++ {
			var floor time.Duration
			waited := gap(n)
			for _, rung := range backoff.Rungs(policy, n) {
				if rung.Age >= waited {
					floors, ceilings = append(floors, floor), append(ceilings, rung.Age+50*time.Millisecond)
					break
				}
				floor = rung.Age
			}
		}
		b.Floors, b.Ceilings = append(b.Floors, floors), append(b.Ceilings, ceilings)
	}
	return b
}

func TestOnlyLatenessAtSeveralGapsRulesOutAStall(t *testing.T) {
	policy := &config.Retry{Attempts: 10, First: config.Duration(time.Minute), Factor: 2}
	for lateGaps, recurs := range map[int]bool{2: false, 3: true} {
		seen := bracket(policy, func(n int) time.Duration {
			if n <= lateGaps {
				return 5 * policy.Gap(n)
			}
			return policy.Gap(n)
		})
		NewWithT(t).Expect(seen.Pace(policy)).To(And(HaveField("Outcome", backoff.Broken), HaveField("Recurs", recurs)))
	}
}

func TestSkippedGapsAreJudged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plain := &config.Retry{Attempts: 10, First: config.Duration(time.Minute), Factor: 3, Max: config.Duration(12 * time.Hour)}
	jittered := new(*plain)
	jittered.Jitter = true
	between := func(low, high float64) func(int) time.Duration {
		return func(n int) time.Duration {
			return time.Duration(float64(plain.Gap(n)) * (low + (high-low)*random.Float64()))
		}
	}
	for name, c := range map[string]struct {
		policy       *config.Retry
		gap          func(n int) time.Duration
		pace, jitter backoff.Outcome
	}{
		"exact":            {plain, plain.Gap, backoff.Kept, backoff.Unknown},
		"at once, first":   {plain, func(n int) time.Duration { return plain.Gap(n - 1) }, backoff.Kept, backoff.Unknown},
		"a fifth too soon": {plain, between(0.8, 0.8), backoff.Broken, backoff.Unknown},
		"capped too low":   {plain, func(n int) time.Duration { return min(plain.Gap(n), 6*time.Hour) }, backoff.Broken, backoff.Unknown},
		"too late":         {plain, between(3, 3), backoff.Broken, backoff.Unknown},
		"full jitter":      {jittered, between(0, 1), backoff.Kept, backoff.Kept},
		"a tenth each way": {jittered, between(0.9, 1.1), backoff.Kept, backoff.Kept},
		"half each way":    {jittered, between(0.5, 1.5), backoff.Kept, backoff.Kept},
		"no jitter":        {jittered, plain.Gap, backoff.Kept, backoff.Broken},
		"jitter, no pace":  {jittered, between(0.1, 0.3), backoff.Broken, backoff.Unknown},
	} {
		g, seen := NewWithT(t), bracket(c.policy, c.gap)
		g.Expect(seen.Pace(c.policy)).To(And(HaveField("Outcome", c.pace), HaveField("Slight", false)), name)
		if c.policy.Jitter {
			g.Expect(seen.Jitter(c.policy)).To(HaveField("Outcome", c.jitter), name)
		}
	}
}
