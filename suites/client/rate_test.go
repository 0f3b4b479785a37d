package client

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
)

func TestARateIsKeptUnderAnyUsualReading(t *testing.T) {
	rate := config.Rate{Count: 20, Per: time.Second}
	// A limiter gives the time of its kth call, in milliseconds.
	type limiter func(k int) int
	even := func(gap int) limiter { return func(k int) int { return k * gap } }
	bucket := func(burst, fastest int) limiter { return func(k int) int { return max(k*fastest, (k+1-burst)*50) } }
	window := func(size, firstEnds int) limiter {
		return func(k int) int { return max(0, (k/size-1)*1000+firstEnds) + k%size }
	}
	for name, c := range map[string]struct {
		limiter limiter
		calls   int
		kept    bool
	}{
		"evenly paced":                    {even(50), 61, true},
		"token bucket":                    {bucket(20, 1), 61, true},
		"token bucket of a slow client":   {bucket(20, 35), 160, true},
		"sliding window":                  {window(20, 1000), 61, true},
		"fixed window that is soon over":  {window(20, 25), 61, true},
		"no limit":                        {even(1), 61, false},
		"twice the pace":                  {even(25), 61, false},
		"half as fast again":              {even(33), 160, false},
		"a window of 30":                  {window(30, 1000), 61, false},
		"a window of 40":                  {window(40, 1000), 61, false},
		"a bucket of two periods' tokens": {bucket(40, 1), 61, false},
	} {
		times := make([]time.Duration, c.calls)
		for k := range times {
			times[k] = time.Duration(c.limiter(k)) * time.Millisecond
		}
		NewWithT(t).Expect(fitsBucket(rate, times) || fitsWindows(rate, times)).To(Equal(c.kept), name)
	}
}
