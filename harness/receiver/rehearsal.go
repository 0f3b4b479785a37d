package receiver

import (
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/scene"
)

// Rehearsal is how a flow went when it was played cleanly, twice.
type Rehearsal struct {
	Flow  *flow.Flow
	Clean *outcome.Clean
	// Refused is an event that was never taken, which ended the play.
	Refused *Refusal
	// Failed describes, by step, the events whose work failed in both plays, and Unmet the values of `expect` that
	// did not hold.
	Failed, Unmet map[int]string
	// Unfinished names, by step, the column that marks other events as done and stayed empty in both plays.
	Unfinished map[int]string
	// Sees is false if the run cannot see what events do.
	Sees bool

	// events are those of one of the plays.
	events []*Event
}

// Sound reports whether other plays can be measured against it.
func (r *Rehearsal) Sound() bool {
	return r.Refused == nil && len(r.Failed) == 0 && !outcome.Certain(r.Clean.Unsteady)
}

// Disturbable reports whether the flow is Sound, and has an effect that a disturbance could lose or double.
func (r *Rehearsal) Disturbable() bool { return r.Sound() && len(r.Effectful()) > 0 }

// Reached is how many steps were delivered.
func (r *Rehearsal) Reached() int {
	if r.Refused != nil {
		return r.Refused.Step + 1
	}
	return len(r.Flow.Steps)
}

// Effectful lists the steps that had an effect.
func (r *Rehearsal) Effectful() (steps []int) {
	for step := 0; step < len(r.Flow.Steps) && r.Refused == nil; step++ {
		if len(r.Clean.Did(step)) > 0 {
			steps = append(steps, step)
		}
	}
	return steps
}

// plays is what the plays of a run share.
type plays struct {
	// rehearsals and twins hold functions that play once, for whoever asks.
	rehearsals, twins sync.Map
	told              sync.Map
	stage             chan struct{}
	coverage          coverage
}

// crowd is how many plays may be delivered at once. Behind a poller they mostly wait, and more of them share each poll.
func (r *Run) crowd() int {
	const few, usual, most = 3, 12, 48
	if r.Sluggish() {
		return few
	}
	return min(max(usual, int(usual*r.Baseline.Span/(250*time.Millisecond))), most)
}

// takeStage waits until few enough plays are being delivered, and returns the way to leave.
func (s *Scenario) takeStage() (leave func()) {
	select {
	case s.stage <- struct{}{}:
	case <-s.Ctx.Done():
		s.Abort(s.Ctx.Err())
	}
	return sync.OnceFunc(func() { <-s.stage })
}

func once[K comparable, T any](s *Scenario, known *sync.Map, key K, act func(*Scenario) T) T {
	stored, _ := known.LoadOrStore(key, shared(s.Run, act))
	play, _ := stored.(func() (T, *scene.Stop))
	seen, stop := play()
	s.Follow(stop)
	return seen
}

// Rehearse plays the flow cleanly, twice, unless the run has done so already.
func (s *Scenario) Rehearse(f *flow.Flow) *Rehearsal {
	return once(s, &s.rehearsals, f, func(s *Scenario) *Rehearsal { return s.RehearseAgain(f) })
}

// rehearseAll rehearses the flows side by side.
func (s *Scenario) rehearseAll(flows []*flow.Flow) []*Rehearsal {
	all := make([]*Rehearsal, len(flows))
	s.Parallel(len(flows), func(i int) { all[i] = s.Rehearse(flows[i]) })
	return all
}

// cleanPlay is one play in the true order, with a snapshot from before it and after each step.
type cleanPlay struct {
	*Play
	after   []outcome.Snapshot
	refused *Refusal
	failed  map[int]string
}

