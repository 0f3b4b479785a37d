package receiver

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
)

// Recount is an event that was resent with nothing beside it, and the shared totals that it moved each time.
type Recount struct {
	Type  string
	Moved []string
}

// ResendForTotals resends the events of the rehearsals, and looks at the rows that all plays share. A canary would
// move those too, so it waits by the clock. It skips the scenario if there is no such total.
func (s *Scenario) ResendForTotals(rehearsals []*Rehearsal) (recounts []Recount) {
	if len(s.totals()) == 0 {
		s.Skip("watch saw no amount in a row that several plays share")
	}
	s.Settle()
	var events []*Event
	for _, r := range rehearsals {
		events = append(events, r.events...)
	}
	if len(s.movedBy(events...)) == 0 {
		return nil
	}
	if idle := s.movedBy(); len(idle) > 0 {
		s.Skip("the shared totals move with no event at all: %s", idle[0])
	}
	for _, event := range events {
		if slices.ContainsFunc(recounts, func(r Recount) bool { return r.Type == event.Kind() }) {
			continue
		}
		recount := Recount{event.Kind(), s.movedBy(event)}
		if len(recount.Moved) > 0 && !slices.Equal(recount.Moved, s.movedBy(event)) {
			recount.Moved = nil
		}
		recounts = append(recounts, recount)
	}
	if s.Baseline.probe != nil {
		// What an event of an unknown type moves too is a count of deliveries.
		counted := s.movedBy(s.Baseline.probe)
		for i := range recounts {
			recounts[i].Moved = slices.DeleteFunc(recounts[i].Moved, func(moved string) bool { return slices.Contains(counted, moved) })
		}
	}
	return recounts
}

func (s *Scenario) movedBy(events ...*Event) []string {
	before := s.totals()
	for _, event := range events {
		s.Deliver(event, Variant{What: event.Kind() + " again", disturbed: true})
	}
	s.Sleep(150*time.Millisecond + s.Baseline.Span*3/2)
	return before.Moved(s.totals())
}

func (s *Scenario) totals() outcome.Totals {
	rows, err := s.watcher.Unowned(s.RunCtx)
	if err != nil {
		s.Abort(fmt.Errorf("watch: %w", err))
	}
	return s.books.Totals(rows)
}
