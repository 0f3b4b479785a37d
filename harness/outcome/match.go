package outcome

import (
	"slices"
	"strings"
)

// counts reports whether a column is compared. A nil Clean goes by its name alone.
func (c *Clean) counts(at place, name string) bool {
	return !namesUpkeep(name) && (c == nil || !c.volatile[column{at, name}] && !c.books.ignoresColumn(at.table, name))
}

// differing lists the columns that count, and in which the rows differ.
func differing(want, got *record, c *Clean) (names []string) {
	for name, wanted := range want.cells {
		if !wanted.same(got.cells[name]) && wanted.form != ofEvent && c.counts(want.place(), name) {
			names = append(names, name)
		}
	}
	for name, found := range got.cells {
		if _, both := want.cells[name]; !both && found.form != ofEvent && c.counts(want.place(), name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type pair struct{ want, got *record }

// match pairs the rows of one table, the most alike first, and among equals those that come first in want.
func (c *Clean) match(want, got []*record) (pairs []pair, missing, extra []*record) {
	type candidate struct {
		pair
		distance int
	}
	var candidates []candidate
	for _, w := range want {
		for _, g := range got {
			distance := 0
			for _, name := range differing(w, g, c) {
				if distance++; strings.Contains(w.cells[name].text, "‹") {
					distance += 10 // another object's row
				}
			}
			candidates = append(candidates, candidate{pair{w, g}, distance})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.distance - b.distance })
	taken := map[*record]bool{}
	takenToo := map[*record]bool{}
	for _, next := range candidates {
		if !taken[next.want] && !takenToo[next.got] {
			taken[next.want], takenToo[next.got], pairs = true, true, append(pairs, next.pair)
		}
	}
	return pairs, slices.DeleteFunc(slices.Clone(want), func(r *record) bool { return taken[r] }),
		slices.DeleteFunc(slices.Clone(got), func(r *record) bool { return takenToo[r] })
}
