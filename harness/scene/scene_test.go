package scene_test

import (
	"errors"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

func TestAStageSharesOneActionEvenIfAScenarioLeavesEarly(t *testing.T) {
	var kills, resumed atomic.Int32
	kill := func(s *scene.Scene) {
		s.Together(func() error { kills.Add(1); return nil })
		resumed.Add(kills.Load())
	}
	leave := func(s *scene.Scene) { s.Skip("not this time") }
	var scenarios []scene.Scenario
	for _, act := range []func(*scene.Scene){kill, leave, kill, kill} {
		scenarios = append(scenarios, scene.Scenario{Stage: scene.Killed, Act: act, Done: func(scene.Take) {}})
	}
	scene.Play(t.Context(), scenarios)
	g := NewWithT(t)
	g.Expect(kills.Load()).To(BeEquivalentTo(1))
	g.Expect(resumed.Load()).To(BeEquivalentTo(3))
}

func TestAStopInAGoroutineEndsTheScenarioAndRunsItsCleanups(t *testing.T) {
	take := scene.Solo(t.Context(), func(s *scene.Scene) {
		s.Defer(func() { s.Log(reports.Note, "tidied") })
		s.Parallel(3, func(i int) {
			if i == 1 {
				s.Abort(errors.New("control broke"))
			}
		})
		s.Log(reports.Note, "went on")
	})
	g := NewWithT(t)
	g.Expect(take.Stop).To(Equal(&scene.Stop{Outcome: reports.Error, Reason: "control broke"}))
	g.Expect(take.Timeline).To(ConsistOf(HaveField("Text", "tidied")))
}
