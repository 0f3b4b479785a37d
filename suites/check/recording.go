package check

import (
	"context"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// Recording is a scenario and, once it has been played, what it saw. Any number of checks can judge one.
type Recording[T any] struct {
	suite *Suite
	stage scene.Stage
	act   func(*scene.Scene) T

	first performance[T]
	alone []performance[T]
}

type performance[T any] struct {
	seen   T
	result *scene.Result
}

// recording is a Recording of any type, as a run sees it.
type recording interface {
	scenario(name string, progress *tally) scene.Scenario
	took() time.Duration
	repeated() bool
}

// Record declares a scenario. It is played only if a check that judges it is selected and has what it needs.
func Record[T any](suite *Suite, stage scene.Stage, act func(*scene.Scene) T) *Recording[T] {
	return &Recording[T]{suite: suite, stage: stage, act: act}
}

// It registers a check, which holds if the matcher does for what the scenario saw. The text ends its title.
func (r *Recording[T]) It(text string, check Check, matcher Matcher[T]) {
	check.Needs = slices.Clone(check.Needs) // neighbours append to one list
	r.suite.add(text, &registered{Check: check, recording: r, judge: func(ctx context.Context, repetition int) (Finding, *scene.Result) {
		played := r.first
		if repetition > 0 {
			played = r.repeat(ctx, repetition)
		}
		if played.result.Interrupted {
			return Undecided("the run was interrupted first"), played.result
		}
		if stop := played.result.Stop; stop != nil {
			return Finding{Outcome: stop.Outcome, Message: stop.Reason, Unlock: stop.Unlock, Doubtful: stop.Outcome != reports.Skip}, played.result
		}
		return matcher(played.seen), played.result
	}})
}

func (r *Recording[T]) scenario(name string, progress *tally) scene.Scenario {
	return scene.Scenario{
		Stage: r.stage,
		Act: func(s *scene.Scene) {
			progress.begin(name)
			s.Tell = progress.hear
			r.first.seen = r.act(s)
		},
		Done: func(result scene.Result) { r.first.result = &result; progress.end(name) },
	}
}

func (r *Recording[T]) took() time.Duration { return r.first.result.Elapsed }

func (r *Recording[T]) repeated() bool { return len(r.alone) > 0 }

// repeat plays the scenario alone for the nth time, once for all the checks that ask.
func (r *Recording[T]) repeat(ctx context.Context, n int) performance[T] {
	if len(r.alone) < n {
		var again performance[T]
		again.result = new(scene.Confirm(ctx, func(s *scene.Scene) { again.seen = r.act(s) }))
		r.alone = append(r.alone, again)
	}
	return r.alone[n-1]
}
