package receiver

import (
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/property"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// eachFlow acts on every flow's rehearsal, side by side, and joins what comes of it in the flows' order.
func eachFlow[T any](s *receiver.Scenario, act func(*receiver.Rehearsal) []T) []T {
	results := make([][]T, len(s.Flows))
	s.Parallel(len(s.Flows), func(i int) { results[i] = act(s.Rehearse(s.Flows[i])) })
	return slices.Concat(results...)
}

func (c *checks) rehearseAll(s *receiver.Scenario) []*receiver.Rehearsal {
	all := eachFlow(s, func(r *receiver.Rehearsal) []*receiver.Rehearsal {
		if s.Confirming && r.Refused != nil {
			r = s.RehearseAgain(r.Flow)
		}
		return []*receiver.Rehearsal{r}
	})
	for _, r := range all {
		f := r.Flow
		expects := len(f.Expect) > 0 || slices.ContainsFunc(f.Steps, func(step flow.Step) bool { return len(step.Expect) > 0 })
		if f.Named && r.Sees && r.Sound() && len(r.Effectful()) == 0 && !expects {
			s.Abort(f.Origin.Errorf("no handler was seen to do anything for the flow %s; if the app acts only for customers that it knows, "+
				"create them in controls.prepare, and if it rightly does nothing, say so in the flow's `expect`", f.Name))
		}
		for step := range r.Reached() {
			c.Cover(f.Steps[step].Type, "clean", judgeStep(r, step).Outcome)
		}
	}
	return all
}

// disturb declares a check that plays every flow in the given ways.
func (c *checks) disturb(text string, declared check.Check, ways disturbances) {
	type play struct {
		flow *flow.Flow
		nth  int
	}
	var earlier sync.Map
	record(c, scene.SideBySide, func(s *receiver.Scenario) Plays {
		return c.playAll(s, declared, func(r *receiver.Rehearsal) []receiver.History {
			listed := ways(r)
			histories := make([]receiver.History, len(listed))
			s.Parallel(len(listed), func(i int) {
				// Only a play that was refused can be owed to the other scenarios' load.
				stored, _ := earlier.Load(play{r.Flow, i})
				if before, played := stored.(receiver.History); played && before.Refused == nil {
					histories[i] = before
					return
				}
				histories[i] = s.Perform(r, listed[i])
				earlier.Store(play{r.Flow, i}, histories[i])
			})
			return histories
		})
	}).It(text, declared, EndAsCleanly())
}

func (c *checks) playAll(s *receiver.Scenario, declared check.Check, play func(*receiver.Rehearsal) []receiver.History) Plays {
	var unsound atomic.Int32
	plays := Plays{Histories: eachFlow(s, func(r *receiver.Rehearsal) []receiver.History {
		if !r.Sound() {
			unsound.Add(1)
		}
		if !r.Disturbable() {
			return nil
		}
		return play(r)
	})}
	plays.Unsound = int(unsound.Load())
	for _, h := range plays.Histories {
		fared := judgePlay(h).Outcome
		if fared == reports.Fail && declared.Level != check.Must {
			fared = reports.Warn
		}
		for _, step := range h.Moved() {
			own := fared
			if len(h.Involved) > 0 && !slices.Contains(h.Involved, step) {
				own = reports.Pass
			}
			c.Cover(h.Flow.Steps[step].Type, path.Base(declared.ID), own)
		}
	}
	return plays
}

func (c *checks) searchSchedules(s *receiver.Scenario) Plays {
	const cases = 3
	return c.playAll(s, check.Check{ID: "any-schedule", Level: check.Must}, func(r *receiver.Rehearsal) (played []receiver.History) {
		if len(r.Flow.Steps) < 2 {
			return nil
		}
		var mu sync.Mutex
		var suspects []flow.Disturbance
		search := property.Search[flow.Disturbance]{
			Generator: flow.AnySchedule(len(r.Flow.Steps)), Seed: c.Seed, Cases: cases, Parallel: s.Parallel, Smaller: flow.Disturbance.Simpler,
		}
		_, smallest, found := property.Smallest(s.Ctx, search, func(d flow.Disturbance) (receiver.History, bool) {
			h := s.Sketch(r, d)
			mu.Lock()
			defer mu.Unlock()
			if outcome.Certain(h.Differences) {
				suspects = append(suspects, d)
				return h, true
			}
			if h.Differences = nil; h.Refused == nil {
				played = append(played, h)
			}
			return h, false
		})
		switch {
		case !found:
			return played
		case slices.ContainsFunc(smallest.Differences, outcome.Finding.Final):
			return []receiver.History{smallest}
		}
		// The shortest may only be slow to end, and then those that led to it are still to be judged.
		again := slices.Insert(suspects[:min(len(suspects), cases)], 0, smallest.Disturbance)
		full := make([]receiver.History, len(again))
		s.Parallel(len(again), func(i int) { full[i] = s.Perform(r, again[i]) })
		if judgePlay(full[0]).Outcome == reports.Fail {
			return full[:1]
		}
		return append(played, full...)
	})
}
