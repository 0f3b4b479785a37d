package outcome

import (
	"fmt"
	"slices"
)

// reopened looks in a table of versions, where an event closes one row and opens the next, for a row that is open
// though an event that came in time should have closed it.
func (c *Clean) reopened(at place, found []*record, outdated []bool) (Finding, bool) {
	among := func(rows []*record, row *record) bool {
		return slices.ContainsFunc(rows, func(other *record) bool {
			return !slices.ContainsFunc(differing(row, other, c), func(name string) bool { return !namesAPath(name) && !namesASerial(name) })
		})
	}
	wanted := c.after[len(outdated)].in(at)
	for step, late := range outdated {
		before, after := c.after[step].in(at), c.after[step+1].in(at)
		if late || len(after) <= len(before) {
			continue
		}
		for _, open := range before {
			if c.after[step+1].find(open) != nil && !among(after, open) && !among(wanted, open) && among(found, open) {
				text := fmt.Sprintf("%s has a row%s as it was before %s, which replaces it in a clean play", at.table, open.brief(), c.steps[step].Type)
				return Finding{Kind: at.kind, Table: at.table, Text: text, Certain: c.standings[at] == business}, true
			}
		}
	}
	return Finding{}, false
}
