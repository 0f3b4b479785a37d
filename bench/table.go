package main

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"time"
)

// sample is one measurement. A variant fills in what it can see.
type sample struct {
	count   int
	elapsed time.Duration
	p99     time.Duration
	usage
}

func rate(s sample) float64         { return float64(s.count) / s.elapsed.Seconds() }
func perCPUSecond(s sample) float64 { return float64(s.count) / s.cpu.Seconds() }
func cpuMicros(s sample) float64    { return 1e6 / perCPUSecond(s) }
func p99Millis(s sample) float64    { return s.p99.Seconds() * 1000 }
func millis(s sample) float64       { return s.elapsed.Seconds() * 1000 }
func megabytes(s sample) float64    { return float64(s.peakBytes) / 1e6 }

// series is a variant's samples, one for each round.
type series []sample

// interleave measures each variant in turn, round after round, so that a noisy
// spell hits them alike. A nil variant gets an empty series.
func (b *bench) interleave(variants ...func() sample) []series {
	all := make([]series, len(variants))
	for range b.rounds {
		for i, measure := range variants {
			if check(b.ctx.Err()); measure != nil {
				all[i] = append(all[i], measure())
			}
		}
	}
	return all
}

// ifInstalled returns the variant, or nil if its program is missing.
func ifInstalled(program string, variant func() sample) func() sample {
	if _, err := exec.LookPath(program); err != nil {
		return nil
	}
	return variant
}

func (s series) median(metric func(sample) float64) float64 {
	values := make([]float64, len(s))
	for i, one := range s {
		values[i] = metric(one)
	}
	return median(values)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func p99(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)*99/100]
}

// goal bounds a figure or a ratio. The zero goal is none.
type goal struct{ atLeast, atMost float64 }

func (g goal) judge(value float64) string {
	verdict := map[bool]string{true: "yes", false: "**no**"}
	switch {
	case g.atLeast > 0:
		return fmt.Sprintf("≥ %g | %s", g.atLeast, verdict[value >= g.atLeast])
	case g.atMost > 0:
		return fmt.Sprintf("≤ %g | %s", g.atMost, verdict[value <= g.atMost])
	}
	return " | "
}

func figure(what string, metric func(sample) float64, ours series, want goal) {
	value := ours.median(metric)
	fmt.Printf("| %s | %s | | | %s |\n", what, rounded(value), want.judge(value))
}

// compare prints the median of the rounds' ratios, which need not be the ratio of the medians.
func compare(what string, metric func(sample) float64, ours series, peer string, theirs series, want goal) {
	if len(theirs) == 0 {
		fmt.Printf("| %s | %s | %s: not installed | | | |\n", what, rounded(ours.median(metric)), peer)
		return
	}
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = metric(ours[i]) / metric(theirs[i])
	}
	ratio := median(ratios)
	fmt.Printf("| %s | %s | %s: %s | %.2f | %s |\n",
		what, rounded(ours.median(metric)), peer, rounded(theirs.median(metric)), ratio, want.judge(ratio))
}

func rounded(value float64) string {
	switch {
	case value >= 1000:
		return fmt.Sprintf("%.0f", math.Round(value/100)*100)
	case math.Abs(value) >= 20:
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.1f", value)
}
