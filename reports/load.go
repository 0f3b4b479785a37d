package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Traffic is what a load run sent and how the target kept up. Times are in seconds.
type Traffic struct {
	// Rate is the requests a second that were asked for, or 0 for as many as possible.
	Rate        float64 `json:"rate"`
	Connections int     `json:"connections"`
	Seconds     float64 `json:"seconds"`
	// Requests is the sum of Events, Duplicates and Forgeries.
	Requests   int     `json:"requests"`
	PerSecond  float64 `json:"per_second"`
	Events     int     `json:"events"`
	Duplicates int     `json:"duplicates"`
	Forgeries  int     `json:"forgeries"`
	// Acknowledged counts the Events that got a 2xx.
	Acknowledged int `json:"acknowledged"`
	// Unsent counts the requests that were due at Rate but never had a free connection.
	Unsent int `json:"unsent,omitempty"`
	// Resent counts the requests that went again because the target had closed a kept connection.
	Resent int `json:"resent,omitempty"`
	// Answers counts by status code, and under "none" the requests that got no answer.
	Answers map[string]int `json:"answers"`
	// Latency is of the valid deliveries that were acknowledged or timed out. At a fixed rate it runs from when a request was due.
	Latency  Percentiles `json:"latency"`
	Deadline float64     `json:"deadline"`
	Series   []Interval  `json:"series,omitempty"`
	// Effects is nil when the run could not see effects.
	Effects *Reconciliation `json:"effects,omitempty"`
}

// Percentiles describe a distribution of times.
type Percentiles struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// Interval is the stretch of a load run that ended At.
type Interval struct {
	At        float64 `json:"at"`
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50"`
	P99       float64 `json:"p99"`
}

// Reconciliation sets acknowledged events against their effects.
type Reconciliation struct {
	// Checked is how many of them were looked up: all, or a sample. Processed and Lost add up to it.
	Checked   int `json:"checked"`
	Processed int `json:"processed"`
	Lost      int `json:"lost"`
	// Doubled counts the processed events that had their effect more than once.
	Doubled int `json:"doubled"`
}

// fact is a named figure or setting.
type fact struct{ Name, Value string }

// facts are the figures of a load run, worded once for every format.
func (t *Traffic) facts() []fact {
	if t == nil {
		return nil
	}
	rate := fmt.Sprintf("%.0f/s over %s for %s", t.PerSecond, Plural(t.Connections, "connection"), duration(t.Seconds))
	if t.Rate > 0 {
		rate += fmt.Sprintf(" (asked for %g/s)", t.Rate)
	}
	var answers []string
	for _, status := range slices.Sorted(maps.Keys(t.Answers)) {
		answers = append(answers, fmt.Sprintf("%s × %d", status, t.Answers[status]))
	}
	if t.Resent > 0 {
		answers = append(answers, fmt.Sprintf("%d sent again after a kept connection closed", t.Resent))
	}
	l := t.Latency
	facts := []fact{
		{"sent", fmt.Sprintf("%s: %d new, %d duplicate, %d forged", Plural(t.Requests, "request"), t.Events, t.Duplicates, t.Forgeries)},
		{"rate", rate},
		{"answers", strings.Join(answers, ", ")},
		{"latency", fmt.Sprintf("p50 %s, p90 %s, p99 %s, p99.9 %s, max %s; deadline %s",
			duration(l.P50), duration(l.P90), duration(l.P99), duration(l.P999), duration(l.Max), duration(t.Deadline))},
	}
	if e := t.Effects; e != nil {
		sample := ""
		if e.Checked < t.Acknowledged {
			sample = fmt.Sprintf("of %d looked up, ", e.Checked)
		}
		facts = append(facts, fact{"effects", fmt.Sprintf("%d acknowledged; %s%d processed, %d lost, %d doubled",
			t.Acknowledged, sample, e.Processed, e.Lost, e.Doubled)})
	}
	return facts
}
