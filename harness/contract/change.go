package contract

import (
	"fmt"
	"slices"
	"strings"
)

// Topic groups the ways in which one valid payload differs from another.
type Topic int

// The topics of changes.
const (
	// Nulls are nulls where the contract allows them, and optional keys left out.
	Nulls Topic = iota
	// Lists are lists with no item or with several.
	Lists
	// Variants are the other enum values, booleans and members of unions and interfaces.
	Variants
	// Extremes are scalars that their type allows and an app may not: "", -1, the largest Int.
	Extremes
)

// Change is one difference from the typical payload.
type Change struct {
	Topic Topic
	// Text says what differs, such as "$.order.customer null".
	Text string

	// site is the place in the selection, which unlike a JSON path tells branches apart.
	site string
	// round puts the later values of a long enum after every other change.
	round int
	// One of these says what to put there.
	raw    string
	absent bool
	items  int
	// typeName and branch say which type an object becomes.
	typeName string
	branch   *branch
}

const (
	// maxChanges bounds the list for a selection near its own limit.
	maxChanges     = 20000
	valuesPerRound = 10
)

type changeList struct {
	changes []Change
	// omit offers to leave out optional keys. In GraphQL they are merely undecided.
	omit bool
}

func (l *changeList) add(topic Topic, at *place, text string, change Change) {
	change.Topic, change.Text = topic, at.String()+" "+text
	l.changes = append(l.changes, change)
}

func (l *changeList) walk(s *shape, site string, at *place) {
	if s == nil || len(l.changes) > maxChanges {
		return
	}
	if s.nullable && site != "" {
		l.add(Nulls, at, "null", Change{site: site, raw: "null"})
	}
	set := func(topic Topic, values ...string) {
		for i, raw := range values {
			l.add(topic, at, "set to "+raw, Change{site: site, raw: raw, round: i / valuesPerRound})
		}
	}
	switch s.form {
	case enumForm:
		set(Variants, s.values...)
	case booleanForm:
		set(Variants, "true", "false")
	case stringForm:
		set(Extremes, `""`, `"Zoë \"日本\" \\ 🙂\n"`)
	case intForm:
		set(Extremes, "0", "-1", "2147483647")
	case floatForm:
		set(Extremes, "0", "-0.5", "1e21")
	case listForm:
		l.add(Lists, at, "empty", Change{site: site, raw: "[]"})
		l.add(Lists, at, "with three items", Change{site: site, items: 3})
		l.walk(s.item, site+"/item", at.item(0))
	case objectForm:
		l.branches(s, site, at)
	case anyForm, idForm:
	}
}

func (l *changeList) branches(s *shape, site string, at *place) {
	for i, b := range s.branches {
		if b.unnamed {
			continue
		}
		// Types with the same keys differ only where __typename shows it.
		types := b.types
		if !slices.ContainsFunc(b.fields, func(f field) bool { return f.shape == nil }) {
			types = types[:1]
		}
		for _, typeName := range types {
			if len(s.branches) > 1 || len(types) > 1 {
				l.add(Variants, at, "of the type "+typeName, Change{site: site, branch: b, typeName: typeName})
			}
		}
		for j, f := range b.fields {
			if f.optional && l.omit {
				l.add(Nulls, at.field(f.key), "left out", Change{site: fieldSite(site, i, j), absent: true})
			}
			l.walk(f.shape, fieldSite(site, i, j), at.field(f.key))
		}
	}
}

func branchSite(site string, branch int) string { return fmt.Sprintf("%s/%d", site, branch) }

func fieldSite(site string, branch, field int) string {
	return fmt.Sprintf("%s/%d", branchSite(site, branch), field)
}

// changeSet is the changes of one payload. A later one at the same site is ignored.
type changeSet []Change

func (set changeSet) at(site string) Change {
	if i := slices.IndexFunc(set, func(c Change) bool { return c.site == site }); i >= 0 {
		return set[i]
	}
	return Change{}
}

// below reports whether a change lies inside the site, which must then be present.
func (set changeSet) below(site string) bool {
	return slices.ContainsFunc(set, func(c Change) bool { return strings.HasPrefix(c.site, site+"/") })
}

// touches reports whether a change lies at or inside the site.
func (set changeSet) touches(site string) bool { return set.at(site).Text != "" || set.below(site) }
