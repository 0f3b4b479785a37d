package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// chart is a plot laid out in percentages of its box, so that its text keeps its size on any screen.
type chart struct {
	Title          string
	XTicks, YTicks []tick
	Series         []series
}

type tick struct {
	At    string
	Label string
}

type point struct{ X, Y float64 }

// series is drawn as its Shape says: "dots", "line", "line second", "line limit" or "band".
type series struct {
	Name, Shape string
	Points      []point
}

// Path is the points as an SVG polyline takes them.
func (s series) Path() string {
	var path strings.Builder
	for _, p := range s.Points {
		fmt.Fprintf(&path, "%.2f,%.2f ", p.X, p.Y)
	}
	return path.String()
}

// axis runs from zero to a round number.
type axis struct{ step, top float64 }

func newAxis(highest, smallestStep float64) axis {
	rough := max(highest/4, smallestStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	return axis{step, step * max(math.Ceil(highest/step), 1)}
}

func (a axis) ticks(label func(float64) string, flipped bool) []tick {
	var ticks []tick
	for value := 0.0; value < a.top+a.step/2; value += a.step {
		at := 100 * value / a.top
		if flipped {
			at = 100 - at
		}
		ticks = append(ticks, tick{percent(at), label(value)})
	}
	return ticks
}

func percent(value float64) string { return fmt.Sprintf("%.2f%%", value) }

// plot scales the series to their box, and labels the y axis. The x axis runs from zero to width.
func plot(title string, width float64, xTicks []tick, yLabel func(float64) string, all ...series) chart {
	all = slices.DeleteFunc(all, func(s series) bool { return len(s.Points) == 0 })
	highest := 0.0
	for _, s := range all {
		for _, p := range s.Points {
			highest = max(highest, p.Y)
		}
	}
	y := newAxis(highest, 1e-6)
	for _, s := range all {
		for i, p := range s.Points {
			s.Points[i] = point{100 * p.X / width, 100 - 100*p.Y/y.top}
		}
	}
	return chart{title, xTicks, y.ticks(yLabel, true), all}
}

// charts plots the gaps that were seen against the declared ones.
func (r *Retries) charts() []chart {
	if r == nil {
		return nil
	}
	seen, declared := series{Name: "seen", Shape: "dots"}, series{Name: "declared", Shape: "line limit"}
	allowed := series{Name: "allowed with jitter", Shape: "band"}
	retries := len(r.Declared)
	for event, gaps := range r.Seen {
		retries = max(retries, len(gaps))
		// Each event stands a little to the side, so that equal gaps do not hide one another.
		offset := 0.3 + 0.4*(float64(event)+0.5)/float64(len(r.Seen))
		for i, gap := range gaps {
			seen.Points = append(seen.Points, point{float64(i) + offset, gap})
		}
	}
	if retries == 0 {
		return nil
	}
	for i, gap := range r.Declared {
		from, to := float64(i), float64(i+1)
		declared.Points = append(declared.Points, point{from, gap}, point{to, gap})
		if r.Jitter {
			allowed.Points = append(allowed.Points, point{from, 0}, point{from, 1.5 * gap}, point{to, 1.5 * gap}, point{to, 0})
		}
	}
	var ticks []tick
	for i := 0; i < retries; i += 1 + retries/12 {
		ticks = append(ticks, tick{percent(100 * (float64(i) + 0.5) / float64(retries)), fmt.Sprint(i + 1)})
	}
	return []chart{plot("Wait before each retry", float64(retries), ticks, duration, allowed, declared, seen)}
}

// charts plots latency and throughput over the run.
func (t *Traffic) charts() []chart {
	if t == nil || len(t.Series) == 0 {
		return nil
	}
	x := newAxis(t.Series[len(t.Series)-1].At, 1e-3)
	over := func(name, shape string, value func(Interval) float64) series {
		s := series{Name: name, Shape: shape, Points: []point{{0, value(t.Series[0])}}}
		for _, interval := range t.Series {
			s.Points = append(s.Points, point{interval.At, value(interval)})
		}
		return s
	}
	latency := []series{
		over("p50", "line second", func(i Interval) float64 { return i.P50 }),
		over("p99", "line", func(i Interval) float64 { return i.P99 }),
	}
	// A distant deadline would press the lines flat.
	if t.Deadline < 10*t.Latency.Max {
		latency = append(latency, over("deadline", "line limit", func(Interval) float64 { return t.Deadline }))
	}
	rate := []series{over("completed", "line", func(i Interval) float64 { return i.PerSecond })}
	if t.Rate > 0 {
		rate = append(rate, over("asked for", "line limit", func(Interval) float64 { return t.Rate }))
	}
	ticks := x.ticks(duration, false)
	return []chart{
		plot("Latency", x.top, ticks, duration, latency...),
		plot("Requests a second", x.top, ticks, func(n float64) string { return fmt.Sprintf("%.6g", n) }, rate...),
	}
}
