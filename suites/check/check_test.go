package check_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

var beEven check.Matcher[int] = func(n int) check.Finding {
	switch {
	case n < 0:
		return check.Undecided("%d is negative", n)
	case n%2 == 1:
		return check.Unmet("%d is odd", n).ToConfirm()
	}
	return check.Met("%d is even", n)
}

func TestAMatcherWorksInAnyTest(t *testing.T) {
	g := NewWithT(t)
	g.Expect(2).To(beEven)
	g.Expect(3).NotTo(beEven)
	g.Expect([]int{2, 4}).To(And(HaveEach(beEven), check.Each(beEven)))
	g.Expect([]int{2, 3}).NotTo(check.Each(beEven))
	g.Expect("ab").To(check.On(func(text string) int { return len(text) }, beEven))
	g.Expect(beEven.FailureMessage(3)).To(Equal("3 is odd"))
	g.Expect(beEven.Match(-1)).Error().To(MatchError("inconclusive: -1 is negative"))
	g.Expect(beEven.Match("2")).Error().To(HaveOccurred())
}

type subject struct{ closed bool }

func (*subject) Describe(*reports.Report)   {}
func (*subject) LogsOf(scene.Result) string { return "" }
func (*subject) Leftovers() []string        { return nil }
func (s *subject) Close()                   { s.closed = true }

// quiet is a test whose failure is only noted.
type quiet struct {
	testing.TB
	failed bool
}

func (q *quiet) Fail()    { q.failed = true }
func (*quiet) Log(...any) {}

func TestOnlyADoubtfulFindingIsPlayedAgainAndThatResultStands(t *testing.T) {
	plays := map[string]int{}
	role := check.Role[*subject]{Name: reports.Receiver, Blank: func() *subject { return &subject{} }, Declare: func(suite *check.Suite, _ *subject) {
		for name, seen := range map[string][]int{"steady": {2}, "noisy": {1, 2}, "faulty": {1, 3}, "unselected": {1}} {
			recording := check.Record(suite, scene.Alone, func(*scene.Scene) int {
				plays[name]++
				return seen[plays[name]-1]
			})
			recording.It("is even", check.Check{ID: "receiver/" + name + "/must", Level: check.Must}, beEven)
			recording.It("is even", check.Check{ID: "receiver/" + name + "/should", Level: check.Should}, beEven)
		}
	}}
	opened, noted := &subject{}, &quiet{TB: t}
	report := role.Plan(check.Options{Skip: []string{"*/unselected/*"}}, func(context.Context, scene.Settings) (*subject, error) { return opened, nil }).Test(noted)

	outcomes := map[string]reports.Outcome{}
	for _, result := range report.Results {
		outcomes[result.ID] = result.Outcome
	}
	g := NewWithT(t)
	g.Expect(outcomes).To(Equal(map[string]reports.Outcome{
		"receiver/steady/must": reports.Pass, "receiver/steady/should": reports.Pass,
		"receiver/noisy/must": reports.Pass, "receiver/noisy/should": reports.Pass,
		"receiver/faulty/must": reports.Fail, "receiver/faulty/should": reports.Warn,
	}))
	g.Expect(plays).To(Equal(map[string]int{"steady": 1, "noisy": 2, "faulty": 2}))
	g.Expect([]bool{noted.failed, opened.closed}).To(HaveEach(BeTrue()))
}

func TestWhatIsAlreadyShownIsNotPlayedAgain(t *testing.T) {
	akin := func(n int) check.Finding { return beEven(n).Akin("odd") }
	// Those that give up come first, and each scenario takes a second, but for the longest.
	cases := []struct {
		name    string
		stage   scene.Stage
		takes   time.Duration
		matcher check.Matcher[int] // nil for a scenario that gives up
	}{
		{"undecided-alone", scene.Alone, time.Second, nil},
		{"undecided-1", scene.SideBySide, time.Second, nil},
		{"undecided-2", scene.SideBySide, time.Second, nil},
		{"undecided-3", scene.SideBySide, 3500 * time.Millisecond, nil},
		{"akin-1", scene.SideBySide, time.Second, akin},
		{"akin-2", scene.SideBySide, time.Second, akin},
		{"other", scene.SideBySide, time.Second, beEven},
	}
	run := func(options check.Options) (plays map[string]int, report *reports.Report) {
		var counting sync.Mutex
		plays = map[string]int{}
		role := check.Role[*subject]{Name: reports.Receiver, Blank: func() *subject { return &subject{} }, Declare: func(suite *check.Suite, _ *subject) {
			for _, c := range cases {
				check.Record(suite, c.stage, func(s *scene.Scene) int {
					counting.Lock()
					plays[c.name]++
					counting.Unlock()
					if s.Sleep(c.takes); c.matcher == nil {
						s.GiveUp("nothing came")
					}
					return 1
				}).It("is even", check.Check{ID: "receiver/odd/" + c.name, Level: check.Must}, c.matcher)
			}
		}}
		synctest.Test(t, func(t *testing.T) {
			report = role.Plan(options, func(context.Context, scene.Settings) (*subject, error) { return &subject{}, nil }).Test(&quiet{TB: t})
		})
		return plays, report
	}
	g := NewWithT(t)
	plays, report := run(check.Options{})
	g.Expect(plays).To(Equal(map[string]int{"akin-1": 2, "akin-2": 1, "other": 2, "undecided-alone": 1, "undecided-1": 2, "undecided-2": 2, "undecided-3": 1}))
	g.Expect(report.Results).To(ContainElement(And(
		HaveField("ID", "receiver/odd/undecided-3"), HaveField("Outcome", reports.Inconclusive), HaveField("Message", ContainSubstring("not tried again")))))

	plays, _ = run(check.Options{KnownFailures: reports.KnownFailures{{Glob: "receiver/odd/*", Reason: "known"}}})
	g.Expect(plays).To(HaveEach(2))
}
