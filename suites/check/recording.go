package check

import (
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// Recording is a scenario and, once it has been played, what it saw. Any number of checks can judge one.
type Recording[T any] struct {
	suite *Suite
	stage scene.Stage
	act   func(*scene.Scene) T

	scheduled           bool
	first, second       *take
	seenFirst, seenNext T
}

type take = scene.Take

// Record declares a scenario. It is played only if a check that judges it is selected and has what it needs.
func Record[T any](suite *Suite, stage scene.Stage, act func(*scene.Scene) T) *Recording[T] {
	return &Recording[T]{suite: suite, stage: stage, act: act}
}

// For returns the decorators that make a spec the given check on this recording.
func (r *Recording[T]) For(check Check) []any {
	spec := r.suite.add(check)
	if _, lacking := check.missing(); spec.selected && !lacking && !r.scheduled {
		r.scheduled = true
		r.suite.scenarios = append(r.suite.scenarios, scene.Scenario{
			Stage: r.stage,
			Act:   func(s *scene.Scene) { r.seenFirst = r.act(s) },
			Done:  func(played take) { r.first = &played; r.suite.played() },
		})
	}
	// The second attempt is where a doubtful finding is confirmed.
	return []any{ginkgo.Label(label(check.ID), string(check.Level.level)), ginkgo.FlakeAttempts(2)}
}

// label spells an id as a Ginkgo label, which cannot hold a slash.
func label(id string) string { return strings.ReplaceAll(id, "/", ".") }

// Seen returns what the scenario saw. The first call in a run plays every scenario.
func (r *Recording[T]) Seen() T {
	r.suite.play()
	played, seen := r.first, r.seenFirst
	if previous := judging.finding; ginkgo.CurrentSpecReport().NumAttempts > 1 && previous != nil && previous.Doubtful {
		if r.second == nil {
			r.suite.progress("confirming " + judging.ID + " alone")
			again := scene.Confirm(r.suite.ctx, func(s *scene.Scene) { r.seenNext = r.act(s) })
			r.second = &again
		}
		played, seen = r.second, r.seenNext
	}
	judging.take = played
	if stop := played.Stop; stop != nil {
		judging.conclude(Finding{Outcome: stop.Outcome, Message: stop.Reason, Doubtful: stop.Outcome != reports.Skip})
		ginkgo.Fail(judging.message())
	}
	return seen
}
