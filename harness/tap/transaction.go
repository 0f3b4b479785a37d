package tap

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/step"
)

// Failure is the text of the error with which a tap fails a step.
const Failure = "hookgauge failed this step on purpose"

// Transactions turns the statements of one SQL connection into steps.
type Transactions struct {
	Link *Link
	// Open is set inside a transaction.
	Open bool

	unit *step.Unit
	// written names the transaction's first writes.
	written []string
}

// Run reports a statement that is about to run. The ticket is nil unless it is a step: a write, or the commit of one.
func (t *Transactions) Run(s step.Statement, values ...[]byte) (unit *step.Unit, ticket *step.Ticket) {
	const mostNamed = 4
	if !t.Open || t.unit == nil {
		t.unit, t.written = t.Link.Steps.NewUnit(), nil
	}
	unit, wasOpen := t.unit, t.Open
	t.Open = s.Begins || t.Open && !s.Commits && !s.RollsBack
	switch {
	case s.Writes():
		write := s.Step(t.Link.Source)
		write.Uncommitted = t.Open
		if len(t.written) < mostNamed && !slices.Contains(t.written, s.Name) {
			t.written = append(t.written, s.Name)
		}
		if ticket = t.Link.Before(unit, write, values...); ticket.Fails() && !wasOpen {
			t.Open = false
		}
	case s.Commits && len(t.written) > 0:
		ticket = t.Link.Before(unit, step.CommitOf(t.Link.Source, t.written))
	default:
		unit.Saw(values...)
	}
	if s.Commits || s.RollsBack {
		t.unit = nil
	}
	return unit, ticket
}

// Answer gathers the values that a step returned, up to a bound.
type Answer struct {
	Values [][]byte
	size   int
}

// Add keeps copies of the values.
func (a *Answer) Add(values ...[]byte) {
	const largest = 4 << 20
	for _, value := range values {
		if a.size += len(value) + 1; a.size <= largest {
			a.Values = append(a.Values, slices.Clone(value))
		}
	}
}
