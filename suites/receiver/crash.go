package receiver

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

// crashes share one kill. Each scenario calls Gather, Kill and Restart in that order.
func crashes(c *checks) {
	needs := check.Needs(c.has.effects, c.has.start)
	afterRestart := max(c.Policy.RecoverWithin-c.Policy.EffectWithin, 0)
	const whyWait = " If the target needs longer to recover, raise policy.recover_within."

	Describe("an event that was acknowledged just before a kill", func() {
		killed := record(c, scene.Killed, func(s *receiver.Scenario) []receiver.Account {
			slow, quick := s.NewEvent(), s.NewEvent()
			s.Gather()
			held, pending := s.Hold(slow), s.Begin(slow)
			pending.Within(holdTime(s))
			s.Gather()
			// A target that works before it answers never acknowledges the held event, so it gets another.
			s.Begin(quick).Within(holdTime(s))
			s.Kill()
			held.Release()
			s.Restart()
			acked := slices.DeleteFunc([]*receiver.Event{slow, quick}, func(event *receiver.Event) bool {
				event.OweFromNow()
				return !event.Acked()
			})
			if len(acked) == 0 {
				s.Skip("the target acknowledges nothing while the downstream holds a call")
			}
			return s.AwaitAll("an event that was followed by a kill", acked, afterRestart)
		})

		It("has its effect after the restart", killed.For(check.Check{
			ID: "receiver/durability/kill-after-ack", Level: check.Must, Needs: needs,
			Why: "Every crash and every hard deploy loses the events that were still in memory." + whyWait, Fix: fixStoreFirst,
		}), func() {
			Expect(killed.Seen()).To(AllHaveAnEffect())
		})
	})

	Describe("an event whose work a kill cut off, when it is resent,", func() {
		cutOff := record(c, scene.Killed, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			s.Gather()
			held := s.Hold(event)
			s.Begin(event)
			// Another scenario's held call may have the only worker.
			s.AwaitAttempts(event, 1, holdTime(s)+s.Baseline.Lag)
			s.Gather()
			s.Kill()
			held.Release()
			s.Restart()
			s.Resend(event, receiver.Variant{}, c.Policy.RecoverWithin)
			return event.Account("an event that was cut off by a kill and resent", s.Await(event, afterRestart))
		})

		It("has its effect", cutOff.For(check.Check{
			ID: "receiver/durability/kill-during-work", Level: check.Must, Needs: append(needs, c.has.downstream),
			Why: "The mark that says the event is in progress outlives the process, so every resend is taken for a duplicate." + whyWait,
			Fix: "Let a claim on an event expire, and take over one that has.",
		}), func() {
			Expect(cutOff.Seen()).To(HaveAnEffect())
		})
	})

	Describe("a finished event that is resent after a restart", func() {
		resent := record(c, scene.Killed, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			s.Acknowledged(event)
			// The target also needs time to note that the work is done; a kill before that may rightly repeat it.
			s.Final(event, 0)
			s.Gather()
			s.Gather()
			s.Kill()
			s.Restart()
			s.Deliver(event, receiver.Variant{})
			return event.Account("an event that was resent after a restart", s.Final(event, 0))
		})

		It("has no second effect", resent.For(check.Check{
			ID: "receiver/durability/dedup-after-restart", Level: check.Must, Needs: needs, Why: whyTwice, Fix: fixDedup,
		}), func() {
			Expect(resent.Seen()).To(HaveOneEffect())
		})
	})

	Describe("an event in progress when the target is asked to stop", func() {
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
			event.OweFromNow()
			s.ResendUnlessAcked(event, c.Policy.RecoverWithin)
			return event.Account("an event that was in progress at a SIGTERM", s.Await(event, afterRestart))
		})

		It("has its effect", stopped.For(check.Check{
			ID: "receiver/durability/polite-stop", Level: check.Must, Needs: append(needs, c.has.downstream),
			Why: "Every ordinary deploy loses the events that are in progress." + whyWait,
			Fix: "On SIGTERM, stop taking requests and finish the work in progress, or leave it stored for the next start.",
		}), func() {
			Expect(stopped.Seen()).To(HaveAnEffect())
		})
	})

	Describe("an event that arrives while a service is down", func() {
		outages := record(c, scene.Last, func(s *receiver.Scenario) (accounts []receiver.Account) {
			for _, service := range c.Services() {
				event := s.NewEvent()
				resume := s.Pause(service)
				s.Begin(event).Within(time.Second)
				// An event that is acknowledged now must be somewhere that outlives the process.
				s.Kill()
				resume()
				s.Restart()
				event.OweFromNow()
				s.ResendUnlessAcked(event, c.Policy.RecoverWithin)
				accounts = append(accounts, event.Account("an event that came while "+service+" was paused", s.Await(event, afterRestart)))
			}
			return accounts
		})

		It("is not acknowledged and then lost", outages.For(check.Check{
			ID: "receiver/durability/database-outage", Level: check.Must,
			Needs: append(needs, check.Need{What: "a service to pause", Met: len(c.Services()) > 0, Unlock: "receiver.start.services"}),
			Why:   "Every event that arrives during a database outage is lost.", Fix: "Answer 5xx unless the event has been stored.",
		}), func() {
			Expect(outages.Seen()).To(AllHaveAnEffect())
		})
	})
}

// holdTime is long enough for a target that answers first to have answered.
func holdTime(s *receiver.Scenario) time.Duration {
	return 300*time.Millisecond + 2*s.Baseline.Answer.Elapsed
}
