package receiver

import (
	"net/http"
	"time"

	"github.com/hookgauge/hookgauge/suites/judge"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/suites/check"
)

// retryFits is met unless the declared first retry is too far off to wait for.
func (c *checks) retryFits() check.Need {
	return check.Need{What: "time for the first retry", Met: c.Schedule().Advanced || c.Policy.RetryTime(1) <= c.MaxWait+backoff.Slack, Unlock: check.UnlockTime}
}

func (c *checks) retries() check.Need {
	return check.Need{What: "a target that retries", Met: c.Policy.Declared.Retry.Total() != 1}
}

func retries(c *checks) {
	needs := check.Needs(c.has.downstream, c.retryFits())
	const whyLost = "A passing fault loses the event for good. If the target retries by itself, declare policy.retry so that the run waits."

	c.suite.Describe("an event whose work fails once", func() {
		failed := record(c, c.retryStage(scene.Afterwards), func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			event.Fail()
			s.Begin(event).Wait()
			s.AwaitWork(event)
			event.Heal()
			return recovered(s, event, "an event whose first downstream call failed")
		})

		failed.It("has its effect in the end", check.Check{
			ID: "receiver/retry/failed-work", Level: check.Must, Needs: needs, Why: whyLost, Fix: fixMarkLast,
		}, HaveOneEffect())
	})

	c.suite.Describe("an event that is resent during work that then fails", func() {
		overlapped := record(c, c.retryStage(scene.Afterwards), func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			began := time.Now()
			held, first := s.Hold(event), s.Begin(event)
			s.AwaitWork(event)
			// The copy may wait for the first attempt's lock, but on a busy target it must have time to get that far.
			reaching := 300*time.Millisecond + min(3*max(time.Since(began), s.Baseline.Answer.Elapsed), s.Policy.AckWithin/2)
			second := s.Begin(event)
			if second.Within(reaching) && second.Wait().Status >= http.StatusInternalServerError {
				// That may have been a gateway's answer to everything, so the copy goes again once another event gets through.
				other := s.NewEvent()
				session.Poll(s.Scene, session.Within(3*time.Second), 100*time.Millisecond, func() bool {
					probe := s.Begin(other)
					return !probe.Within(reaching) || probe.Wait().Accepted()
				})
				second = s.Begin(event)
				second.Within(reaching)
			}
			held.Fail()
			first.Wait()
			second.Wait()
			return recovered(s, event, "an event that was resent during work that then failed")
		})

		overlapped.It("has its effect in the end", check.Check{
			ID: "receiver/retry/copy-in-flight", Level: check.Must,
			Needs: append(needs, check.Need{What: "a provider that resends", Met: c.Provider.Delivery.Retries}),
			Why:   "The provider takes the 2xx to the copy for success, and never sends the event again.",
			Fix:   "Answer 409 or 503 to a copy while the first attempt may still fail, or retry failed work yourself.",
		}, HaveOneEffect())
	})

	c.suite.Describe("the downstream's Retry-After", func() {
		throttled := record(c, scene.Afterwards, func(s *receiver.Scenario) judge.Throttled {
			learnFirstGap(s)
			event, schedule := s.NewEvent(), s.Schedule()
			event.AnswerCall(1, session.AskToWait(scripted.Status(http.StatusTooManyRequests), schedule.Pause(), false))
			s.BeginFailing(event)
			s.AwaitAttempts(event, 2, schedule.Real(schedule.Pause()*3/2)+backoff.Slack+s.Baseline.Lag)
			return judge.Throttled{FailedOnce: judge.FailedOnce{Attempts: s.Attempts(event)}, Schedule: schedule, Lag: s.Baseline.Lag}
		})

		throttled.It("is obeyed on a 429", check.Check{
			ID: "receiver/retry/retry-after", Level: check.Should, Source: "RFC 9110, 10.2.3 Retry-After",
			Needs: check.Needs(c.has.downstream, c.has.retryPolicy, c.retries(), check.Need{What: "time for a wait above the first gap", Met: c.Schedule().Real(c.Schedule().Pause()) <= c.MaxWait, Unlock: "--max-wait"}),
			Why:   "The attempts are spent while the partner is still turning calls away.",
			Fix:   "When a partner answers 429, schedule the next attempt no sooner than its Retry-After says.",
		}, judge.WaitAsAsked())
	})

	c.suite.Describe("an event whose second step fails", func() {
		partial := record(c, c.retryStage(scene.Afterwards), func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			event.FailCall(2)
			s.Begin(event).Wait()
			return recovered(s, event, "an event whose second downstream call failed")
		})

		partial.It("does not repeat its first", check.Check{
			ID: "receiver/retry/partial-work", Level: check.Must,
			Needs: check.Needs(c.has.downstream, c.retryFits(), check.Need{What: "work with two downstream effects", Met: c.Baseline.Once > 1 && c.Config.Controls.Effects == nil && !c.Watches()}),
			Why:   "The retry starts from the top, and charges again because the receipt could not be sent.",
			Fix:   "Give each step an Idempotency-Key made from the event's id, or record each step as it succeeds.",
		}, HaveOneEffect())
	})
}

// recovered does the provider's part after a fault, and waits for the target to do its own.
func recovered(s *receiver.Scenario, event *receiver.Event, what string) receiver.Account {
	event.OweFromNow()
	s.ResendUnlessAcked(event, s.Policy.EffectWithin)
	effect := s.Final(event, min(s.AllowRetries(event, 2), s.MaxWait))
	retry := s.Policy.Declared.Retry
	if effect.Count == 0 && retry != nil && retry.Total() > 0 && len(s.Attempts(event)) >= retry.Total() && s.Config.Controls.DeadLetters == nil {
		s.Skip("the event used up its declared attempts, and only controls.dead_letters can show where it went")
	}
	return event.Account(what, effect)
}
