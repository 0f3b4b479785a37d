package step

import (
	"fmt"
	"slices"
)

// Way is a manner of disturbing a handler.
type Way string

// The ways.
const (
	Failing       Way = "failed"
	LosingAnswer  Way = "answer-lost"
	Killing       Way = "killed"
	Holding       Way = "held"
	HoldingForDup Way = "held-against-duplicate"
	HoldingForNew Way = "held-against-next"
	Outlasting    Way = "lease"
	Refusal       Way = "outage-refusing"
	Hang          Way = "outage-hanging"
)

// Trial is one disturbance of one event.
type Trial struct {
	Way Way
	// Event indexes the handlings that the plan was made from, and Index that one's steps.
	Event, Index int
	// Fault is what is armed there. It is empty for an outage of the step's source.
	Fault Fault
}

// Plan lists the trials of a way. A step with the same history as an earlier event's is tried once.
func Plan(way Way, events []Handling) (trials []Trial) {
	tried := map[string]bool{}
	for event, handling := range events {
		for index := range handling.Steps {
			for _, fault := range handling.faults(way, index) {
				if key := string(fault) + handling.history(way, index, fault); !tried[key] {
					tried[key], trials = true, append(trials, Trial{way, event, index, fault})
				}
			}
		}
	}
	return trials
}

// history is what decides how a fault at the step turns out.
func (h Handling) history(way Way, index int, fault Fault) string {
	from, to := h.handOver(index), index+1
	switch {
	case way == Refusal, way == Hang:
		return h.Steps[index].Source
	case way == Outlasting:
		from = index
	case way == Killing && index == len(h.Steps)-1 && h.Actor(index) == Queue && h.Steps[index-1].Durable():
		from = index // the job is over, whatever it was
	case way == HoldingForNew:
		to = len(h.Steps) // the next event differs with this one
	case !fault.Early():
		to = min(index+2, len(h.Steps)) // the gap lies between two steps
	}
	history := fmt.Sprint(index - from)
	for i, record := range h.Steps[from:to] {
		if from > 0 && i == 1 && record.Kind == Commit && from+i < index {
			continue // it names all the writes before the hand-over
		}
		history += fmt.Sprint(record.shape(), record.Uncommitted)
	}
	return history
}

// faults chooses what is worth trying at a step.
func (h Handling) faults(way Way, index int) []Fault {
	s := h.Steps[index]
	only := func(fault Fault, worthIt bool) []Fault {
		if !worthIt {
			return nil
		}
		return []Fault{fault}
	}
	// No client can make the taking of a job from Redis safe against a fault in that very moment.
	if s.Kind == Claim || s.Result != Done && s.Result != Void {
		return nil
	}
	foreseen := s.Tie != ByAnswer
	// Inside a transaction, one moment is as good as the next.
	telling := h.opens(index) || s.Kind == Commit
	switch way {
	case Failing:
		return only(Fail, foreseen)
	case LosingAnswer:
		return only(LoseAnswer, s.Durable())
	case Killing:
		// A kill while the step is held is a kill just before it.
		return slices.Concat(only(Hold, foreseen && s.Durable() && h.beginsAJob(index)), only(KillAfter, telling))
	case Holding:
		return only(Hold, foreseen && telling && (index > 0 || len(h.Steps) == 1))
	case HoldingForDup, HoldingForNew:
		return only(Hold, foreseen && telling)
	case Outlasting:
		return only(Hold, index == h.work())
	default:
		return only("", s.Kind != Call)
	}
}

// work is the step at which to outlast a lease: the first call, or else the first step of the worker that has a
// play's id and is no matter of the queue. It is -1 if there is none.
func (h Handling) work() int {
	if call := slices.IndexFunc(h.Steps, func(r Record) bool { return r.Kind == Call }); call >= 0 {
		return call
	}
	claim := slices.IndexFunc(h.Steps, func(r Record) bool { return r.Tie == ByAnswer })
	for index, r := range h.Steps {
		if r.Tie != ByAnswer && r.Kind != Commit && (h.beginsAJob(index) || r.Relational && claim >= 0 && index > claim) {
			return index
		}
	}
	// With no queue in sight, the first durable step is the claim.
	for index := 1; index < len(h.Steps); index++ {
		if h.Steps[index-1].Durable() && h.Steps[index].Tie == ByID {
			return index
		}
	}
	return slices.IndexFunc(h.Steps, func(r Record) bool { return r.Tie == ByID })
}
