package check_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// play is one performance of a made-up scenario.
type play struct {
	finds  check.Finding
	paused bool
	// interrupts ends the run in the middle of it.
	interrupts bool
	breaks     error
}

// scripted is a check whose scenario goes through its plays in turn, and then repeats the last.
type scripted struct {
	id    string
	tier  reports.Tier
	plays []play
}

func finding(id string, tier reports.Tier, found check.Finding) scripted {
	return scripted{id, tier, []play{{finds: found}}}
}

type configured struct {
	subject
	tier reports.Tier
}

func (c *configured) Describe(report *reports.Report) {
	report.Tier, report.Policy = c.tier, map[string]string{"timeout": "1s", "retry.schedule": "[5m]"}
}

type interruptible struct {
	quiet
	ctx context.Context
}

func (i *interruptible) Context() context.Context { return i.ctx }

// judge runs the checks on the test's own clock, on which the only pauses are those of the plays.
func judge(t *testing.T, tier reports.Tier, options check.Options, checks ...scripted) (report *reports.Report) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		role := check.Role[*configured]{
			Name: reports.Sender, Blank: func() *configured { return nil },
			Promises: check.Promises{"timeout": {"*/timeout/*"}, "retry.schedule": {"*/retry/*"}},
			Declare: func(suite *check.Suite, _ *configured) {
				for _, each := range checks {
					check.Record(suite, scene.Alone, func(s *scene.Scene) check.Finding {
						now, began := each.plays[0], time.Now()
						each.plays = each.plays[min(1, len(each.plays)-1):]
						if time.Sleep(time.Second); now.paused {
							scene.PausesOf(s.Ctx).Add(began, time.Now())
						}
						if now.interrupts {
							interrupt()
						}
						if now.breaks != nil {
							s.Abort(now.breaks)
						}
						return now.finds
					}).It("holds", check.Check{ID: "sender/" + each.id, Level: check.Must, Fix: "Mend " + each.id, Needs: check.Needs(check.Need{Met: true, Tier: each.tier})},
						func(found check.Finding) check.Finding { return found })
				}
			},
		}
		open := func(context.Context, scene.Settings) (*configured, error) { return &configured{tier: tier}, nil }
		report = role.Plan(options, open).Test(&interruptible{quiet{TB: t}, ctx})
	})
	return report
}

var met, unmet = check.Met("held"), check.Unmet("broke")

func TestNothingTimedAcrossAPauseCounts(t *testing.T) {
	late := unmet.ToConfirm()
	for name, c := range map[string]struct {
		plays []play
		want  reports.Outcome
	}{
		"late in two paused tries":     {[]play{{finds: late, paused: true}, {finds: late, paused: true}, {finds: met}}, reports.Pass},
		"late and always paused":       {[]play{{finds: late, paused: true}}, reports.Inconclusive},
		"late without a pause too":     {[]play{{finds: late, paused: true}, {finds: late}}, reports.Fail},
		"overdue in a second stall":    {[]play{{finds: unmet.Overdue(time.Second)}, {finds: unmet.Overdue(time.Second)}, {finds: met}}, reports.Pass},
		"overdue every time":           {[]play{{finds: unmet.Overdue(time.Second)}}, reports.Fail},
		"doubled only by the pause":    {[]play{{finds: unmet, paused: true}, {finds: met}}, reports.Pass},
		"doubled every time":           {[]play{{finds: unmet, paused: true}}, reports.Fail},
		"a gap that the pause made":    {[]play{{finds: met.RestingOnTime(), paused: true}, {finds: late}}, reports.Fail},
		"a gap that a stall made":      {[]play{{finds: check.Finding{Outcome: reports.Pass, Lucky: true}}, {finds: late}}, reports.Fail},
		"a pass that time cannot make": {[]play{{finds: met, paused: true}, {finds: unmet}}, reports.Pass},
	} {
		NewWithT(t).Expect(judge(t, reports.Wire, check.Options{}, scripted{id: "a/b", plays: c.plays}).Results[0].Outcome).To(Equal(c.want), name)
	}
}

func TestAPassingErrorIsWaitedOutUntilOneLasts(t *testing.T) {
	hiccup, held := play{breaks: scene.ErrPassing}, play{finds: met}
	brief := []play{hiccup, hiccup, hiccup, held}
	report := judge(t, reports.Wire, check.Options{},
		scripted{id: "a/brief", plays: brief}, scripted{id: "a/lasting", plays: []play{hiccup}}, scripted{id: "a/later", plays: brief})
	broke := HaveField("Outcome", reports.Error)
	NewWithT(t).Expect(report.Results).To(HaveExactElements(HaveField("Outcome", reports.Pass), broke, broke))
}

