package client

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
)

func TestARateIsKeptUnderAnyUsualReading(t *testing.T) {
	const ms = time.Millisecond
	rate := config.Rate{Count: 20, Per: time.Second}
	// Each limiter gives the time of its kth call.
	even := func(gap time.Duration) func(time.Duration) time.Duration {
		return func(k time.Duration) time.Duration { return k * gap }
	}
	bucket := func(burst, fastest time.Duration) func(time.Duration) time.Duration {
		return func(k time.Duration) time.Duration { return max(k*fastest, (k+1-burst)*50*ms) }
	}
	window := func(size, firstEnds time.Duration) func(time.Duration) time.Duration {
		return func(k time.Duration) time.Duration { return max(0, (k/size-1)*time.Second+firstEnds) + k%size*ms }
	}
	for name, c := range map[string]struct {
		limiter func(time.Duration) time.Duration
		calls   int
		kept    bool
	}{
		"evenly paced":                    {even(50 * ms), 61, true},
		"token bucket":                    {bucket(20, ms), 61, true},
		"token bucket of a slow client":   {bucket(20, 35*ms), 160, true},
		"sliding window":                  {window(20, time.Second), 61, true},
		"fixed window that is soon over":  {window(20, 25*ms), 61, true},
		"no limit":                        {even(ms), 61, false},
		"twice the pace":                  {even(25 * ms), 61, false},
		"half as fast again":              {even(33 * ms), 160, false},
		"a window of 30":                  {window(30, time.Second), 61, false},
		"a window of 40":                  {window(40, time.Second), 61, false},
		"a bucket of two periods' tokens": {bucket(40, ms), 61, false},
	} {
		times := make([]time.Duration, c.calls)
		for k := range times {
			times[k] = c.limiter(time.Duration(k))
		}
		NewWithT(t).Expect(fitsBucket(rate, times) || fitsWindows(rate, times)).To(Equal(c.kept), name)
	}
}
