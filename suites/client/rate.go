package client

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
)

// A rate such as 20/s does not say how it is counted, so calls keep it if they fit either usual
// reading. Both functions take the times of a backlog of calls, in order, and leave room for noise.

// fitsBucket reports whether a token bucket that holds one period's allowance would let the calls through.
func fitsBucket(rate config.Rate, times []time.Duration) bool {
	var repaid time.Duration // when the bucket will have made up for the calls so far
	for _, at := range times {
		if repaid = max(repaid, at) + rate.Per/time.Duration(rate.Count); repaid-at > rate.Per*6/5 {
			return false
		}
	}
	return true
}

// fitsWindows reports whether each allowance after the first took a period. The first is left out
// because a fixed window may end just after it. There must be more than two allowances of calls.
func fitsWindows(rate config.Rate, times []time.Duration) bool {
	var spans []time.Duration
	for i := rate.Count; i+rate.Count < len(times); i++ {
		spans = append(spans, times[i+rate.Count]-times[i])
	}
	slices.Sort(spans)
	return spans[0] >= rate.Per/2 && spans[len(spans)/2] >= rate.Per*4/5
}
