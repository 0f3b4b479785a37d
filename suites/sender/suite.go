// Package sender holds the checks of a webhook sender, a file a topic.
package sender

import (
	"context"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

var role = check.Role[*sender.Run]{Name: reports.Sender, Blank: sender.Blank, Declare: declare, Promises: promises}

// Plan prepares a run against the sender that the options describe.
func Plan(target sender.Options, options check.Options) check.Plan {
	beyondGuard := func(glob string) bool { return !strings.Contains(glob, "/guard/") }
	target.GuardOnly = len(options.Only) > 0 && !slices.ContainsFunc(options.Only, beyondGuard)
	return role.Plan(options, func(ctx context.Context, settings scene.Settings) (*sender.Run, error) {
		return sender.Open(ctx, target, settings)
	})
}

// Catalogue lists the checks.
func Catalogue() []check.Entry { return role.Catalogue() }

func declare(checks *check.Suite, run *sender.Run) {
	s := suite{checks, run}
	s.request()
	s.once()
	s.signature()
	s.leaks()
	s.identity()
	s.status()
	s.redirects()
	s.survival()
	s.timeout()
	s.retry()
	s.schedule()
	s.isolation()
	s.crowd()
	s.deadLetters()
	s.durability()
	s.lease()
	s.disabling()
	s.guard()
	s.contract()
	judge.DeclareConnections(checks, reports.Sender, run.Worker)
}

type suite struct {
	checks *check.Suite
	*sender.Run
}

func record[T any](s suite, stage scene.Stage, act func(*sender.Scenario) T) *check.Recording[T] {
	switch {
	case !s.Traits.Serial:
	case stage == scene.Killed:
		stage = scene.Stopped
	case stage < scene.Killed:
		stage = scene.Alone
	}
	return check.Record(s.checks, stage, func(own *scene.Scene) (seen T) {
		s.Play(own, func(sc *sender.Scenario) { seen = act(sc) })
		return seen
	})
}

// recordBaseline gives checks the first events, which need no scenario of their own.
func (s suite) recordBaseline() *check.Recording[[]sender.Delivery] {
	return check.Record(s.checks, scene.SideBySide, func(own *scene.Scene) []sender.Delivery {
		for _, delivery := range s.Baseline {
			own.Log(reports.Call, "%s", delivery.Attempts[0])
		}
		return s.Baseline
	})
}

// occupying is the stage of scenarios that keep a call waiting. They would delay the retries
// that others time, if the sender has few workers, and they hold up the advance control.
// With a long timeout they wait beside the check of the lease, so that the run waits once.
func (s suite) occupying() scene.Stage {
	if s.Traits.ManyWorkers && !s.Schedule().Advanced && s.Policy().Timeout.Std() < longTimeout {
		return scene.SideBySide
	}
	return scene.Afterwards
}

// timed is the stage of scenarios that judge a gap, which another's advance would cut short.
func (s suite) timed() scene.Stage {
	if s.Schedule().Advanced {
		return scene.Alone
	}
	return scene.SideBySide
}

// exclusive is the stage of scenarios whose endpoints fail every call. Where each
// event goes to every endpoint, they would meet the events of the others.
func (s suite) exclusive() scene.Stage {
	if s.Traits.Broadcasts {
		return scene.Alone
	}
	return scene.SideBySide
}

// rule names a heading of the Standard Webhooks specification as a check's source.
func rule(heading string) string { return "Standard Webhooks, " + heading }
