package receiver

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pgregory.net/rapid"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/property"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// move is one thing that a provider or a partner does. Events are numbered from 1 in the order in which they happened.
type move struct {
	Action string
	Event  int
}

// schedule is a run of steps. It always ends with the downstream healed and every event resent until it is acknowledged.
type schedule []move

func (steps schedule) String() string {
	words, delivered := make([]string, len(steps)), map[int]bool{}
	for i, move := range steps {
		if words[i] = move.Action; move.Action == deliver && delivered[move.Event] {
			words[i] = "duplicate"
		}
		if move.Event > 0 {
			words[i] += fmt.Sprint(" event ", move.Event)
		}
		delivered[move.Event] = true
	}
	return strings.Join(words, ", ")
}

// shorter lists the schedules that lack one of the steps, or that deliver where this one races.
func (steps schedule) shorter() (all []schedule) {
	for i := range steps {
		all = append(all, slices.Concat(steps[:i], steps[i+1:]))
	}
	for i, raced := range steps {
		if raced.Action == race {
			all = append(all, slices.Concat(steps[:i], schedule{{deliver, raced.Event}}, steps[i+1:]))
		}
	}
	return all
}

// The actions of a schedule.
const (
	deliver = "deliver"
	race    = "race copies of"
	fail    = "fail the downstream"
	heal    = "heal the downstream"

	scheduleEvents, mostSteps, scheduleCases = 2, 6, 8
)

// anySchedule is a rapid state machine. A second delivery of an event is a duplicate, and delivering
// event 2 first reorders them.
func anySchedule(canFail bool) *rapid.Generator[schedule] {
	return rapid.Custom(func(t *rapid.T) (steps schedule) {
		failing := false
		add := func(action string, event int) { steps = append(steps, move{action, event}) }
		event := rapid.IntRange(1, scheduleEvents)
		t.Repeat(map[string]func(*rapid.T){
			deliver: func(t *rapid.T) { add(deliver, event.Draw(t, "event")) },
			race:    func(t *rapid.T) { add(race, event.Draw(t, "event")) },
			"switch the downstream": func(*rapid.T) {
				if canFail {
					add(map[bool]string{false: fail, true: heal}[failing], 0)
					failing = !failing
				}
			},
		})
		return steps[:min(len(steps), mostSteps)]
	})
}

// play acts a schedule out and returns the story of each event in it. A hasty play waits only for a later
// event's effect, which is enough to steer shrinking.
func play(s *receiver.Scenario, steps schedule, hasty bool) (accounts []receiver.Account) {
	events := make([]*receiver.Event, scheduleEvents)
	for i := range events {
		events[i] = s.NewEvent()
		events[i].SetTime(time.Now().Add(time.Duration(i-scheduleEvents) * time.Second))
	}
	failing, failed := false, map[*receiver.Event]bool{}
	for _, move := range steps {
		if move.Event == 0 {
			failing = move.Action == fail
			continue
		}
		event := events[move.Event-1]
		// An event fails once at most, so that it never runs out of attempts.
		if failing && len(event.Deliveries()) == 0 {
			event.FailCall(1)
			failed[event] = true
		}
		if move.Action == race {
			s.Race(func() *receiver.Event { return event }, true)
		} else {
			s.Attempt(event, receiver.Variant{})
		}
	}
	events = slices.DeleteFunc(events, func(event *receiver.Event) bool { return len(event.Deliveries()) == 0 })
	accounts = make([]receiver.Account, len(events))
	s.Parallel(len(events), func(i int) {
		event, what := events[i], "in the schedule ["+steps.String()+"], an event"
		if !event.Acked() && len(event.Calls()) == 0 {
			s.Acknowledged(event) // it was turned away by chance, before any work
		}
		switch s.ResendUnlessAcked(event, s.Policy.EffectWithin); {
		case hasty:
			if retry := s.Policy.Declared.Retry; failed[event] && retry != nil {
				s.Watch(event, s.Baseline.Lag+backoff.Longest(retry, 1))
			}
			s.Settle()
			accounts[i] = event.Account(what, s.Tally(event))
		case failed[event]:
			accounts[i] = recovered(s, event, what)
		default:
			accounts[i] = event.Account(what, s.Final(event, 0))
		}
	})
	return accounts
}

func schedules(c *checks) {
	invariant := check.Each(HaveOneEffect())
	broken := func(accounts []receiver.Account) bool { return invariant(accounts).Outcome == reports.Fail }

	c.suite.Describe("every acknowledged event, in any schedule of deliveries, copies, races and faults,", func() {
		var shortest schedule
		played := record(c, scene.Afterwards, func(s *receiver.Scenario) []receiver.Account {
			if shortest != nil {
				return play(s, shortest, false)
			}
			shrinking := false
			var mu sync.Mutex
			var all []receiver.Account
			search := property.Search[schedule]{
				Generator: anySchedule(c.has.downstream.Met && c.retryFits().Met && !c.Schedule().Advanced), Seed: s.Seed, Cases: s.Cases(scheduleCases), Smaller: schedule.shorter,
				Parallel: func(n int, act func(int)) { s.Parallel(n, act); shrinking = true },
			}
			steps, accounts, found := property.Smallest(s.Ctx, search, func(steps schedule) ([]receiver.Account, bool) {
				accounts := play(s, steps, shrinking)
				mu.Lock()
				defer mu.Unlock()
				all = append(all, accounts...)
				return accounts, broken(accounts)
			})
			if !found {
				return all
			}
			if shortest = steps; s.Confirming {
				return play(s, steps, false) // no further attempt will follow, and a hasty play proves no loss
			}
			return accounts
		})

		played.It("has one effect", check.Check{
			ID: "receiver/duplicates/any-schedule", Level: check.Must, Needs: check.Needs(c.has.effects),
			Why: "Some order of copies and faults doubles or loses an event.", Fix: fixDedup + " " + fixMarkLast,
		}, KeepTheInvariant(invariant))
	})
}

// KeepTheInvariant holds if it did for every event of the schedules. One that decided nothing has not held.
func KeepTheInvariant(invariant check.Matcher[[]receiver.Account]) check.Matcher[[]receiver.Account] {
	return func(events []receiver.Account) check.Finding {
		if finding := invariant(events); finding.Outcome != reports.Pass {
			return finding
		}
		return check.Met("held for every generated schedule")
	}
}
