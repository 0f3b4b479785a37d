package step

import (
	"slices"
	"time"
)

// Handling is the steps that a target takes for one event when nothing disturbs it.
type Handling struct {
	Steps []Record
	// Answered is when the event's delivery was answered.
	Answered time.Time
	// Took is the time from the delivery to the last step.
	Took time.Duration
}

// Agreed keeps the steps that two clean handlings of an event share. The others came by chance, as a poller's do.
// It also drops what cannot be aimed at: a step with no id that follows the answer may be any event's, and
// outside SQL is most likely a queue's own upkeep. In SQL it must come at the same place both times.
func Agreed(first, second Handling) Handling {
	others, seen := second.placed(), map[placed]bool{}
	agreed := Handling{Answered: first.Answered, Took: max(first.Took, second.Took)}
	for _, record := range first.placed() {
		stray := record.Tie == ByTurn && record.At.After(first.Answered)
		twin := slices.IndexFunc(others, func(other placed) bool { return other.Same(record.Step) && (!stray || other.after == record.after) })
		if twin < 0 {
			continue
		}
		others = slices.Delete(others, twin, twin+1)
		place := placed{Record{Step: record.Step}, record.after}
		if record.Tie == ByTurn && record.Result != Done || stray && record.Kind == Write && (!record.Relational || seen[place]) {
			continue
		}
		seen[place], agreed.Steps = stray, append(agreed.Steps, record.Record)
	}
	return agreed
}

// placed is a step, and how many that hold an id it comes after.
type placed struct {
	Record
	after int
}

// placed leaves out the polls that did not bring the event's job.
func (h Handling) placed() (steps []placed) {
	named := 0
	for _, record := range h.Steps {
		if record.Tie != ByTurn {
			steps, named = append(steps, placed{record, named}), named+1
		} else if !slices.ContainsFunc(h.Steps, func(claim Record) bool { return claim.Tie == ByAnswer && claim.Same(record.Step) }) {
			steps = append(steps, placed{record, named})
		}
	}
	return steps
}

// Durable reports whether the step, once it is carried out, outlives the process.
func (r Record) Durable() bool { return !r.Uncommitted && r.Result == Done }

// Deferred reports whether a step comes after the answer, as a worker's does.
func (h Handling) Deferred(index int) bool { return h.Steps[index].At.After(h.Answered) }

// Actor is the part of a target that takes a step.
type Actor int

// The actors, in the order in which they can be kept waiting without stopping those that follow.
const (
	Job Actor = iota
	// Queue takes jobs and marks them as done, often on one connection for all its workers.
	Queue
	Request
)

// Actor says which part of the target takes a step.
func (h Handling) Actor(index int) Actor {
	s := h.Steps[index]
	switch {
	case s.Tie == ByAnswer && index > 0:
		return Queue
	case !h.Deferred(index):
		return Request
	case slices.ContainsFunc(h.Steps[:index], func(claim Record) bool {
		return claim.Tie == ByAnswer && claim.Source == s.Source && (!s.Relational || claim.Name == s.Name)
	}):
		return Queue
	default:
		return Job
	}
}

// HandsOver reports whether the work passes through a queue.
func (h Handling) HandsOver() bool {
	return slices.ContainsFunc(h.Steps, func(r Record) bool { return r.Kind == Enqueue || r.Tie == ByAnswer }) ||
		len(h.Steps) > 1 && !h.Deferred(0) && h.Deferred(len(h.Steps)-1)
}

// opens reports whether the step is not the continuation of a transaction.
func (h Handling) opens(index int) bool {
	for _, earlier := range slices.Backward(h.Steps[:index]) {
		if earlier.Source == h.Steps[index].Source {
			return !earlier.Uncommitted
		}
	}
	return true
}

// beginsAJob reports whether the step is the first that a worker takes outside its queue.
func (h Handling) beginsAJob(index int) bool {
	queued := slices.IndexFunc(h.Steps[:index], func(r Record) bool { return r.Kind == Enqueue && !r.Relational })
	return queued >= 0 && index == queued+slices.IndexFunc(h.Steps[queued:], func(r Record) bool {
		return r.Source != h.Steps[queued].Source && r.At.After(h.Answered)
	})
}

// handOver is the last write before the job that a step belongs to, or 0 for a step of the request. What came before
// that write is committed, and has no bearing on how the job bears a fault.
func (h Handling) handOver(index int) int {
	for ; index > 0; index-- {
		earlier := h.Steps[index-1]
		if earlier.Durable() && (h.Steps[index].Tie == ByAnswer || h.Deferred(index) && !h.Deferred(index-1)) {
			if earlier.Kind == Commit {
				return max(index-2, 0)
			}
			return index - 1
		}
	}
	return 0
}
