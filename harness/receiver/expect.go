package receiver

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/outcome"
)

func (s *Scenario) checkExpectations(r *Rehearsal, play *cleanPlay) {
	for step, now := range s.own(play.after[1:]...) {
		unmet := s.unmet(r.Flow.Steps[step].Expect, now)
		if unmet == "" && step == len(r.Flow.Steps)-1 {
			unmet = s.unmet(r.Flow.Expect, now)
		}
		if unmet != "" {
			r.Unmet[step] = unmet
		}
	}
}

// unmet describes the expectations that do not hold, or is empty.
func (s *Scenario) unmet(expect map[string]config.Expected, now outcome.Snapshot) string {
	var unmet []string
	for _, key := range slices.Sorted(maps.Keys(expect)) {
		want := expect[key]
		if found, holds := s.measure(key, want).Holds(now, want.Is); !holds {
			unmet = append(unmet, fmt.Sprintf("%s is %s, and %s:%d expects %s", key, found, filepath.Base(want.Origin.File), want.Origin.Line, cmp.Or(want.Is, "null")))
		}
	}
	return strings.Join(unmet, "; ")
}

// measure ends the scenario if the key means nothing in this run.
func (s *Scenario) measure(key string, want config.Expected) outcome.Measure {
	var tables []outcome.Table
	if s.Watches() {
		tables = s.watcher.Tables()
	}
	measure, known, ok := outcome.ParseMeasure(key, tables)
	lacks := map[outcome.Kind]bool{
		outcome.Mail: len(s.sinks) == 0, outcome.Call: s.Config.Downstream == nil,
		outcome.Effect: s.controls.effects == nil, outcome.State: s.controls.state == nil,
	}
	switch {
	case !ok && len(tables) == 0:
		s.Abort(want.Origin.Errorf("unknown key: it is none of %s, and `watch` sees no table", strings.Join(known, ", ")))
	case !ok:
		s.Abort(want.Origin.Errorf("unknown key: it is no watched table or column%s", cmp.Or(config.Suggest(key, known), "; there are "+strings.Join(known[:min(len(known), 30)], ", "))))
	case lacks[measure.Kind]:
		s.Abort(want.Origin.Errorf("needs %s", map[outcome.Kind]string{
			outcome.Mail: "an entry of `watch` that is smtp", outcome.Call: "`downstream`", outcome.Effect: "`controls.effects`", outcome.State: "`controls.state`",
		}[measure.Kind]))
	}
	return measure
}

// checkFlows ends the run if a flow expects what cannot be measured.
func (s *Scenario) checkFlows() {
	s.stage = make(chan struct{}, s.crowd())
	if s.unwatched {
		return
	}
	for _, f := range s.Flows {
		for _, step := range f.Steps {
			s.unmet(step.Expect, outcome.Snapshot{})
		}
		s.unmet(f.Expect, outcome.Snapshot{})
	}
}
