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
// outside SQL is most likely a queue's own upkeep. So is a poll that did not bring the event's job.
func Agreed(first, second Handling) Handling {
	others := second.lessIdlePolls()
	first.Took = max(first.Took, second.Took)
	first.Steps = slices.DeleteFunc(first.lessIdlePolls(), func(record Record) bool {
		twin := slices.IndexFunc(others, func(other Record) bool { return other.Same(record.Step) })
		if twin < 0 {
			return true
		}
		others = slices.Delete(others, twin, twin+1)
		return record.Tie == ByTurn && (record.Result != Done || record.At.After(first.Answered) && !record.Relational && record.Kind == Write)
	})
	return first
}

func (h Handling) lessIdlePolls() []Record {
	return slices.DeleteFunc(slices.Clone(h.Steps), func(poll Record) bool {
		return poll.Tie == ByTurn && slices.ContainsFunc(h.Steps, func(claim Record) bool { return claim.Tie == ByAnswer && claim.Same(poll.Step) })
	})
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