func TestTheTierIsWhatWasDecided(t *testing.T) {
	tooLong, lacking := check.Lacking(check.UnlockTime, "too long"), check.Lacking("controls.redrive", "no control")
	for name, c := range map[string]struct {
		effects, recovery, other check.Finding
		tier                     reports.Tier
		verdict                  reports.Verdict
	}{
		"everything":              {met, met, met, reports.Recovery, reports.Passed},
		"a failure is decided":    {unmet, met, met, reports.Recovery, reports.Failed},
		"another control missing": {met, met, lacking, reports.Recovery, reports.Passed},
		"no kill judged":          {met, lacking, met, reports.Effects, reports.Incomplete},
		"no effect judged":        {lacking, met, lacking, reports.Wire, reports.Incomplete},
		"a wait too long":         {met, met, tooLong, reports.Wire, reports.Incomplete},
		"a MUST undecided":        {met, check.Undecided("blurred"), met, reports.Effects, reports.Incomplete},
	} {
		report := judge(t, reports.Recovery, check.Options{RequireTier: reports.Recovery},
			finding("timeout/a", "", met), finding("dead/a", reports.Effects, c.effects), finding("kill/a", reports.Recovery, c.recovery), finding("dead/b", reports.Effects, c.other))
		NewWithT(t).Expect(report).To(And(HaveField("Tier", c.tier), HaveField("Verdict", c.verdict)), name)
	}
	g := NewWithT(t)
	cut := judge(t, reports.Effects, check.Options{}, finding("timeout/a", "", met), finding("retry/a", "", met), finding("retry/b", reports.Effects, tooLong))
	g.Expect(cut.Verdict).To(Equal(reports.Passed))
	g.Expect(terminal(cut)).To(And(MatchRegexp(`The tier is wire, not effects: .*controls.advance`), ContainSubstring("Only declared, not tested: retry.schedule.")))
	g.Expect(judge(t, reports.NoTier, check.Options{RequireTier: reports.Wire}, finding("a/b", "", met))).
		To(And(HaveField("Tier", reports.NoTier), HaveField("Verdict", reports.Incomplete)))
}

func terminal(report *reports.Report) string {
	var text strings.Builder
	_ = reports.WriteTerminal(&text, report, false)
	return text.String()
}

func TestAReportLeadsWithTheFaultThatExplainsOthers(t *testing.T) {
	report := judge(t, reports.Wire, check.Options{},
		finding("other/a", "", unmet), finding("retry/a", "", unmet), finding("retry/b", "", met),
		finding("request/twice", "", check.Unmet("sends every event twice").Explaining("*/retry/*")))
	NewWithT(t).Expect(terminal(report)).To(MatchRegexp(`(?s)^[^\n]*\n\nFAIL sender/request/twice\n  sends every event twice.*also +sender/retry/a: broke\n\nFAIL sender/other/a`))
}

func TestAFindingInTheSDKDoesNotStopStrict(t *testing.T) {
	g := NewWithT(t)
	report := judge(t, reports.Wire, check.Options{Strict: true}, finding("a/b", "", unmet.LyingIn("the official SDK")))
	g.Expect(report.Verdict).To(Equal(reports.Passed))
	g.Expect(report.Results[0]).To(And(HaveField("Outcome", reports.Warn), HaveField("Message", ContainSubstring("lies in the official SDK")), HaveField("Fix", "")))
	g.Expect(judge(t, reports.Wire, check.Options{Strict: true}, finding("a/b", "", check.Tolerated("odd"))).Verdict).To(Equal(reports.Failed))
}

func TestAnInterruptedRunKeepsWhatWasDecidedAndNothingElse(t *testing.T) {
	report := judge(t, reports.Wire, check.Options{},
		finding("a/held", "", met), finding("a/unconfirmed", "", unmet.ToConfirm()),
		scripted{id: "a/cut", plays: []play{{finds: unmet, interrupts: true}}}, finding("a/later", "", met))
	g := NewWithT(t)
	g.Expect(report.Verdict).To(Equal(reports.Incomplete))
	undecided := HaveField("Outcome", reports.Inconclusive)
	g.Expect(report.Results).To(HaveExactElements(HaveField("Outcome", reports.Pass), undecided, undecided, undecided))
}
