package receiver

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

// retryFits is met unless the declared first retry is too far off to wait for.
func (c *checks) retryFits() check.Need {
	return check.Need{What: "time for the first retry", Met: c.Policy.RetryTime(1) <= c.MaxWait+backoff.Slack, Unlock: "--max-wait"}
}

func retries(c *checks) {
	needs := check.Needs(c.has.downstream, c.retryFits())
	const whyLost = "A passing fault loses the event for good. If the target retries by itself, declare policy.retry so that the run waits."

	Describe("an event whose work fails once", func() {
		failed := record(c, scene.Afterwards, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			event.Fail()
			s.Begin(event).Wait()
			s.AwaitWork(event)
			event.Heal()
			return recovered(s, event, "an event whose first downstream call failed")
		})

		It("has its effect in the end", failed.For(check.Check{
			ID: "receiver/retry/failed-work", Level: check.Must, Needs: needs, Why: whyLost, Fix: fixMarkLast,
		}), func() {
			Expect(failed.Seen()).To(HaveOneEffect())
		})
	})

	Describe("an event that is resent during work that then fails", func() {
		overlapped := record(c, scene.Afterwards, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			began := time.Now()
			held, first := s.Hold(event), s.Begin(event)
			s.AwaitWork(event)
			// The copy may wait for the first attempt's lock, but on a busy target it must have time to get that far.
			reaching := max(time.Since(began), s.Baseline.Answer.Elapsed)
			second := s.Begin(event)
			second.Within(300*time.Millisecond + min(3*reaching, s.Policy.AckWithin/2))
			held.Fail()
			first.Wait()
			second.Wait()
			return recovered(s, event, "an event that was resent during work that then failed")
		})

		It("has its effect in the end", overlapped.For(check.Check{
			ID: "receiver/retry/copy-in-flight", Level: check.Must, Needs: needs,
			Why: "The provider takes the 2xx to the copy for success, and never sends the event again.",
			Fix: "Answer 409 or 503 to a copy while the first attempt may still fail, or retry failed work yourself.",
		}), func() {
			Expect(overlapped.Seen()).To(HaveOneEffect())
		})
	})

	Describe("an event whose second step fails", func() {
		partial := record(c, scene.Afterwards, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			event.FailCall(2)
			s.Begin(event).Wait()
			return recovered(s, event, "an event whose second downstream call failed")
		})

		It("does not repeat its first", partial.For(check.Check{
			ID: "receiver/retry/partial-work", Level: check.Must,
			Needs: check.Needs(c.has.downstream, c.retryFits(), check.Need{What: "work with two downstream effects", Met: c.Baseline.Once > 1 && c.Config.Controls.Effects == nil}),
			Why:   "The retry starts from the top, and charges again because the receipt could not be sent.",
			Fix:   "Give each step an Idempotency-Key made from the event's id, or record each step as it succeeds.",
		}), func() {
			Expect(partial.Seen()).To(HaveOneEffect())
		})
	})
}

// recovered does the provider's part after a fault, and waits for the target to do its own.
func recovered(s *receiver.Scenario, event *receiver.Event, what string) receiver.Account {
	event.OweFromNow()
	s.ResendUnlessAcked(event, s.Policy.EffectWithin)
	effect := s.Final(event, min(s.Policy.RetryTime(2), s.MaxWait))
	retry := s.Policy.Declared.Retry
	if effect.Count == 0 && retry != nil && retry.Total() > 0 && len(s.Attempts(event)) >= retry.Total() && s.Config.Controls.DeadLetters == nil {
		s.Skip("the event used up its declared attempts, and only controls.dead_letters can show where it went")
	}
	return event.Account(what, effect)
}
