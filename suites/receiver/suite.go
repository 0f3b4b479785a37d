// Package receiver holds the checks of a webhook receiver, a file for each topic.
package receiver

import (
	"context"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

var role = check.Role[*receiver.Run]{Name: reports.Receiver, Blank: receiver.Blank, Declare: declare, Promises: promises, Defaults: defaults}

// Plan prepares a run against the receiver that the configuration describes.
func Plan(cfg config.Receiver, options check.Options) check.Plan {
	return role.Plan(options, func(ctx context.Context, settings scene.Settings) (*receiver.Run, error) {
		return receiver.Open(ctx, cfg, settings)
	})
}

// Catalogue lists the checks.
func Catalogue() []check.Entry { return role.Catalogue() }

// declare registers every check. Within a stage, scenarios that run alone keep this order.
func declare(suite *check.Suite, run *receiver.Run) {
	c := &checks{suite: suite, Run: run, has: meansOf(run)}
	for _, topic := range []func(*checks){
		baseline, handshakes, forgeries, malformedSignatures, rotation, replay, spelling, payloads, sizes, transport,
		acknowledgement, duplicates, distinctEvents, ordering, schedules, flows, retries, deadLetters, workerPlatform, crashes, steps, limits, hostileLoad, memory, restarts,
	} {
		topic(c)
	}
}

// checks is what a topic declares its checks with.
type checks struct {
	*receiver.Run
	suite *check.Suite
	has   means
}

// record declares a scenario against the receiver.
func record[T any](c *checks, stage scene.Stage, act func(*receiver.Scenario) T) *check.Recording[T] {
	return check.Record(c.suite, stage, func(s *scene.Scene) T { return act(c.Enter(s)) })
}

// trials is the recording of most checks at the wire tier: some variants of an event, and what came of each.
type trials = *check.Recording[[]receiver.Trial]

// sendValid records genuine variants, which the target must take.
func (c *checks) sendValid(variants ...receiver.Variant) trials {
	return record(c, scene.SideBySide, func(s *receiver.Scenario) []receiver.Trial { return s.SendValid(variants...) })
}

// sendForged records forgeries that look like the real thing.
func (c *checks) sendForged(variants ...receiver.Variant) trials {
	return record(c, scene.SideBySide, func(s *receiver.Scenario) []receiver.Trial { return s.SendForged(variants...) })
}

// sendMisshapen records misshapen forgeries. They may kill a careless target, so the first stage is spared them.
func (c *checks) sendMisshapen(variants ...receiver.Variant) trials {
	return record(c, scene.Afterwards, func(s *receiver.Scenario) []receiver.Trial { return s.SendForged(variants...) })
}

// sendMalformed records requests that the target must survive.
func (c *checks) sendMalformed(variants ...receiver.Variant) trials {
	return record(c, c.malformedStage(), func(s *receiver.Scenario) []receiver.Trial { return s.SendMalformed(variants...) })
}

// malformedStage keeps a crash from upsetting other scenarios, unless taking turns would take too long.
func (c *checks) malformedStage() scene.Stage {
	if c.SlowToAnswer() {
		return scene.Afterwards
	}
	return scene.Alone
}

// retryStage is the usual stage of a scenario that waits for a retry, unless it advances the time of all others.
func (c *checks) retryStage(usual scene.Stage) scene.Stage {
	if c.Schedule().Advanced {
		return scene.Last
	}
	return usual
}
