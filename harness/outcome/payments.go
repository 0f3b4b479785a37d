package outcome

import (
	"fmt"
	"slices"
)

// grants lists what a step gave the buyer: an amount that rose, an effect, or a row with an amount.
func (c *Clean) grants(before, after Snapshot) (all []change) {
	for _, ch := range c.changes(before, after) {
		switch {
		case ch.after == nil || c.standings[ch.after.place()] != business:
		case ch.before == nil && (ch.after.Kind == Effect || ch.after.hasAmount()):
			all = append(all, ch)
		case ch.before != nil && isAmount(ch.column, ch.after.cells[ch.column]) && ch.rise() > 0:
			all = append(all, ch)
		}
	}
	return all
}

// alike reports whether two grants give the same. A row that was added with an amount is like that amount's rise.
func alike(a, b change) bool {
	switch {
	case a.after.place() != b.after.place():
		return false
	case a.before != nil && b.before != nil:
		return a.column == b.column && a.rise() == b.rise()
	case b.before != nil:
		return a.after.Key == b.after.Key && a.after.cells[b.column].number == b.rise()
	case a.before != nil:
		return false
	default:
		return a.after.Kind == Effect || a.after.has(func(name string, c cell) bool { return isAmount(name, c) && c.same(b.after.cells[name]) })
	}
}

func (ch change) asGrant() string {
	if ch.before == nil && ch.after.Kind == Effect {
		return "had an effect"
	}
	if ch.before == nil {
		return "added a row to " + ch.after.Table + ch.after.brief()
	}
	return fmt.Sprintf("raised %s by %v", label(ch.after.place(), ch.column), ch.rise())
}

// GrantedTwice says what two steps that tell of one payment each gave, or is empty.
func (c *Clean) GrantedTwice(first, second int) string {
	for _, a := range c.grants(c.after[first], c.after[first+1]) {
		for _, b := range c.grants(c.after[second], c.after[second+1]) {
			if alike(a, b) && (b.before != nil || !c.mirrors(b.after.place())) {
				return b.asGrant()
			}
		}
	}
	return ""
}

// mirrors reports whether events that are no payments add to the table too, so that it is a record of all that happens.
func (c *Clean) mirrors(at place) bool {
	for step, s := range c.steps {
		rows := c.after[step+1].in(at)
		if !s.Payment && slices.ContainsFunc(rows, func(r *record) bool {
			return c.after[step].find(r) == nil && !r.has(func(name string, c cell) bool { return isAmount(name, c) && c.number < 0 })
		}) {
			return true
		}
	}
	return false
}

// Move is what a play had before one event, and after it.
type Move struct{ Before, After Snapshot }

// GrantedUnpaid says what an unpaid event gave just as the paid one does, or is empty. A row that records the
// order is no grant, unless it says that the order is paid or holds a balance.
func GrantedUnpaid(books Books, paid, unpaid Move) string {
	plays := []Snapshot{paid.Before, paid.After}
	c := Learn(books, []Step{{Payment: true}}, plays, plays)
	gives := func(name string, value cell) bool {
		return isAmount(name, value) && namesAGrant(name) || value.form == text && saysGranted(value.shown) && !namesUpkeep(name) && (value.shown != "true" || namesAnAmount(name))
	}
	for _, a := range c.changes(paid.Before, paid.After) {
		for _, b := range c.changes(unpaid.Before, unpaid.After) {
			switch {
			case a.after == nil || b.after == nil || a.after.place() != b.after.place() || a.column != b.column || (a.before == nil) != (b.before == nil):
			case a.before != nil && isAmount(a.column, a.after.cells[a.column]) && a.rise() > 0 && a.rise() == b.rise():
				return b.asGrant()
			case a.before != nil && gives(a.column, a.after.cells[a.column]) && a.after.cells[a.column].same(b.after.cells[a.column]):
				return "set " + b.String()
			case a.before == nil && (a.after.Kind == Effect || len(differing(a.after, b.after, c)) == 0 && a.after.has(gives)):
				return b.asGrant()
			}
		}
	}
	return ""
}

// TakenForPaid names a row that an unpaid event added, if it did just what the paid one does. Where no other event
// of the payment has an effect, nothing can then tell that row from a purchase.
func TakenForPaid(books Books, paid, unpaid Move) string {
	plays := []Snapshot{paid.Before, paid.After}
	c := Learn(books, []Step{{Payment: true}}, plays, plays)
	for _, f := range c.Repeated(1, unpaid.After) {
		if f.Column == "" || !namesASerial(f.Column) {
			return ""
		}
	}
	for _, ch := range c.changes(unpaid.Before, unpaid.After) {
		if ch.before == nil && ch.after.Kind == Stored && c.standings[ch.after.place()] == business && !namesAParty(ch.after.Table) && !ch.after.status(isWord) {
			return ch.asGrant()
		}
	}
	return ""
}
