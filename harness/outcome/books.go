package outcome

import (
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/reports"
)

// Books is what a whole run knows about the target's bookkeeping.
type Books struct {
	// Ignore lists the owner's tables and columns, as patterns.
	Ignore []string
	// Probe is what an event of an unknown type left behind, which no handler can have done.
	Probe Snapshot
	// Fleeting lists the tables whose rows go away by themselves, as a queue's do.
	Fleeting []string
	// Works is set once the app has been seen to do more than store its events.
	Works bool
	// Resting is a play whose work is known to be over, however its rows look.
	Resting Snapshot
}

// standing is what a table is to a comparison.
type standing int

const (
	bookkeeping standing = iota
	// doubtful could be either, so a difference in it only warns.
	doubtful
	business
)

// Names reports whether a name that the owner wrote, with or without a schema, is the table's.
func Names(written, table string) bool {
	written, table = strings.ToLower(strings.ReplaceAll(written, `"`, "")), strings.ToLower(table)
	written = strings.TrimPrefix(written, "public.")
	return reports.Match(written, table) || reports.Match(written, table[strings.LastIndex(table, ".")+1:])
}

func (b Books) ignoresTable(table string) bool {
	return slices.ContainsFunc(b.Ignore, func(pattern string) bool { return Names(pattern, table) })
}

// ignoresColumn also covers the values inside a JSON column.
func (b Books) ignoresColumn(table, column string) bool {
	return slices.ContainsFunc(b.Ignore, func(pattern string) bool {
		for i, r := range pattern {
			if r != '.' || !Names(pattern[:i], table) {
				continue
			}
			rest, column := strings.ToLower(pattern[i+1:]), strings.ToLower(column)
			if reports.Match(rest, column) || reports.Match(rest+".*", column) {
				return true
			}
		}
		return false
	})
}

// classify gives each table of a clean play its standing. after[0] is from before the first event.
func (b Books) classify(after []Snapshot) (_ map[place]standing, worked bool) {
	standings, open := map[place]standing{}, []place{}
	for _, at := range places(after...) {
		var certain bool
		if standings[at], certain = b.standingOf(at, after); !certain {
			open = append(open, at)
		}
		worked = worked || certain && standings[at] == business && changes(at, after)
	}
	// An app that does nothing but store its events has that as its business, unless the table says that it is a log.
	for _, at := range open {
		if !worked && !b.Works && !namesALog(at.table) && (!namesEvents(at.table) || slices.ContainsFunc(after[len(after)-1].in(at), (*record).saysAnything)) {
			standings[at] = business
		}
	}
	return standings, worked
}

func (b Books) standingOf(at place, after []Snapshot) (_ standing, certain bool) {
	var rows []*record
	everyStep, growths := true, 0
	for i, s := range after {
		rows = append(rows, s.in(at)...)
		if i > 0 && len(s.in(at)) > len(after[i-1].in(at)) {
			growths++
		} else if i > 0 {
			everyStep = false
		}
	}
	some := func(fits func(*record) bool) bool { return slices.ContainsFunc(rows, fits) }
	amounts := some((*record).hasAmount)
	ofEvents := some(func(r *record) bool { return r.hasEventID || r.hasType })
	// A log may have only the types that the app handles.
	listsEvents := growths > 1 && !some(func(r *record) bool { return !r.hasEventID || !r.hasType })
	probed := len(b.Probe.in(at)) > 0 && len(after[0].in(at)) == 0
	switch {
	case b.ignoresTable(at.table), slices.Contains(b.Fleeting, at.table):
		return bookkeeping, true
	case at.kind != Stored:
		return business, true
	case some(isJob), namesDead(at.table):
		return bookkeeping, true
	case probed:
		return bookkeeping, false
	case amounts && namesALog(at.table) && everyStep && len(after) > 2:
		return doubtful, true
	case amounts:
		return business, true
	case namesALog(at.table):
		return bookkeeping, true
	case namesEvents(at.table) && ofEvents:
		return bookkeeping, false
	case everyStep && some(func(r *record) bool { return r.hasPayload || r.hasEventID && (r.hasType || !r.saysAnything()) }):
		return bookkeeping, false
	case listsEvents && !some((*record).saysAnything):
		return bookkeeping, false
	case listsEvents, everyStep && some(func(r *record) bool { return r.hasType }), namesAQueue(at.table) && !some((*record).saysAnything):
		return doubtful, false
	default:
		return business, true
	}
}

// saysAnything reports whether the row holds more than keys, times, events and how their handling went.
func (r *record) saysAnything() bool {
	return r.has(func(column string, c cell) bool {
		return (c.form == text || c.form == number) && !namesUpkeep(column) && !namesAStatus(column) && !namesAnEnd(column)
	})
}

func changes(at place, after []Snapshot) bool {
	first := after[0].in(at)
	return slices.ContainsFunc(after[1:], func(s Snapshot) bool {
		return !slices.EqualFunc(first, s.in(at), func(a, b *record) bool { return a.Key == b.Key && len(differing(a, b, nil)) == 0 })
	})
}
