package outcome

import (
	"cmp"
	"slices"
	"strings"
)

// Step is what a comparison needs to know about an event of a flow.
type Step struct {
	Type    string
	Payment bool
}

// Clean is how a flow goes when nothing disturbs it, and the measure of every other play.
type Clean struct {
	books Books
	steps []Step
	// after[0] is from before the first event.
	after     []Snapshot
	standings map[place]standing
	// worked is set if something changed that is business for certain.
	worked bool
	// volatile has the columns whose values the app makes up.
	volatile map[column]bool
	// Unsteady is how the two clean plays differed. It is reported, and never learnt.
	Unsteady []Finding
}

type column struct {
	place
	name string
}

// Learn compares two clean plays. Each has a snapshot from before the first event, and one after every step.
func Learn(books Books, steps []Step, first, second []Snapshot) *Clean {
	c := &Clean{books: books, steps: steps, after: first, volatile: map[column]bool{}}
	c.standings, c.worked = books.classify(first)
	others, _ := books.classify(second)
	for at, other := range others {
		if _, known := c.standings[at]; !known {
			c.standings[at] = other
		}
	}
	for i := range first {
		for _, at := range c.compared() {
			pairs, _, _ := c.match(first[i].in(at), second[i].in(at))
			for _, pair := range pairs {
				for _, name := range differing(pair.want, pair.got, c) {
					c.volatile[column{at, name}] = madeUp(name, pair.want.cells[name], pair.got.cells[name]) || c.notesASharedBalance(pair, name, i)
				}
			}
		}
	}
	for i := 1; i < len(first) && len(c.Unsteady) == 0; i++ {
		c.Unsteady = c.Repeated(i, second[i])
		for n := range c.Unsteady {
			c.Unsteady[n].Text = "after " + steps[i-1].Type + ", " + c.Unsteady[n].Text
		}
	}
	return c
}

// madeUp tells a licence key or an invoice number, which no two plays share, from an effect that was lost or doubled.
func madeUp(name string, a, b cell) bool {
	switch {
	case a.form == null || b.form == null:
		return false
	case a.form == number && b.form == number:
		return namesASerial(name) || !namesAnAmount(name) && !namesACount(name) && a.number != 0 && b.number != 0 && a.number != 2*b.number && b.number != 2*a.number
	default:
		return namesASerial(name) || !isWord(a.shown) || !isWord(b.shown)
	}
}

func isWord(text string) bool {
	return len(text) <= 24 && (strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_- ") == "" || strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "")
}

// compared lists the tables that are not bookkeeping.
func (c *Clean) compared() (all []place) {
	for at, standing := range c.standings {
		if standing != bookkeeping {
			all = append(all, at)
		}
	}
	slices.SortFunc(all, func(a, b place) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.table, b.table)) })
	return all
}

// Like returns the measure that another clean play gives, of as many steps as it had, with all that has been learnt.
func (c *Clean) Like(after []Snapshot) *Clean {
	other := *c
	other.after, other.steps = after, c.steps[:len(after)-1]
	return &other
}

// Until is the measure of a play that has only the first so many steps.
func (c *Clean) Until(steps int) *Clean {
	part := *c
	part.steps, part.after = c.steps[:steps], c.after[:steps+1]
	return &part
}

// OnlyStores reports whether all that the app was seen to do is keep its events.
func (c *Clean) OnlyStores() bool { return !c.worked }

// After is the snapshot after so many steps.
func (c *Clean) After(steps int) Snapshot { return c.after[steps] }

// Count measures what a lone event did, in the unit in which the first step's own effects are counted: one for
// each row that it added or changed, mail and call, and one more for each further time that it raised an amount.
func (c *Clean) Count(before, now Snapshot) int {
	own := c.changes(c.after[0], c.after[1])
	rows := map[*record]bool{}
	for _, ch := range c.changes(before, now) {
		row := cmp.Or(ch.after, ch.before)
		if c.standings[row.place()] == business && slices.ContainsFunc(own, func(o change) bool { return cmp.Or(o.after, o.before).place() == row.place() }) {
			rows[row] = true
		}
	}
	count := len(rows)
	for _, finding := range c.Repeated(1, now) {
		if count > 0 && finding.Certain && finding.times > 1 {
			count += finding.times - 1
		}
	}
	return count
}

// madeBy is the last step that gave the column of a clean row its value, or added the row if no column is named.
// It is -1 if that was done before the first event.
func (c *Clean) madeBy(row *record, name string, steps int) int {
	for step := steps - 1; step >= 0; step-- {
		old := c.after[step].find(row)
		if old == nil || (name != "" || row.Kind == State) && !old.cells[name].same(row.cells[name]) {
			return step
		}
	}
	return -1
}

// bornWith reports whether an event added the row, and none has changed the column since.
func (c *Clean) bornWith(row *record, name string, steps int) bool {
	born := c.madeBy(row, "", steps)
	return born >= 0 && born == c.madeBy(row, name, steps)
}
