package outcome

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/reports"
)

// Finding is one way in which a play did not end as a clean one does.
type Finding struct {
	Kind Kind
	// Table and Column say where it is. Column is empty if it is about whole rows.
	Table, Column string
	// Text names the table and the values.
	Text string
	// Certain is false if a correct app could do the same, so that it only warns.
	Certain bool
	// Excess is set if something was done too often, which no wait can mend. Otherwise it may be only late.
	Excess bool
	// Ignore is the entry of `ignore` that would silence it, if it could be bookkeeping.
	Ignore string

	// times is how often an amount was raised, if that is a whole number of times.
	times int
}

func (f Finding) String() string {
	if f.Ignore == "" {
		return f.Text
	}
	return fmt.Sprintf("%s (if that is bookkeeping, say `ignore: [%s]`)", f.Text, f.Ignore)
}

// Final reports whether it fails, however long one waits.
func (f Finding) Final() bool { return f.Certain && f.Excess }

// Certain reports whether any finding is.
func Certain(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Certain })
}

func label(at place, name string) string { return strings.TrimSuffix(at.table+"."+name, ".") }

func (c *Clean) rowFinding(at place, want, got int, sample *record) Finding {
	f := Finding{Kind: at.kind, Table: at.table, Certain: c.standings[at] == business, Excess: got > want}
	switch at.kind {
	case Stored:
		f.Text = fmt.Sprintf("%s has %s where a clean play has %d", at.table, reports.Plural(got, "row"), want)
		if f.Text += sample.brief(); !sample.hasAmount() || !f.Certain {
			f.Ignore = at.table
		}
	case Mail:
		f.Text = fmt.Sprintf("%s went out where a clean play sends %d (%s)", reports.Plural(got, "mail"), want, sample.cells[""])
	case Call:
		f.Text = fmt.Sprintf("the downstream took %s where a clean play makes %d (%s)", reports.Plural(got, "write"), want, sample.cells[""])
	default:
		f.Text = fmt.Sprintf("the %s control counts %d where a clean play has %d", at.table, got, want)
	}
	return f
}

// brief shows a few of the row's values, its amounts first.
func (r *record) brief() string {
	var amounts, others []string
	for _, name := range r.columns() {
		switch c := r.cells[name]; {
		case isAmount(name, c):
			amounts = append(amounts, name+" "+c.String())
		case c.form == text && isWord(c.shown) && c.shown != "":
			others = append(others, name+" "+c.String())
		}
	}
	shown := slices.Concat(amounts, others)
	if len(shown) == 0 {
		return ""
	}
	return " (" + strings.Join(shown[:min(len(shown), 3)], ", ") + ")"
}

func (c *Clean) cellFinding(p pair, name string) Finding {
	at, want, got := p.want.place(), p.want.cells[name], p.got.cells[name]
	f := Finding{Kind: at.kind, Table: at.table, Column: name, Certain: c.standings[at] == business}
	f.Text = fmt.Sprintf("%s is %s where a clean play has %s", label(at, name), got, want)
	if at.kind == Stored && !namesAnAmount(name) && !namesAStatus(name) {
		f.Ignore = label(at, name)
	}
	return f
}

// Repeated compares a play that had the first so many events in their true order, however often each came and
// whatever faults it met. It must have ended exactly as a clean one.
func (c *Clean) Repeated(steps int, got Snapshot) (findings []Finding) {
	for _, at := range c.compared() {
		wanted, found := c.after[steps].in(at), got.in(at)
		pairs, missing, extra := c.match(wanted, found)
		if odd := slices.Concat(missing, extra); len(odd) > 0 {
			f := c.rowFinding(at, len(wanted), len(found), odd[0])
			// A row that calls itself a duplicate is a note of the delivery.
			if len(extra) == 0 || slices.ContainsFunc(extra, func(r *record) bool { return !r.has(isRepeatNote) }) {
				findings = append(findings, f)
			}
			continue
		}
		for _, p := range pairs {
			for _, name := range differing(p.want, p.got, c) {
				if f, counts := c.repeatedCell(p, name, steps); counts {
					findings = append(findings, f)
				}
			}
		}
	}
	return findings
}

func isRepeatNote(_ string, c cell) bool { return saysRepeat(c.shown) }

