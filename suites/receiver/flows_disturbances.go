package receiver

import (
	"slices"
	"strings"
	"sync"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/receiver"
)

// disturbances lists the ways in which a check delivers a flow.
type disturbances func(*receiver.Rehearsal) []flow.Disturbance

// atEachEffect disturbs each step that has an effect. Flows that begin alike, and do the same, share those plays.
func atEachEffect(way func(step int) flow.Disturbance, rounds int) disturbances {
	var taken sync.Map
	return func(r *receiver.Rehearsal) (all []flow.Disturbance) {
		var story []string
		for step, event := range r.Flow.Steps {
			did := r.Clean.Did(step)
			story = append(append(story, event.Type), did...)
			if first, _ := taken.LoadOrStore(strings.Join(story, "\n"), r.Flow); len(did) > 0 && (first == r.Flow || len(r.Flow.Expect) > 0) {
				all = append(all, slices.Repeat([]flow.Disturbance{way(step)}, rounds)...)
			}
		}
		return all
	}
}

func whole(rounds int, way func(steps int) flow.Disturbance) disturbances {
	return func(r *receiver.Rehearsal) []flow.Disturbance {
		if len(r.Flow.Steps) < 2 {
			return nil
		}
		return slices.Repeat([]flow.Disturbance{way(len(r.Flow.Steps))}, rounds)
	}
}

// reversals also sends each later event first, since in a reversed flow the last may create what the others need.
func reversals() disturbances {
	early := atEachEffect(flow.Early, 1)
	return func(r *receiver.Rehearsal) []flow.Disturbance {
		const neighbours = 2 // which swaps covers
		return append(whole(1, flow.Reversed)(r), slices.DeleteFunc(early(r), func(d flow.Disturbance) bool { return d.Steps() <= neighbours })...)
	}
}

// swaps stops each play after the pair, since later events could hide what it did.
func swaps(r *receiver.Rehearsal) (all []flow.Disturbance) {
	for first := range len(r.Flow.Steps) - 1 {
		if len(r.Clean.Did(first)) > 0 || len(r.Clean.Did(first+1)) > 0 {
			all = append(all, flow.Swapped(first+2, first))
		}
	}
	return all
}

func ties(r *receiver.Rehearsal) (all []flow.Disturbance) {
	for _, first := range r.Flow.Successive() {
		if len(r.Clean.Did(first+1)) > 0 {
			inOrder, swapped := flow.InOrder(first+2), flow.Swapped(first+2, first)
			inOrder.Tied, swapped.Tied = true, true
			all = append(all, inOrder, swapped)
		}
	}
	return all
}

func hasBeside(f *flow.Flow) bool {
	return slices.ContainsFunc(f.Steps, func(step flow.Step) bool { return step.Beside != nil })
}

func besides(r *receiver.Rehearsal) (all []flow.Disturbance) {
	for step, event := range r.Flow.Steps {
		for round := 0; event.Beside != nil && round < flow.BesideRounds; round++ {
			raced := flow.InOrder(step + 1)
			raced.Beside = round + 1
			all = append(all, raced)
		}
	}
	return all
}
