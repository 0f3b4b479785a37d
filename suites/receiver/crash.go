package receiver

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/judge"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

// pauseTime outlasts the short timeouts that apps give a queue or a cache, after which some answer 200.
const pauseTime = 2500 * time.Millisecond

// crashes share one kill.
func crashes(c *checks) {
	needs := check.Needs(c.has.effects, c.killable())
	const whyWait = " If the target needs longer to recover, raise policy.recover_within."

	c.suite.Describe("an event that was acknowledged just before a kill", func() {
		killed := record(c, scene.Killed, func(s *receiver.Scenario) []receiver.Account {
			slow, quick := s.NewEvent(), s.NewEvent()
			var held *receiver.Held
			s.KillAndRestart(scene.Phases{
				Occupy: func() { held = s.Hold(slow); s.Begin(slow).Within(holdTime(s)) },
				// A target that works before it answers never acknowledges the held event, so it gets another.
				LastMoment: func() { acknowledgeQuickly(s, quick, held) },
				WhileDown:  slow.Heal,
			})
			acked := slices.DeleteFunc([]*receiver.Event{slow, quick}, func(event *receiver.Event) bool { return !event.Acked() })
			if len(acked) == 0 {
				s.GiveUp("the target acknowledged no event in the moment before the kill")
			}
			return s.AwaitRecovery("an acknowledged event", 0, acked...)
		})

		killed.It("has its effect after the restart", check.Check{
			ID: "receiver/durability/kill-after-ack", Level: check.Must, Needs: needs,
			Why: "Every crash and every hard deploy loses the events that were still in memory." + whyWait, Fix: fixStoreFirst,
		}, unlessShown(c.LosesAtRestarts, check.Each(SurviveAKill())))
	})

	c.suite.Describe("an event whose work a kill cut off", func() {
		cutOff := record(c, scene.Killed, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			var pending *receiver.Pending
			var began bool
			s.KillAndRestart(scene.Phases{
				Occupy: func() {
					// A kill that cut off the answer too would bring a resend, which hides a lost job.
					_, pending, began = beginHeldWork(s, event)
					pending.Within(holdTime(s))
				},
				WhileDown: event.Heal,
			})
			if pending.Wait(); !began {
				s.GiveUp("the target had not begun the event's work before the kill")
			}
			return s.AwaitRecovery("an event whose work was cut off by a kill", 0, event)[0]
		})

		cutOff.It("has its effect", check.Check{
			ID: "receiver/durability/kill-during-work", Level: check.Must, Needs: append(needs, c.has.downstream),
			Why: "Nothing takes the work up again: it was never stored, or the mark that says it is in progress outlives the process." + whyWait,
			Fix: "Store the event before its work begins, let a claim on it expire, and take over one that has.",
		}, unlessShown(c.LosesAtRestarts, HaveAnEffect()))
	})

	c.suite.Describe("an event that was waiting for its retry at a kill", func() {
		waiting := record(c, c.retryStage(scene.Killed), killDuringBackoff)

		waiting.It("has its effect after the restart", check.Check{
			ID: "receiver/durability/kill-during-backoff", Level: check.Must,
			Needs: check.Needs(c.has.effects, c.killable(), c.has.downstream, c.has.retryPolicy, c.retries(), c.retryFits()),
			Why:   "Every deploy or crash during a partner's outage loses the events that were waiting." + whyWait,
			Fix:   "Keep an event in the store, with the time of its next attempt, until its work has succeeded.",
		}, unlessShown(c.LosesAtRestarts, SurviveAKill()))
	})

	c.suite.Describe("a finished event that is resent after a restart", func() {
		resent := record(c, scene.Killed, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			s.Acknowledged(event)
			// The target also needs time to note that the work is done; a kill before that may rightly repeat it.
			s.Final(event, 0)
			s.KillAndRestart(scene.Phases{})
			s.Deliver(event, receiver.Variant{})
			return event.Account("an event that was resent after a restart", s.Final(event, 0))
		})

		resent.It("has no second effect", check.Check{
			ID: "receiver/durability/dedup-after-restart", Level: check.Must, Needs: needs, Why: whyTwice, Fix: fixDedup,
		}, HaveNoSecondEffect())
	})

	c.suite.Describe("an event in progress when the target is asked to stop", func() {
		stopped := record(c, scene.Stopped, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			held, pending := s.Hold(event), s.Begin(event)
			s.AwaitWork(event)
			s.AskToStop()
			s.Sleep(150 * time.Millisecond)
			held.Release()
			s.AwaitExit()
			s.Restart()
			pending.Wait()
			return s.AwaitRecovery("an event that was in progress at a SIGTERM", 0, event)[0]
		})

		stopped.It("has its effect", check.Check{
			ID: "receiver/durability/polite-stop", Level: check.Must, Needs: check.Needs(c.has.effects, c.has.start, c.has.downstream,
				check.Need{What: "a system with a signal for a polite stop", Met: !c.Started() || c.Target.StopsPolitely()}),
			Why: "Every ordinary deploy loses the events that are in progress." + whyWait,
			Fix: "On SIGTERM, stop taking requests and finish the work in progress, or leave it stored for the next start.",
		}, unlessShown(c.LosesAtRestarts, HaveAnEffect()))
	})

	c.suite.Describe("an event that arrives while a service is down", func() {
		outages := record(c, scene.Last, func(s *receiver.Scenario) (accounts []receiver.Account) {
			for _, service := range c.Services() {
				event := s.NewEvent()
				resume := s.Pause(service)
				s.Begin(event).Within(pauseTime)
				// An event that is acknowledged now must be somewhere that outlives the process.
				s.KillAndRestart(scene.Phases{WhileDown: resume})
				accounts = append(accounts, s.AwaitRecovery("an event that came while "+service+" was paused", 0, event)...)
			}
			return accounts
		})

		outages.It("is not acknowledged and then lost", check.Check{
			ID: "receiver/durability/database-outage", Level: check.Must,
			Needs: append(needs, check.Need{What: "a service to pause", Met: len(c.Services()) > 0, Unlock: "receiver.start.services"}),
			Why:   "Every event that arrives during a database outage is lost.", Fix: "Answer 5xx unless the event has been stored.",
		}, check.Each(OutlastAnOutage()))
	})
}

