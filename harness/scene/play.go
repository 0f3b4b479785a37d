package scene

import (
	"context"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/reports"
)

// Stage says when a scenario runs, and whether others run beside it.
type Stage int

// The stages, in the order in which they run.
const (
	// SideBySide is for most scenarios.
	SideBySide Stage = iota
	// Alone is for floods, connection counts, and requests that may bring the target down.
	Alone
	// Afterwards runs side by side again, for scenarios that would disturb the first stage.
	Afterwards
	// Killed scenarios share one kill, through Scene.Crash.
	Killed
	// Stopped runs alone, for a polite stop.
	Stopped
	// Last runs alone, for scenarios that reconfigure the target or may leave it unusable.
	Last
)

func (s Stage) shared() bool { return s == SideBySide || s == Afterwards || s == Killed }

// Result is what one performance of a scenario left behind.
type Result struct {
	Timeline []reports.Step
	Began    time.Time
	Elapsed  time.Duration
	// Paused is how much of that time hookgauge itself did not run.
	Paused time.Duration
	// Alone is set if no other scenario ran beside it.
	Alone bool
	// Interrupted is set if the run was over before the scenario, whose recording then shows nothing about the target.
	Interrupted bool
	// Stop is nil if the scenario ran to its end.
	Stop *Stop
}

// Scenario is something to do to the target.
type Scenario struct {
	Stage Stage
	Act   func(*Scene)
	// Done receives the result.
	Done func(Result)
}

// Play performs the scenarios stage by stage.
func Play(ctx context.Context, scenarios []Scenario) {
	var stages [Last + 1][]Scenario
	for _, scenario := range scenarios {
		stages[scenario.Stage] = append(stages[scenario.Stage], scenario)
	}
	for stage, members := range stages {
		if !Stage(stage).shared() {
			for _, scenario := range members {
				scenario.Done(Solo(ctx, scenario.Act))
			}
			continue
		}
		barrier := newBarrier(len(members))
		var all sync.WaitGroup
		for _, scenario := range members {
			all.Go(func() {
				result := perform(ctx, scenario.Act, &Scene{stage: scenario.Stage, barrier: barrier})
				result.Alone = len(members) == 1
				scenario.Done(result)
			})
		}
		all.Wait()
	}
}

// Solo performs one scenario with nothing beside it, as a run's calibration does.
func Solo(ctx context.Context, act func(*Scene)) Result {
	return perform(ctx, act, &Scene{stage: Alone, barrier: newBarrier(1)})
}

// Confirm repeats a scenario with nothing beside it.
func Confirm(ctx context.Context, act func(*Scene)) Result {
	return perform(ctx, act, &Scene{stage: Alone, barrier: newBarrier(1), Confirming: true})
}

func perform(ctx context.Context, act func(*Scene), s *Scene) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.Ctx, s.began, s.Tell = ctx, time.Now(), func(string) {}
	stop := catch(func() {
		if ctx.Err() != nil {
			s.Abort(ctx.Err())
		}
		act(s)
	})
	timeline := s.finish()
	s.barrier.leave()
	return Result{
		Timeline: timeline, Began: s.began, Elapsed: time.Since(s.began), Paused: s.PausedSince(s.began),
		Alone: s.Alone(), Interrupted: ctx.Err() != nil, Stop: gravest(append([]*Stop{stop}, s.stops...)),
	}
}

// WorthAnotherTry reports whether the scenario ended in a passing error, and if so waits longer the more
// tries there have been. After the third repetition, the error is taken to last.
func (r Result) WorthAnotherTry(ctx context.Context, tries int) bool {
	const mostTries = 3
	if r.Stop == nil || !r.Stop.Passing || tries > mostTries {
		return false
	}
	select {
	case <-time.After(time.Until(r.Began.Add(r.Elapsed + time.Duration(tries)*time.Second))):
		return true
	case <-ctx.Done():
		return false
	}
}
