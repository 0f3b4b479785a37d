package receiver

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/suites/check"
)

var ways = []step.Way{
	step.Failing, step.LosingAnswer, step.Killing, step.Holding, step.HoldingForDup, step.HoldingForNew, step.Refusal, step.Hang, step.Outlasting,
}

func stepCheck(way step.Way) string { return "receiver/step/" + string(way) }

// steps share one scenario, so that their waits for the target to recover overlap.
func steps(c *checks) {
	sources := c.stepSources()
	needs := check.Needs(c.has.effects, sources.some)
	disturbed := record(c, scene.Stopped, c.disturbSteps())
	it := func(way step.Way, text string, described check.Check, more ...check.Need) {
		described.ID, described.Level, described.Needs = stepCheck(way), check.Must, slices.Concat(needs, more)
		disturbed.It(text, described, check.On(ofWay(way), EndAsACleanPlay(c.Policy)))
	}

	c.suite.Describe("an event ends as it should when", func() {
		it(step.Failing, "any one of its steps fails", check.Check{
			Why: "One timeout or deadlock, at the wrong statement, loses the event or does its work twice.", Fix: fixOneTransaction,
		})
		it(step.LosingAnswer, "a step is carried out, and its answer is lost", check.Check{
			Why: "A connection that breaks at the wrong moment makes the target repeat what it has done, or skip what it has not.", Fix: fixOneTransaction,
		})
		it(step.Killing, "the process dies after any of its steps", check.Check{
			Why: "Every crash and hard deploy loses or doubles the events that were between those two steps.", Fix: fixOneTransaction,
		}, c.has.start, check.Need{What: "a target that starts no Workflow, since a local one does not outlive a kill", Met: c.Worker == nil || !c.Worker.StartedWorkflow()})
		it(step.Holding, "any one of its steps is slow", check.Check{
			Why: "A worker that is quicker than the request's commit finds nothing to work on, and the event is lost.", Fix: fixEnqueueLast,
		})
		it(step.HoldingForDup, "a duplicate comes between any two of its steps", check.Check{
			Why: "Providers resend an event while it is still being handled, and both copies then do the work.", Fix: fixUniqueMark,
		})
		it(step.HoldingForNew, "the next event comes between any two of its steps", check.Check{
			Why: "Events about one customer arrive together, and each creates, or overwrites, what the other has not yet committed.", Fix: fixUpsert,
		})
		it(step.Refusal, "its database or queue refuses connections for a moment", check.Check{
			Why: "Every event that arrives during a restart or failover of that server is lost.", Fix: fixSwallowed,
		}, sources.store)
		it(step.Hang, "its database or queue hangs for a moment", check.Check{
			Why: "Every event that arrives while that server times out is lost.", Fix: fixSwallowed,
		}, sources.store)
		it(step.Outlasting, "its work takes longer than the lease", check.Check{
			Why: "Whenever a partner or the database is slow, a second worker takes the job over and does it again.", Fix: fixLease,
		},
			check.Need{What: "a declared lease", Met: c.Policy.Declared.Lease > 0, Unlock: "receiver.policy.lease"},
			check.Need{What: "time to outlast the lease", Met: c.Policy.Declared.Lease == 0 || c.Policy.PastTheLease() <= c.MaxWait, Unlock: "a longer --max-wait"})
	})
}

func ofWay(way step.Way) func([]receiver.Disturbed) []receiver.Disturbed {
	return func(plays []receiver.Disturbed) []receiver.Disturbed {
		return slices.DeleteFunc(slices.Clone(plays), func(play receiver.Disturbed) bool { return play.Way != way })
	}
}

type stepSources struct{ some, store check.Need }

func (c *checks) stepSources() stepSources {
	store := check.Need{What: "a tap that the target uses", Met: c.SeesStores(), Unlock: "receiver.watch, with receiver.start or a listen address"}
	if trouble := c.TapTrouble(); trouble != "" {
		store.What += " (" + trouble + ")"
	}
	some := store
	if some.Met = store.Met || c.Baseline.CallsDownstream || len(c.Steps.Sources()) > 0; c.TapTrouble() == "" {
		some.What, some.Unlock = "steps to disturb", "receiver.downstream, or receiver.watch with receiver.start"
		if c.Watches() && c.Started() {
			const server = "a Postgres, MySQL or Redis server in receiver.watch (SQLite has no tap)"
			some.Unlock, store.Unlock = server, server
		}
	}
	return stepSources{some, store}
}

// disturbSteps plays the ways whose checks are selected. To confirm, it repeats only the plays in doubt.
func (c *checks) disturbSteps() func(*receiver.Scenario) []receiver.Disturbed {
	var study *receiver.Study
	var plays []receiver.Disturbed
	return func(s *receiver.Scenario) []receiver.Disturbed {
		var trials []step.Trial
		if plays == nil {
			if study = s.StudySteps(); study.Empty() {
				s.Skip("no write, mail or call that the target makes for an event holds one of its ids")
			}
			for _, way := range ways {
				if c.suite.Wants(stepCheck(way)) {
					trials = append(trials, study.Plan(way)...)
				}
			}
			plays = s.Disturb(study, trials)
			return plays
		}
		judge := EndAsACleanPlay(c.Policy)
		standing := slices.DeleteFunc(slices.Clone(plays), func(play receiver.Disturbed) bool {
			doubtful := judge(ofWay(play.Way)(plays)).Doubtful && judge([]receiver.Disturbed{play}).Doubtful
			if doubtful && !slices.Contains(trials, play.Trial) {
				trials = append(trials, play.Trial)
			}
			return doubtful
		})
		return append(standing, s.Disturb(study, trials)...)
	}
}