// holdTime is long enough for a target that answers first to have answered.
func holdTime(s *receiver.Scenario) time.Duration {
	return 300*time.Millisecond + 2*s.Baseline.Answer.Elapsed
}

// beginHeldWork delivers the event and holds its first call. Another scenario's held call may have the only
// worker, so it reports whether that call came.
func beginHeldWork(s *receiver.Scenario, event *receiver.Event) (held *receiver.Held, pending *receiver.Pending, began bool) {
	held, pending = s.Hold(event), s.Begin(event)
	return held, pending, s.AwaitAttempts(event, 1, holdTime(s)+s.Baseline.Lag)
}

func killDuringBackoff(s *receiver.Scenario) receiver.Account {
	event, began := s.NewEvent(), false
	var first *receiver.Held
	s.KillAndRestart(scene.Phases{
		Occupy: func() { first, _, began = beginHeldWork(s, event) },
		LastMoment: func() {
			// A retry that beats the kill is held, so that the attempts are not spent before it.
			s.Hold(event)
			first.Fail()
			s.LetFailureSinkIn(s.Scene)
		},
		WhileDown: event.Heal,
	})
	switch {
	case !began:
		s.GiveUp("the target had not begun the event's work before the kill")
	case !event.Acked():
		s.Skip("the target does not acknowledge an event whose work fails, so the provider's resend is its retry")
	}
	return s.AwaitRecovery("an event that was waiting for its retry", min(s.AllowRetries(event, 2), s.MaxWait), event)[0]
}

// SurviveAKill holds if an acknowledged event had all of its effects after the restart.
func SurviveAKill() check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		effect := event.Effect
		if effect.Count < effect.Once && !effect.Dead {
			return notLost(event)
		}
		return judge.SurviveAKill()(judge.Killed{
			Work: event.What, Done: effect.Count > 0, Dead: effect.Dead,
		})
	}
}

// acknowledgeQuickly delivers an event beside one whose work is held. Alone, it also frees a target that takes one
// request at a time.
func acknowledgeQuickly(s *receiver.Scenario, quick *receiver.Event, held *receiver.Held) {
	if pending := s.Begin(quick); !pending.Within(holdTime(s)) && s.Confirming {
		held.Release()
		pending.Wait()
	}
}

// OutlastAnOutage is HaveAnEffect, but only warns where no answer could have saved the event.
func OutlastAnOutage() check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		finding := notLost(event)
		if last := event.Last(); finding.Outcome == reports.Fail && last.Final {
			finding.Outcome = reports.Warn
			return finding.FixedBy("This provider does not resend, so fetch what was missed from its API after an outage.")
		}
		return finding
	}
}

func (c *checks) killable() check.Need {
	return check.Need{What: "a target that hookgauge can kill", Met: c.Killable(), Unlock: "receiver.start or receiver.controls.kill", Tier: reports.Recovery}
}
