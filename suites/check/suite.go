package check

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onsi/ginkgo/v2"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// Suite is the checks of one role in one run.
type Suite struct {
	ctx     context.Context
	options Options

	specs     map[string]*spec
	scenarios []scene.Scenario
	play      func()
	finished  atomic.Int64
}

// declare adds a container for a role's checks to Ginkgo's tree.
func declare(ctx context.Context, role reports.Role, options Options, checks func(*Suite)) *Suite {
	suite := &Suite{ctx: ctx, options: options.withDefaults(), specs: map[string]*spec{}}
	suite.play = sync.OnceFunc(func() { scene.Play(ctx, suite.scenarios) })
	// Ordered keeps the checks in one process under `ginkgo -p`, so that the scenarios are played once.
	ginkgo.Describe(string(role), ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		ginkgo.BeforeEach(suite.begin)
		checks(suite)
	})
	return suite
}

func (s *Suite) add(check Check) *spec {
	if s.specs[label(check.ID)] != nil {
		panic("two checks have the id " + check.ID)
	}
	matches := func(glob string) bool { return reports.Match(glob, check.ID) }
	selected := len(s.options.Only) == 0 || slices.ContainsFunc(s.options.Only, matches)
	added := &spec{Check: check, suite: s, selected: selected && !slices.ContainsFunc(s.options.Skip, matches)}
	s.specs[label(check.ID)] = added
	return added
}

func (s *Suite) specOf(report ginkgo.SpecReport) *spec {
	for _, label := range report.LeafNodeLabels {
		if found := s.specs[label]; found != nil {
			return found
		}
	}
	panic(fmt.Sprintf("the spec %q is no check: pass Recording.For to its It", report.FullText()))
}

func (s *Suite) begin() {
	judging = s.specOf(ginkgo.CurrentSpecReport())
	if !judging.selected {
		ginkgo.Skip("not selected")
	}
	if need, lacking := judging.missing(); lacking {
		judging.conclude(Inapplicable("needs %s", need.What))
	}
}

func (s *Suite) played() {
	s.progress(fmt.Sprintf("%d of %d scenarios played", s.finished.Add(1), len(s.scenarios)))
}

func (s *Suite) progress(text string) { s.options.Progress(text) }
