package backoff

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
)

// Brackets are gaps that were skipped in a few leaps, so that each is known only to lie between two times.
// Floors holds how long each event was seen to wait, and Ceilings by when its next attempt had come.
type Brackets struct{ Floors, Ceilings Seen }

// Shares of a step at which the events are looked at.
const (
	// Without jitter no attempt may have come by early, and with it not all of them by hurried.
	early, hurried = 0.85, 0.4
	// Without jitter, all attempts come between these two.
	justBefore, justAfter = 0.97, 1.03
)

// exact is the shortest step beside which the real time between two leaps is negligible.
const exact = time.Minute

// Rung is an age of a failed attempt at which to look for the next.
type Rung struct {
	Age time.Duration
	// Owed is set if the next attempt should have come by then, and so is worth a patient wait.
	Owed bool
}

// Rungs lists the looks that it takes to judge the gap after attempt n, in rising order.
func Rungs(policy *config.Retry, n int) []Rung {
	step, longest := policy.Gap(n), Longest(policy, n)
	if total := policy.Total(); total > 0 && n >= total {
		return []Rung{{Age: 3 * longest}}
	}
	var ages []time.Duration
	if n == 1 {
		ages = append(ages, 0) // for an immediate retry
	}
	// Each look costs a round of the target's poller, so a run of equal steps is looked into only at its ends.
	inside := n > 1 && n+1 != policy.Total() && policy.Gap(n-1) == step && policy.Gap(n+1) == step
	switch {
	case step < Skippable:
	case !policy.Jitter && !inside:
		ages = append(ages, scale(step, early))
	case policy.Jitter && n == spreadStep(policy):
		ages = append(ages, scale(step, hurried), scale(step, early), scale(step, justBefore), scale(step, justAfter))
	case policy.Jitter && !inside:
		ages = append(ages, scale(step, hurried), step+time.Second)
	case policy.Jitter:
		ages = append(ages, step+time.Second)
	}
	if grown := grownGap(policy); policy.Jitter && n+1 == policy.Total() && grown < scale(step, hurried) {
		ages = append(ages, grown)
	}
	slices.Sort(ages)
	var rungs []Rung
	for _, age := range ages {
		rungs = append(rungs, Rung{Age: age})
	}
	return append(rungs, Rung{Age: longest, Owed: true}, Rung{Age: tooLate(policy, n) + 2*time.Second}, Rung{Age: 10*longest + 2*Slack})
}

// grownGap is longer than any first gap, and so than those of a target whose gaps do not grow.
func grownGap(policy *config.Retry) time.Duration { return Longest(policy, 1) + time.Second }

// spreadStep is the gap that jitter is judged by: the first that is exact, or else the longest.
func spreadStep(policy *config.Retry) int {
	found := 1
	for n := 2; n < (Schedule{Policy: policy}).Last() && policy.Gap(found) < exact; n++ {
		if policy.Gap(n) > policy.Gap(found) {
			found = n
		}
	}
	return found
}

// StartsAtOnce reports whether the first retry came before any time had been skipped.
func (b Brackets) StartsAtOnce(policy *config.Retry) bool {
	return b.Ceilings.Depth() > 0 && b.Floors.at(1).median() == 0 && b.Ceilings.at(1).median() < min(policy.Gap(1)/4, 2*Slack)
}

// waited is how long most events were seen to wait after attempt n.
func (b Brackets) waited(n int) time.Duration { return b.Floors.at(n).quantile(0.25) }

func (b Brackets) lateGaps(policy *config.Retry) (late []int) {
	for n := 1; n <= b.Ceilings.Depth(); n++ {
		if b.waited(n) > tooLate(policy, n) {
			late = append(late, n)
		}
	}
	return late
}

// Pace is [Pace] for brackets. It blames only what holds wherever in its bracket each gap lay.
func (b Brackets) Pace(policy *config.Retry) Verdict {
	if b.Ceilings.Depth() == 0 {
		return verdict(Unknown, "no retry was seen")
	}
	atOnce, late := b.StartsAtOnce(policy), b.lateGaps(policy)
	var trailing *Verdict
	for n := 1; n <= b.Ceilings.Depth(); n++ {
		ceilings, step := b.Ceilings.at(n), policy.Gap(n)
		if len(late) > 0 && late[0] == n {
			broken := verdict(Broken, "waited more than %s after attempt %d; the policy says %s", Round(b.waited(n)), n, step)
			broken.Recurs = len(late) >= 3
			return broken
		}
		if atOnce {
			step = min(step, policy.Gap(n-1))
		}
		switch within := Round(ceilings.quantile(0.9)); {
		case step == 0:
		case !policy.Jitter && ceilings.median() < scale(step, early+0.02):
			return verdict(Broken, "made attempt %d within %s of the one before; the policy says %s, with no jitter", n+1, within, step)
		case policy.Jitter && chance(ceilings, slices.Repeat([]time.Duration{step}, len(ceilings))) < convicting:
			broken := verdict(Broken, "made attempt %d of every event within %s of the one before; too soon for jitter on a step of %s", n+1, within, step)
			// Decorrelated jitter trails any exponential that bounds it, but it does grow.
			if n <= 2 || len(policy.Schedule) > 0 || ceilings.quantile(0.9) <= grownGap(policy)+2*Slack {
				return broken
			}
			broken.Slight, trailing = true, &broken
		}
	}
	if trailing != nil {
		return *trailing
	}
	return verdict(Kept, "kept to each of %d gaps, which were skipped with the advance control", b.Ceilings.Depth())
}

// Jitter is [Jitter] for brackets.
func (b Brackets) Jitter(policy *config.Retry) Verdict {
	n := spreadStep(policy)
	floors, ceilings, step := b.Floors.at(n), b.Ceilings.at(n), policy.Gap(n)
	if len(ceilings) < Events/2 {
		return verdict(Unknown, "fewer than %d events were retried", Events/2)
	}
	few := len(ceilings) / 12
	switch soonest, latest := ceilings[few], floors[len(floors)-1-few]; {
	case floors[few] > scale(step, justBefore-0.02) && ceilings[len(ceilings)-1-few] < scale(step, justAfter+0.02)+2*Slack:
		return verdict(Broken, "%d events that failed together all waited about %s; want the waits spread out", len(ceilings), step)
	case soonest < latest+min(step/50, 2*Slack)+Slack:
		return verdict(Kept, "of %d events that failed together, some waited at most %s and others longer", len(ceilings), Round(soonest))
	default:
		return verdict(Unknown, "the waits on a step of %s were all between %s and %s; see whether the pace was kept", step, Round(floors[0]), Round(ceilings[len(ceilings)-1]))
	}
}