func (c *Clean) repeatedCell(p pair, name string, steps int) (Finding, bool) {
	f, want, got := c.cellFinding(p, name), p.want.cells[name], p.got.cells[name]
	switch {
	case p.want.Kind == Mail, p.want.Kind == Call, isRepeatNote(name, got), want.form == null && got.form == instant && got.offset.Abs() < sameDay:
		return f, false
	case namesAPath(name) && !namesAnAmount(name):
		return f, false
	case want.form == instant && got.form == instant:
		f.Excess = got.offset > want.offset
		if f.Excess {
			f.times = 2
		}
	case want.form == number && got.form == number:
		step := c.madeBy(p.want, name, steps)
		rise := want.number - c.valueBefore(p.want, name, step)
		if further := (got.number - want.number) / rise; rise != 0 && further > 0 {
			if f.Excess = true; math.Abs(further-math.Round(further)) < 1e-6 {
				f.times = 1 + int(math.Round(further))
			}
		}
		if c.isCounter(p.want, name) {
			return f, false
		}
		if math.Abs(rise) <= 1 && !namesAnAmount(name) && !namesACount(name) && f.Excess && (step < 0 || !c.steps[step].Payment) {
			f.Certain = false
		}
	case want.form == text && got.form == text && !isWord(want.shown) && !strings.Contains(want.text, "‹") && p.want.Kind == Stored:
		f.Certain = false // free text, such as a note of what happened last
	}
	return f, true
}

func (c *Clean) valueBefore(row *record, name string, step int) float64 {
	if old := c.after[max(step, 0)].find(row); old != nil {
		return old.cells[name].number
	}
	return 0
}

// isCounter reports whether the column goes up by one whenever its row is written, as a version does.
func (c *Clean) isCounter(row *record, name string) bool {
	types := map[string]bool{}
	for step := range c.steps {
		old, now := c.after[step].find(row), c.after[step+1].find(row)
		switch {
		case now == nil:
		case old == nil && now.cells[name].number <= 1, old != nil && now.cells[name].number == old.cells[name].number+1:
			if old != nil || now.cells[name].number == 1 {
				types[c.steps[step].Type] = true
			}
		case old == nil || len(differing(old, now, c)) > 0:
			return false
		}
	}
	return len(types) > 1 && !namesAnAmount(name)
}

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
		if len(extra) == 0 && len(missing) > 0 && sameSums(wanted, found) {
			continue // a running total that came early takes the place of the ones before it
		}
		if extra = slices.DeleteFunc(extra, func(r *record) bool { return r.has(isRepeatNote) || c.isTombstone(r, steps) }); len(extra) > 0 {
			findings = append(findings, c.rowFinding(at, len(wanted), len(found), extra[0]))
		}
		if lost := slices.IndexFunc(missing, owed); lost >= 0 {
			f, step := c.rowFinding(at, len(wanted), len(found), missing[lost]), c.madeBy(missing[lost], "", steps)
			f.Certain = f.Certain && (step < 0 || c.steps[step].Payment && !c.mirrors(at) || missing[lost].hasAmount() || at.kind == State || c.namesItsOwnObject(missing[lost], step))
			findings = append(findings, f)
		}
		for _, p := range pairs {
			for _, name := range differing(p.want, p.got, c) {
				if f, counts := c.reorderedCell(p, name, steps, excused); counts {
					findings = append(findings, f)
				}
			}
		}
	}
	return findings
}

// sameSums reports whether the rows have amounts, and each of those adds up alike.
func sameSums(wanted, found []*record) bool {
	sums := map[string]float64{}
	for sign, rows := range map[float64][]*record{1: wanted, -1: found} {
		for _, row := range rows {
			for name, value := range row.cells {
				if isAmount(name, value) {
					sums[name] += sign * value.number
				}
			}
		}
	}
	return len(sums) > 0 && len(found) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(sums)), func(sum float64) bool { return math.Abs(sum) > 1e-6 })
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
		f.Excess = true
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
		f.Text = fmt.Sprintf("%s is back at %s, as %s left it, where a clean play ends with %s",
			label(p.want.place(), name), got, c.steps[max(c.madeBy(c.after[earlier].find(p.want), name, earlier), 0)].Type, want)
	}
	return f, true
}
