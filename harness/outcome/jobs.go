package outcome

import (
	"slices"
	"strings"
	"time"
)

func isJob(r *record) bool {
	if r.Kind != Stored || r.hasAmount() {
		return false
	}
	queued := namesAQueue(r.Table)
	return queued && r.hasPayload ||
		(queued || r.hasPayload) && r.has(func(column string, _ cell) bool { return namesAJobField(column) })
}

// tracksWork reports whether the row is the app's note of an event or a job.
func tracksWork(r *record) bool {
	return r.Kind == Stored && !r.hasAmount() &&
		(isJob(r) || namesDead(r.Table) || (r.hasEventID || r.hasPayload) && (namesALog(r.Table) || namesEvents(r.Table) || namesAQueue(r.Table)))
}

func (r *record) status(says func(string) bool) bool {
	return r.has(func(column string, c cell) bool { return namesAStatus(column) && says(c.shown) })
}

func (r *record) waits() bool {
	const soon = 2 * time.Minute
	ended := r.has(func(column string, c cell) bool {
		return namesAnEnd(column) && c.shown != "0" && c.shown != "false" ||
			namesAJobField(column) && !strings.Contains(column, "lock") && !strings.Contains(column, "lease") && c.form == instant && c.offset > soon
	})
	hasStatus := r.has(func(column string, _ cell) bool { return namesAStatus(column) })
	return tracksWork(r) && !ended && !r.died() && (r.status(saysPending) || !hasStatus && isJob(r))
}

func (r *record) died() bool { return tracksWork(r) && (namesDead(r.Table) || r.status(saysDead)) }

// Waiting names a table in which work for the play is still stored, or is empty.
func (b Books) Waiting(s Snapshot) string {
	for _, r := range s.records {
		if slices.Contains(b.Fleeting, r.Table) || r.waits() && !slices.ContainsFunc(b.Resting.in(r.place()), (*record).waits) {
			return r.Table
		}
	}
	return ""
}

// Failing describes a row which says that the work for the event has failed, or is empty. A log that also
// has a row of another kind for the event tells of an attempt that was made good.
func (Books) Failing(s Snapshot, eventID string) string {
	var found string
	for _, r := range s.records {
		if !tracksWork(r) || !r.mentions(eventID) {
			continue
		}
		var cause string
		r.has(func(column string, c cell) bool {
			if namesAnError(column) && c.form != number && c.form != instant && c.shown != "" {
				cause = " with " + c.String()
			}
			return cause != ""
		})
		switch {
		case r.died(), r.waits() && cause != "":
			found = r.Table + " has it as failed" + cause
		case slices.ContainsFunc(s.in(r.place()), func(other *record) bool { return other.died() && other.mentions(eventID) }):
			return ""
		}
	}
	return found
}

func (r *record) mentions(id string) bool {
	return r.hasEventID && r.has(func(_ string, c cell) bool { return strings.Contains(c.shown, id) })
}

// Unfinished names a column that marks an event as done, and that the event's row still lacks. It is empty if the app
// leaves an event of an unknown type so too.
func (b Books) Unfinished(s Snapshot, eventID string) string {
	for _, r := range s.records {
		if !tracksWork(r) || !r.mentions(eventID) {
			continue
		}
		for _, done := range b.Resting.in(r.place()) {
			for _, name := range done.columns() {
				lacks := func(row *record) bool { return row.cells[name].form == null }
				if namesAnEnd(name) && done.cells[name].form == instant && lacks(r) && !slices.ContainsFunc(b.Probe.in(r.place()), lacks) {
					return label(r.place(), name)
				}
			}
		}
	}
	return ""
}
