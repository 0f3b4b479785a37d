package outcome

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Reordered compares a play that had the first so many events, but not in their true order. outdated marks the steps that came
// after, or beside, a later one: an app may rightly skip what those would have done, unless it is a payment's.
func (c *Clean) Reordered(outdated []bool, got Snapshot) (findings []Finding) {
	steps := len(outdated)
	excused := func(step int) bool { return step >= 0 && outdated[step] }
	for _, at := range c.compared() {
		wanted, found := c.after[steps].in(at), got.in(at)
		owed := func(r *record) bool {
			step := c.madeBy(r, "", steps)
			return !excused(step) || c.steps[step].Payment && c.isGrant(r, step)
		}
		notOwed := slices.DeleteFunc(slices.Clone(wanted), owed)
		pairs, missing, extra := c.match(append(slices.DeleteFunc(slices.Clone(wanted), func(r *record) bool { return !owed(r) }), notOwed...), found)
		if at.kind == Mail || at.kind == Call {
			findings = append(findings, c.sentTooOften(at, wanted, found)...)
			continue
		}
		// Both sides of a double entry cancel out too, so their loss leaves the sums as they were.
		lostWhole := !slices.ContainsFunc(missing, func(r *record) bool { return !owed(r) }) && c.sameSums(missing, nil, steps)
		if len(extra) == 0 && len(missing) > 0 && !lostWhole && c.sameSums(wanted, found, steps) {
			continue // a running total that came early takes the place of the ones before it, and an undoing needs no doing
		}
		if extra = slices.DeleteFunc(extra, func(r *record) bool { return c.notesARepeat(r) || c.isTombstone(r, steps) }); len(extra) > 0 {
			findings = append(findings, c.rowFinding(at, len(wanted), len(found), extra[0]))
		}
		if lost := slices.IndexFunc(missing, owed); lost >= 0 {
			f, step := c.rowFinding(at, len(wanted), len(found), missing[lost]), c.madeBy(missing[lost], "", steps)
			f.Certain = f.Certain && (step < 0 || c.steps[step].Payment && !c.mirrors(at) || missing[lost].hasAmount() || at.kind == State || c.namesItsOwnObject(missing[lost], step))
			findings = append(findings, f)
		}
		if f, reopened := c.reopened(at, found, outdated); reopened {
			findings = append(findings, f)
			continue
		}
		for _, p := range pairs {
			for _, name := range differing(p.want, p.got, c) {
				if f, counts := c.reorderedCell(p, name, steps, excused); counts && !c.dependsOnOrder(wanted, found, name, steps) {
					findings = append(findings, f)
				}
			}
		}
	}
	return ranked(findings)
}

// sameSums reports whether the rows have amounts, and each of those adds up alike.
func (c *Clean) sameSums(wanted, found []*record, steps int) bool {
	sums := map[string]float64{}
	for sign, rows := range map[float64][]*record{1: wanted, -1: found} {
		for _, row := range rows {
			for name, value := range row.cells {
				if isAmount(name, value) && c.counts(row.place(), name) && !namesAStanding(name) {
					sums[name] += sign * value.number
				}
			}
		}
	}
	maps.DeleteFunc(sums, func(name string, _ float64) bool { return c.dependsOnOrder(wanted, nil, name, steps) })
	return len(sums) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(sums)), func(sum float64) bool { return math.Abs(sum) > 1e-6 })
}

// isGrant tells what a payment added for good from a row that later events change, and from a line in a history.
func (c *Clean) isGrant(row *record, step int) bool {
	born := c.after[step+1].find(row)
	return born != nil && len(differing(born, row, c)) == 0 && (row.hasAmount() || !c.mirrors(row.place()))
}

// namesItsOwnObject reports whether the row is the first trace of an object, such as a comment, and so more than a note.
func (c *Clean) namesItsOwnObject(row *record, step int) bool {
	return row.has(func(_ string, id cell) bool {
		return strings.HasPrefix(id.text, "‹") && !slices.ContainsFunc(c.after[step].records, func(old *record) bool {
			return old.has(func(_ string, known cell) bool { return known.text == id.text })
		})
	})
}

// isTombstone reports whether a row that a clean play deletes is there only to say so.
func (c *Clean) isTombstone(row *record, steps int) bool {
	if len(c.after[steps].in(row.place())) > 0 {
		return false
	}
	return row.has(func(name string, value cell) bool {
		marks := namesAnEnding(name) && value.shown != "0" && value.shown != "false" || namesAStatus(name) && value.form == text && namesAnEnding(value.shown)
		return marks && !slices.ContainsFunc(c.after, func(s Snapshot) bool {
			return slices.ContainsFunc(s.in(row.place()), func(clean *record) bool { return clean.cells[name].same(value) })
		})
	})
}

func (c *Clean) sentTooOften(at place, wanted, found []*record) []Finding {
	like := func(all []*record, one *record) (n int) {
		for _, r := range all {
			if r.cells[""].same(one.cells[""]) {
				n++
			}
		}
		return n
	}
	for _, r := range found {
		switch want, got := like(wanted, r), like(found, r); {
		case got > max(want, 1):
			return []Finding{c.rowFinding(at, want, got, r)}
		case got > want && len(found) > len(wanted):
			return []Finding{c.rowFinding(at, len(wanted), len(found), r)}
		}
	}
	return nil
}

func (c *Clean) reorderedCell(p pair, name string, steps int, excused func(step int) bool) (Finding, bool) {
	f, want, got := c.cellFinding(p, name), p.want.cells[name], p.got.cells[name]
	step := c.madeBy(p.want, name, steps)
	amount := want.form == number && got.form == number && namesAnAmount(name)
	highest, earlier, whole := want.number, -1, false
	for i, s := range c.after[:steps+1] {
		if old := s.find(p.want); old != nil {
			highest = max(highest, old.cells[name].number)
			if old.cells[name].same(got) {
				whole = whole || len(differing(old, p.got, c)) == 0
				earlier = i
			}
		}
	}
	switch {
	case amount && got.number > highest:
		// The details of a row that is only ever added may note any total of its moment.
		f.Excess, f.Certain = true, f.Certain && (!strings.Contains(name, ".") || step != c.madeBy(p.want, "", steps))
	case !amount && (namesAPath(name) || want.form == number && c.isCounter(p.want, name)), isRepeatNote(name, got):
		return f, false
	case excused(step):
		f.Certain = false
		return f, amount && c.steps[step].Payment && namesAGrant(name)
	case earlier < 0:
		f.Certain = false
		return f, amount || namesAStatus(name) || p.want.Kind == State
	case got.form == null && !whole, got.form == number && !amount && math.Abs(want.number-got.number) <= 1 && !whole:
		return f, false
	case earlier > 0:
		f.Text = fmt.Sprintf("%s is back at %s, as it was before %s, where a clean play ends with %s",
			label(p.want.place(), name), got, c.steps[min(earlier, steps-1)].Type, want)
	}
	return f, true
}
