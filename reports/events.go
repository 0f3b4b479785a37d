package reports

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// EventType is one row of the table of event types against checks.
type EventType struct {
	Type string `json:"type"`
	// Did lists its effects in a few words each. Unseen is set if the run had no way to see any.
	Did    []string `json:"did,omitempty"`
	Unseen bool     `json:"unseen,omitempty"`
	// Checks has its outcome in each check of the flows, by the last part of the check's id.
	Checks map[string]Outcome `json:"checks" mask:"never"`
}

// EventTable is the table of event types against checks, with its heading first. Types with no effect, and nothing
// against them, are left to Idle.
func (r *Report) EventTable() (rows [][]string) {
	checks := r.eventChecks()
	marks := map[Outcome]string{Pass: "ok", Fail: "FAIL", Warn: "warn", Inconclusive: "?"}
	for _, event := range r.EventTypes {
		if event.idle() {
			continue
		}
		row := []string{event.Type}
		for _, check := range checks {
			row = append(row, cmp.Or(marks[event.Checks[check]], "-"))
		}
		did := shorten(cmp.Or(strings.Join(event.Did, ", "), "nothing"), 100)
		if event.Unseen {
			did = "not seen"
		}
		rows = append(rows, append(row, did))
	}
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, slices.Concat([]string{"event type"}, checks, []string{"did"}))
}

// eventChecks lists the table's columns, the plainest disturbance first. Any other check follows in the order of its name.
func (r *Report) eventChecks() []string {
	order := []string{"clean", "duplicate", "race", "replayed", "swapped", "reversed", "all-at-once", "any-schedule", "beside", "same-second", "unpaid", "one-payment"}
	all := map[string]Outcome{}
	for _, event := range r.EventTypes {
		maps.Copy(all, event.Checks)
	}
	rank := func(check string) uint { return uint(slices.Index(order, check)) } //nolint:gosec // absent sorts last
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

func (e EventType) idle() bool { return len(e.Did) == 0 && !e.Unseen && e.Checks["clean"] == Pass }

// Idle names the event types and the flows that had no effect, or is empty.
func (r *Report) Idle() string {
	var types []string
	for _, event := range r.EventTypes {
		if event.idle() {
			types = append(types, event.Type)
		}
	}
	if len(types) == 0 {
		return ""
	}
	text := "Accepted with no effect: " + strings.Join(types, ", ") + "."
	if len(r.IdleFlows) > 0 {
		text += " Flows with no effect: " + strings.Join(r.IdleFlows, ", ") + "."
	}
	return text
}

// NoHandler is what a report says first if no event of its flows did anything, or else empty.
func (r *Report) NoHandler() string {
	switch {
	case len(r.EventTypes) == 0, slices.ContainsFunc(r.EventTypes, func(e EventType) bool { return len(e.Did) > 0 }):
		return ""
	case r.EventTypes[0].Unseen:
		return "No handler was seen to do anything: the run had no way to see effects. receiver.watch gives it one."
	default:
		return "No handler was seen to do anything for any event of the flows."
	}
}
