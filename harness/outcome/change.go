package outcome

import (
	"cmp"
	"fmt"
	"slices"
)

// change is something that one step did: it added or removed a row, or gave a column another value.
type change struct {
	before, after *record
	column        string
}

func (c *Clean) changes(before, after Snapshot) (all []change) {
	for _, at := range c.compared() {
		for _, row := range after.in(at) {
			old := before.find(row)
			if old == nil {
				all = append(all, change{after: row})
				continue
			}
			for _, name := range differing(old, row, c) {
				all = append(all, change{old, row, name})
			}
		}
		for _, row := range before.in(at) {
			if after.find(row) == nil {
				all = append(all, change{before: row})
			}
		}
	}
	return all
}

func (ch change) String() string {
	switch {
	case ch.before == nil && ch.after.Kind == State:
		return "state " + ch.after.cells[""].String()
	case ch.before == nil:
		return "+" + ch.after.Table
	case ch.after == nil:
		return "-" + ch.before.Table
	case ch.after.cells[ch.column].form == number:
		return fmt.Sprintf("%s %+g", label(ch.after.place(), ch.column), ch.rise())
	case !isWord(ch.after.cells[ch.column].shown):
		return label(ch.after.place(), ch.column)
	default:
		return fmt.Sprintf("%s %s", label(ch.after.place(), ch.column), ch.after.cells[ch.column])
	}
}

// Did lists what a step did, in a few words each. It is empty for a step with no effect.
func (c *Clean) Did(step int) (did []string) {
	for _, ch := range c.changes(c.after[step], c.after[step+1]) {
		if said := ch.String(); !slices.Contains(did, said) {
			did = append(did, said)
		}
	}
	return did
}

// Solid reports whether a step did more than add rows with no amount, which could yet turn out to be a queue's.
func (c *Clean) Solid(step int) bool {
	return slices.ContainsFunc(c.changes(c.after[step], c.after[step+1]), func(ch change) bool {
		return ch.before != nil || ch.after.Kind != Stored || ch.after.hasAmount()
	})
}

// OnlySends reports whether mails and calls are all the business that a step does.
func (c *Clean) OnlySends(step int) bool {
	return !slices.ContainsFunc(c.changes(c.after[step], c.after[step+1]), func(ch change) bool {
		row := cmp.Or(ch.after, ch.before)
		return row.Kind != Mail && row.Kind != Call && c.standings[row.place()] == business
	})
}

func (ch change) rise() float64 {
	return ch.after.cells[ch.column].number - ch.before.cells[ch.column].number
}

// Touches reports whether a step changes a table that any of the findings is about.
func (c *Clean) Touches(step int, findings []Finding) bool {
	return slices.ContainsFunc(c.changes(c.after[step], c.after[step+1]), func(ch change) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Table == cmp.Or(ch.after, ch.before).Table })
	})
}
