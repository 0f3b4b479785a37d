package outcome

import (
	"math"
	"slices"
)

// dependsOnOrder reports whether a column of rows that are added one by one tells of the rows before it, as a running
// balance or a line's number does. Its values then rightly change places when the events do.
func (c *Clean) dependsOnOrder(wanted, found []*record, name string, steps int) bool {
	if len(wanted) < 2 || slices.ContainsFunc(wanted, func(r *record) bool { return r.cells[name].form != number }) {
		return false
	}
	rows := slices.Clone(wanted)
	slices.SortStableFunc(rows, func(a, b *record) int { return c.madeBy(a, "", steps) - c.madeBy(b, "", steps) })
	if slices.ContainsFunc(rows, func(r *record) bool { return c.madeBy(r, name, steps) != c.madeBy(r, "", steps) }) {
		return false // a later event changes it
	}
	return slices.Equal(numbers(rows, name), numbers(found, name)) || addsUpASibling(rows, name) || c.copiesABalance(rows, name, steps)
}

func numbers(rows []*record, name string) (sorted []float64) {
	for _, row := range rows {
		sorted = append(sorted, row.cells[name].number)
	}
	slices.Sort(sorted)
	return sorted
}

// addsUpASibling reports whether the column moves, from row to row, by another column of one of the two.
func addsUpASibling(rows []*record, name string) bool {
	return rows[0].has(func(sibling string, _ cell) bool {
		for i, row := range rows[1:] {
			moved := math.Abs(row.cells[name].number - rows[i].cells[name].number)
			by := func(r *record) bool { return math.Abs(math.Abs(r.cells[sibling].number)-moved) < 1e-6 }
			if sibling == name || moved == 0 || !by(row) && !by(rows[i]) {
				return false
			}
		}
		return true
	})
}

// copiesABalance reports whether each row was born with the value that one row of another table had just then.
func (c *Clean) copiesABalance(rows []*record, name string, steps int) bool {
	if len(slices.Compact(numbers(rows, name))) < 2 {
		return false
	}
	return slices.ContainsFunc(c.after[steps].records, func(owner *record) bool {
		return owner.place() != rows[0].place() && owner.has(func(balance string, _ cell) bool {
			return !slices.ContainsFunc(rows, func(row *record) bool {
				then := c.after[c.madeBy(row, "", steps)+1].find(owner)
				return then == nil || !then.cells[balance].same(row.cells[name])
			})
		})
	})
}

// notesASharedBalance reports whether a row that two clean plays added says where a total of all plays stood, as a
// movement of stock does. The two values then differ by other plays' movements.
func (c *Clean) notesASharedBalance(p pair, name string, steps int) bool {
	want, got := p.want.cells[name], p.got.cells[name]
	if want.form != number || got.form != number || !c.bornWith(p.want, name, steps) {
		return false
	}
	apart := math.Abs(want.number - got.number)
	return p.want.has(func(sibling string, moved cell) bool {
		by := math.Abs(moved.number)
		return sibling != name && moved.form == number && by != 0 && moved.same(p.got.cells[sibling]) && isAmount(sibling, moved) &&
			(namesAStanding(name) || math.Mod(apart, by) == 0 && min(math.Abs(want.number), math.Abs(got.number)) > 4*apart)
	})
}
