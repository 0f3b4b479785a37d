package outcome

import (
	"fmt"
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

func label(at place, name string) string {
	return strings.TrimSuffix(at.table+"."+freshMark.ReplaceAllString(name, "*"), ".")
}

func (c *Clean) rowFinding(at place, want, got int, sample *record) Finding {
	f := Finding{Kind: at.kind, Table: at.table, Certain: c.standings[at] == business, Excess: got > want}
	switch at.kind {
	case Stored:
		f.Text = fmt.Sprintf("%s has %s where a clean play has %d", at.table, reports.Plural(got, "row"), want)
		if f.Text += sample.brief(); !f.Certain || !sample.hasAmount() && (f.Excess || !sample.status(isWord)) {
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

// ranked puts first what tells most, and takes back the advice to ignore a table if the rows of several differ: a whole
// event is then lost or repeated.
func ranked(findings []Finding) []Finding {
	ofRows := func(f Finding) bool { return f.Certain && f.Column == "" && f.Kind == Stored }
	first := slices.IndexFunc(findings, ofRows)
	several := first >= 0 && slices.ContainsFunc(findings[first+1:], ofRows)
	var telling, others []Finding
	for _, f := range findings {
		if f.Ignore == "" && f.Kind == Stored {
			telling = append(telling, f)
			continue
		}
		if several && ofRows(f) {
			f.Ignore = ""
		}
		others = append(others, f)
	}
	return append(telling, others...)
}
