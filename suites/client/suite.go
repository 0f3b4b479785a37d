// Package client holds the checks of an outbound API client, a file a topic.
package client

import (
	"context"

	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

var role = check.Role[*client.Run]{Name: reports.Client, Blank: client.Blank, Declare: declare, Promises: promises}

// Plan prepares a run against a client.
func Plan(target config.Client, options check.Options) check.Plan {
	return role.Plan(options, func(ctx context.Context, settings scene.Settings) (*client.Run, error) {
		return client.Open(ctx, target, settings)
	})
}

// Catalogue lists the checks.
func Catalogue() []check.Entry { return role.Catalogue() }

func declare(checks *check.Suite, run *client.Run) {
	s := suite{checks, run}
	// Operations take turns to start, roughly in this order, so those that wait longest come first.
	s.survival()
	s.limits()
	s.retryAfter()
	s.timeout()
	s.cache()
	s.keys()
	s.failingReads()
	s.failingWrites()
	s.refusals()
	s.schedule()
	s.auth()
	s.deadLetters()
	judge.DeclareConnections(checks, reports.Client, run.Worker)
}

type suite struct {
	checks *check.Suite
	*client.Run
}

func record[T any](s suite, stage scene.Stage, act func(*client.Scenario) T) *check.Recording[T] {
	return check.Record(s.checks, stage, func(own *scene.Scene) T {
		sc := s.Enter(own)
		sc.GiveUpIfBreakerOpen()
		seen := act(sc)
		sc.GiveUpIfBreakerOpen()
		return seen
	})
}

// restingOnSilence is for a finding that passes because a call was not made, which shows nothing of an app that drops calls.
func (s suite) restingOnSilence(finding check.Finding) check.Finding {
	if finding.Outcome == reports.Pass && s.Drops() {
		return check.Undecided("%s, but other operations reported success with no call too", finding.Message)
	}
	return finding
}

// apart is the stage of a scenario that other operations would blur, or that would hold them up,
// if all went through one pool or limiter. Separate processes need no such care.
func (s suite) apart(stage scene.Stage) scene.Stage {
	if s.Schedule().Advanced { // one scenario's advance cuts the gaps of all others short
		return scene.Alone
	}
	if s.Shared() {
		return stage
	}
	return scene.SideBySide
}

// always runs an operation for each reply, which all its attempts get.
func always(sc *client.Scenario, kind client.Kind, replies ...scripted.Reply) []client.Outcome {
	outcomes := make([]client.Outcome, len(replies))
	sc.Several(len(replies), func(i int) { outcomes[i] = sc.Do(kind, scripted.Always(replies[i])) })
	return outcomes
}

func show(call scripted.Call) *reports.Exchange { return new(call.Exchange()) }
