package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

const (
	defaultFactor = 2
	maxAttempts   = 10000
	// longestGap keeps unbounded growth, and sums of it, from overflowing.
	longestGap = 7 * 24 * time.Hour
)

// Retry is a declared retry policy, the same in every role.
type Retry struct {
	// Attempts counts the first one too.
	Attempts int `yaml:"attempts"`
	// First is the gap between the first attempt and the second.
	First Duration `yaml:"first"`
	// Factor multiplies each gap to give the next. The default is 2.
	Factor float64 `yaml:"factor"`
	// Max caps a gap. Retry-After overrides it.
	Max Duration `yaml:"max"`
	// Schedule lists the gaps, in place of first, factor and max.
	Schedule []Duration `yaml:"schedule"`
	// Jitter lets a gap be anything from 0 to 1.5 times its step.
	Jitter bool `yaml:"jitter"`
	// On4xx says whether a 4xx is retried. With false, 429 still is.
	On4xx *bool `yaml:"on_4xx"`

	// Inferred is set if a Worker's settings gave the policy, which is then no promise.
	Inferred bool
	// Hurried, if set, is the real time within which a long gap passes, as it does for a Worker's queue.
	Hurried time.Duration
}

// Total is the declared number of attempts, the first included, or 0 if there is none.
func (r *Retry) Total() int {
	switch {
	case r == nil:
		return 0
	case r.Attempts == 0 && len(r.Schedule) > 0:
		return len(r.Schedule) + 1
	default:
		return r.Attempts
	}
}

// Gap is the declared wait after attempt n, counted from 1, or 0 if there is none.
// A schedule repeats its last gap.
func (r *Retry) Gap(n int) time.Duration {
	if r == nil || n < 1 {
		return 0
	}
	if len(r.Schedule) > 0 {
		return r.Schedule[min(n, len(r.Schedule))-1].Std()
	}
	if r.First == 0 {
		return 0
	}
	factor, limit := cmp.Or(r.Factor, defaultFactor), r.Max.Or(max(longestGap, r.First.Std()))
	return time.Duration(min(float64(r.First)*math.Pow(factor, float64(n-1)), float64(limit)))
}

// Gaps lists the declared waits between all attempts. It is empty when the
// policy leaves out either the number of attempts or their timing.
func (r *Retry) Gaps() []time.Duration {
	if r.Total() < 2 || (r.First == 0 && len(r.Schedule) == 0) {
		return nil
	}
	gaps := make([]time.Duration, r.Total()-1)
	for i := range gaps {
		gaps[i] = r.Gap(i + 1)
	}
	return gaps
}

func (r *Retry) validate() error {
	switch {
	case r.Total() > maxAttempts:
		return fmt.Errorf("attempts may be at most %d", maxAttempts)
	case len(r.Schedule) > 0 && (r.First != 0 || r.Factor != 0):
		return errors.New("schedule lists the gaps, so leave out first and factor")
	case r.Factor != 0 && r.Factor < 1:
		return errors.New("factor must be at least 1")
	case r.Max != 0 && r.Max < r.First:
		return errors.New("max is shorter than first")
	}
	return nil
}

// Describe gives what is declared by configuration key, for a report. A nil policy declares nothing.
func (r *Retry) Describe() map[string]string {
	if r == nil || r.Inferred {
		return nil
	}
	described := map[string]string{"retry.jitter": strconv.FormatBool(r.Jitter)}
	if r.Total() > 0 {
		described["retry.attempts"] = strconv.Itoa(r.Total())
	}
	if gaps := r.Gaps(); len(gaps) > 0 {
		described["retry.schedule"] = fmt.Sprint(gaps[:min(len(gaps), 20)])
	}
	if r.On4xx != nil {
		described["retry.on_4xx"] = strconv.FormatBool(*r.On4xx)
	}
	return described
}
