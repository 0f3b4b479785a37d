package outcome

import (
	"math"
	"slices"
	"strings"
)

// Repeated compares a play that had the first so many events in their true order, however often each came and
// whatever faults it met. It must have ended exactly as a clean one.
func (c *Clean) Repeated(steps int, got Snapshot) (findings []Finding) {
	for _, at := range c.compared() {
		wanted, found := c.after[steps].in(at), got.in(at)
		pairs, missing, extra := c.match(wanted, found)
		if odd := slices.Concat(missing, extra); len(odd) > 0 {
			f := c.rowFinding(at, len(wanted), len(found), odd[0])
			if len(extra) == 0 || slices.ContainsFunc(extra, func(r *record) bool { return !c.notesARepeat(r) }) {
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
	return ranked(findings)
}

// notesARepeat reports whether the row calls itself a duplicate. In whatever language, a row about an event does so
// if it has a short phrase that no clean row has, where the clean plays agree.
func (c *Clean) notesARepeat(row *record) bool {
	clean := c.after[len(c.after)-1].in(row.place())
	return row.has(isRepeatNote) || row.hasEventID && !row.hasAmount() && len(clean) > 0 && row.has(func(name string, value cell) bool {
		return value.form == text && isWord(value.shown) && c.counts(row.place(), name) &&
			!slices.ContainsFunc(clean, func(other *record) bool { return other.cells[name].same(value) })
	})
}

func isRepeatNote(_ string, c cell) bool { return saysRepeat(c.shown) }

func (c *Clean) repeatedCell(p pair, name string, steps int) (Finding, bool) {
	f, want, got := c.cellFinding(p, name), p.want.cells[name], p.got.cells[name]
	switch {
	case p.want.Kind == Mail, p.want.Kind == Call, isRepeatNote(name, got), want.form == null && got.form == instant && got.offset.Abs() < sameDay:
		return f, false
	case namesAPath(name) && !namesAnAmount(name):
		return f, false
	case c.mayBeDrawn(p, name, steps):
		f.Certain = false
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

// mayBeDrawn reports whether the app may have picked the value from a few, as it does a shard or a person in charge.
// Two clean plays can agree on that by chance.
func (c *Clean) mayBeDrawn(p pair, name string, steps int) bool {
	want, got := p.want.cells[name], p.got.cells[name]
	if p.want.Kind != Stored || want.form != got.form || !c.bornWith(p.want, name, steps) || namesAnAmount(name) || namesACount(name) {
		return false
	}
	tellsAState := func(value cell) bool {
		return saysGranted(value.shown) || saysPending(value.shown) || namesAnEnding(value.shown)
	}
	if want.form == text {
		return !namesAStatus(name) && !namesARank(name) && !tellsAState(want) && !tellsAState(got) && !strings.Contains(want.text, "‹")
	}
	return want.form == number && namesASerial(name)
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
