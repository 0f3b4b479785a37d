package receiver

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/harness/step"
)

const (
	// silence is how long a play's ids must stay off the wire before its work counts as over, or as blocked.
	silence = 120 * time.Millisecond
	// briskLag is the longest wait for an effect through which a play keeps the turn.
	briskLag = 400 * time.Millisecond
)

// Study is the steps that the target takes for each event that has an effect.
type Study struct {
	events    []studied
	handlings []step.Handling
}

// studied is one event of a story.
type studied struct {
	story *Rehearsal
	index int
}

// next is the story's next event that has an effect, or -1.
func (e studied) next() int {
	for index := e.index + 1; index < len(e.story.Flow.Steps); index++ {
		if len(e.story.Clean.Did(index)) > 0 {
			return index
		}
	}
	return -1
}

// StudySteps plays each story cleanly, twice, and records its steps.
func (s *Scenario) StudySteps() *Study {
	s.Settle()
	stories := s.storiesToDisturb()
	if s.SeesStores() {
		s.Steps.LearnRoutine(func() { s.Sleep(time.Second) })
	}
	traced := make([][]step.Handling, 2*len(stories))
	s.Parallel(len(traced), func(i int) { traced[i] = s.traceCleanly(stories[i/2]) })
	study := &Study{}
	for i, story := range stories {
		first, second := traced[2*i], traced[2*i+1]
		for index := range min(len(first), len(second)) {
			if handling := step.Agreed(first[index], second[index]); len(handling.Steps) > 0 && len(story.Clean.Did(index)) > 0 {
				study.events, study.handlings = append(study.events, studied{story, index}), append(study.handlings, handling)
			}
		}
	}
	return study
}

// storiesToDisturb leaves out the flows that go wrong undisturbed, and those that bring no new type of event.
func (s *Scenario) storiesToDisturb() (stories []*Rehearsal) {
	flows := s.Flows
	if lone := s.BaselineFlow(); len(flows) == 0 && lone != nil {
		flows = []*flow.Flow{lone}
	}
	rehearsed, covered := s.rehearseAll(flows), map[string]bool{}
	// A longer flow puts more events after one another.
	slices.SortStableFunc(rehearsed, func(a, b *Rehearsal) int { return len(b.Effectful()) - len(a.Effectful()) })
	for _, story := range rehearsed {
		before := len(covered)
		for _, index := range story.Effectful() {
			if story.Sound() {
				covered[story.Flow.Template(index).New().Kind()+fmt.Sprint(story.Clean.Did(index))] = true
			}
		}
		if len(covered) > before {
			stories = append(stories, story)
		}
	}
	if len(stories) == 0 && slices.ContainsFunc(rehearsed, func(story *Rehearsal) bool { return !story.Sound() }) {
		s.GiveUp("the events do not end alike even with no fault, so there is nothing to measure a fault against")
	}
	return stories
}

// runBeside moves the story on to a step, and runs what comes just before its delivery.
func (p *Play) runBeside(step int) (worked bool) {
	p.Reach(step + 1)
	return p.Flow.Steps[step].Beside == nil || p.beside(step) == nil
}

// traceCleanly stops at an event that does not end as it should, which the checks of flows report.
func (s *Scenario) traceCleanly(story *Rehearsal) (handlings []step.Handling) {
	play := s.NewPlay(story.Flow, false, nil)
	trace := s.Steps.Follow(play.IDs()...)
	defer trace.Close()
	for index, event := range play.Events[:slices.Max(story.Effectful())+1] {
		endTurn := s.takeTurn(trace)
		clean := play.runBeside(index)
		from, began := len(trace.Records()), time.Now()
		s.Insist(event, Variant{disturbed: true}, 0)
		handling := step.Handling{Answered: time.Now()}
		if len(story.Clean.Did(index)) == 0 && len(trace.Records()) == from {
			endTurn() // nothing was stored, so no step can follow
		}
		if s.Baseline.Span > briskLag {
			if s.Baseline.Lag <= briskLag && len(story.Clean.Did(index)) > 0 {
				s.awaitSilence(trace, silence+s.Baseline.Lag, time.Second)
			}
			endTurn()
		}
		if clean = clean && event.Acked() && play.arrive(story.Clean, index); len(story.Clean.Did(index)) > 0 {
			s.awaitSilence(trace, silence, time.Second)
		}
		if endTurn(); !clean {
			break
		}
		if handling.Steps = trace.Records()[from:]; len(handling.Steps) > 0 {
			handling.Took = handling.Steps[len(handling.Steps)-1].At.Sub(began)
		}
		handlings = append(handlings, handling)
	}
	return handlings
}

func (s *Scenario) takeTurn(trace *step.Trace) (end func()) {
	end, err := trace.TakeTurn(s.Ctx)
	if err != nil {
		s.Abort(err)
	}
	s.Defer(end)
	return end
}

// awaitSilence waits at least for the gap, and then until the play's ids have stayed off the wire for as long.
func (s *Scenario) awaitSilence(trace *step.Trace, gap, atMost time.Duration) {
	began := time.Now()
	session.Poll(s.Scene, session.Within(max(gap, atMost)), 10*time.Millisecond, func() bool {
		return time.Since(began) >= gap && time.Since(trace.Active()) >= gap
	})
}

// Empty reports whether no event was seen to take a step.
func (study *Study) Empty() bool { return len(study.events) == 0 }

// Plan lists the trials of one way.
func (study *Study) Plan(way step.Way) []step.Trial {
	trials := slices.DeleteFunc(step.Plan(way, study.handlings), func(trial step.Trial) bool {
		return way == step.HoldingForNew && study.events[trial.Event].next() < 0
	})
	if way == step.Outlasting {
		// Each takes a worker for longer than the lease, and another must be free to take the job over.
		return trials[:min(len(trials), 1)]
	}
	return trials
}