// RehearseAgain plays the flow cleanly, twice.
func (s *Scenario) RehearseAgain(f *flow.Flow) *Rehearsal {
	var both [2]*cleanPlay
	s.Parallel(len(both), func(i int) { both[i] = s.playInOrder(s.NewPlay(f, false, nil), len(f.Steps), 0) })
	r := &Rehearsal{Flow: f, Failed: map[int]string{}, Unmet: map[int]string{}, Sees: s.SeesEffects(), events: both[0].Events}
	steps := make([]outcome.Step, len(f.Steps))
	for i, step := range f.Steps {
		steps[i] = outcome.Step{Type: f.StepName(i), Payment: step.Payment}
		if both[0].failed[i] != "" && both[1].failed[i] != "" {
			r.Failed[i] = both[0].failed[i]
		}
	}
	reached := min(len(both[0].after), len(both[1].after))
	if r.Refused = both[0].refused; len(both[1].after) < len(both[0].after) {
		r.Refused = both[1].refused
	}
	learn := func() {
		r.Clean = outcome.Learn(s.books, steps[:reached-1], s.own(both[0].after[:reached]...), s.own(both[1].after[:reached]...))
	}
	if learn(); len(r.Clean.Unsteady) > 0 && r.Refused == nil {
		// One of them may only have been looked at too soon. With more time for each step, both must end alike.
		s.Parallel(len(both), func(i int) { both[i] = s.playSlowly(both[i]) })
		reached = min(reached, len(both[0].after), len(both[1].after))
		learn()
	}
	r.Unfinished = map[int]string{}
	for step := 0; step < len(f.Steps) && r.Refused == nil; step++ {
		unfinished := func(play *cleanPlay) string {
			return s.books.Unfinished(play.after[len(play.after)-1], play.Events[step].ID)
		}
		if len(r.Clean.Did(step)) == 0 && unfinished(both[0]) != "" {
			r.Unfinished[step] = unfinished(both[1])
		}
	}
	for _, play := range both {
		s.checkExpectations(r, play)
	}
	s.coverage.noteEffects(r)
	return r
}

// playSlowly repeats a play with a pause after each step. If the first has ended otherwise, that is kept.
func (s *Scenario) playSlowly(hasty *cleanPlay) *cleanPlay {
	slow := s.playInOrder(s.NewPlay(hasty.Flow, false, nil), len(hasty.Flow.Steps), min(s.Policy.EffectWithin, time.Second+2*s.Baseline.Lag))
	if slow.refused != nil {
		return hasty
	}
	last := len(slow.after) - 1
	hasty.after[last] = hasty.Snapshot()
	ends := outcome.Learn(s.books, []outcome.Step{{}}, s.own(slow.after[0], slow.after[last]), s.own(hasty.after[0], hasty.after[last]))
	if outcome.Certain(ends.Unsteady) {
		return hasty
	}
	return slow
}

func (s *Scenario) playInOrder(p *Play, steps int, pause time.Duration) *cleanPlay {
	leave := s.takeStage()
	defer leave()
	play := &cleanPlay{Play: p, after: []outcome.Snapshot{p.Snapshot()}, failed: map[int]string{}}
	for step := range steps {
		p.Take(flow.Turn{step}, 0)
		if play.refused = p.resend([]int{step}, s.Policy.EffectWithin); play.refused != nil {
			return play
		}
		p.Sleep(pause)
		now := p.rest()
		// An expectation says what to wait for.
		s.poll(time.Now(), s.Policy.EffectWithin, func() bool {
			if s.unmet(p.Flow.Steps[step].Expect, now) == "" && (step < len(p.Flow.Steps)-1 || s.unmet(p.Flow.Expect, now) == "") {
				return true
			}
			leave()
			now = p.Snapshot()
			return false
		})
		play.after = append(play.after, now)
	}
	if leave(); s.SeesEffects() {
		p.Sleep(250*time.Millisecond + s.Baseline.Lag) // a job may start another
		play.after[steps] = p.rest()
	}
	for step, event := range p.Events[:steps] {
		if s.DeadLetters(event) > 0 {
			play.failed[step] = "ended among the dead letters"
		} else if failing := s.books.Failing(play.after[steps], event.ID); failing != "" {
			play.failed[step] = "was acknowledged, and " + failing
		}
	}
	return play
}
