// Package backoff judges the gaps seen between attempts against a declared retry policy.
//
// It is pure, and every role shares it. A busy machine, a queue or a poller only ever lengthens a
// gap, and jitter may shorten any one gap to nothing, so no verdict rests on a single gap.
package backoff

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reports"
)

// Seen holds, for each event that kept failing, the gaps between its attempts. The lists may differ in length.
type Seen [][]time.Duration

// Gaps returns the time from the end of each of one event's attempts to the arrival of the next, by the caller's clock.
func Gaps(attempts []scripted.Call) []time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(attempts); i++ {
		ended := attempts[i-1].EndedOrArrived()
		gaps = append(gaps, max(0, attempts[i].Arrived.Sub(ended)+attempts[i].Ahead()-attempts[i-1].Ahead()))
	}
	return gaps
}

// Depth is the length of the longest list.
func (s Seen) Depth() int {
	depth := 0
	for _, gaps := range s {
		depth = max(depth, len(gaps))
	}
	return depth
}

// Sooner returns the gaps with the first of each event shortened by a lag, which may hide that a retry was immediate.
func (s Seen) Sooner(lag time.Duration) Seen {
	sooner := make(Seen, len(s))
	for i, gaps := range s {
		if sooner[i] = slices.Clone(gaps); len(gaps) > 0 {
			sooner[i][0] = max(0, gaps[0]-lag)
		}
	}
	return sooner
}

// at returns every event's nth gap, counted from 1.
func (s Seen) at(n int) sample {
	var found sample
	for _, gaps := range s {
		if n <= len(gaps) {
			found = append(found, gaps[n-1])
		}
	}
	slices.Sort(found)
	return found
}

// sample is gaps in rising order.
type sample []time.Duration

func (s sample) quantile(q float64) time.Duration { return s[int(q*float64(len(s)-1)+0.5)] }
func (s sample) median() time.Duration            { return s.quantile(0.5) }
func (s sample) spread() time.Duration            { return s.quantile(0.9) - s.quantile(0.1) }

func (s sample) below(limit time.Duration) int {
	n, _ := slices.BinarySearch(s, limit)
	return n
}

func (s sample) String() string {
	low, high := s.quantile(0.1), s.quantile(0.9)
	if high-low <= s.median()/10+5*time.Millisecond {
		return Round(s.median()).String()
	}
	return fmt.Sprintf("%s to %s", Round(low), Round(high))
}

// String describes the schedule, such as "gaps of 200ms, 210ms to 390ms, 800ms".
func (s Seen) String() string {
	const shown = 8
	if s.Depth() == 0 {
		return "no retry"
	}
	var parts []string
	for n := 1; n <= min(s.Depth(), shown); n++ {
		parts = append(parts, s.at(n).String())
	}
	if s.Depth() > shown {
		parts = append(parts, fmt.Sprintf("and %d more", s.Depth()-shown))
	}
	return "gaps of " + strings.Join(parts, ", ")
}

// Plot returns the gaps as evidence for a report. The policy may be nil.
func (s Seen) Plot(policy *config.Retry) *reports.Retries {
	const events, gaps = 50, 30
	seconds := func(list []time.Duration) []float64 {
		out := make([]float64, min(len(list), gaps))
		for i := range out {
			out[i] = list[i].Round(time.Millisecond).Seconds()
		}
		return out
	}
	plot := &reports.Retries{Declared: seconds(policy.Gaps()), Jitter: policy != nil && policy.Jitter}
	for _, list := range s[:min(len(s), events)] {
		plot.Seen = append(plot.Seen, seconds(list))
	}
	return plot
}

// Round keeps as much of a measured time as a reader can use.
func Round(d time.Duration) time.Duration {
	switch {
	case d >= 10*time.Second:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	case d >= 100*time.Millisecond:
		return d.Round(10 * time.Millisecond)
	default:
		return d.Round(time.Millisecond)
	}
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
