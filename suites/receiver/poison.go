package receiver

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

// poisoning is what the target did with events whose work always fails.
type poisoning struct {
	retries judge.Retries
	spent   judge.Spent
	alerted bool
	// redriven is nil unless the dead letter was redriven.
	redriven *receiver.Account
	// resent is nil unless another dead letter was delivered again.
	resent *receiver.Account
}

func (p poisoning) retried() judge.Retries { return p.retries }

const fixKeepDeadLetters = "When the attempts run out, keep the whole event on disk, where it can be listed and redriven."

func deadLetters(c *checks) {
	policy := c.Policy.Declared.Retry
	// spare saves the scenario that needs a dead letter from waiting out the schedule again.
	var spare atomic.Pointer[receiver.Event]
	poisoned := record(c, c.retryStage(scene.Afterwards), func(s *receiver.Scenario) poisoning { return poison(s, &spare) })
	declared := check.Needs(c.has.downstream, c.has.retryPolicy)
	exhausted := func(more ...check.Need) []check.Need {
		return append(check.Needs(c.has.downstream), append(more, c.wholeSchedule())...)
	}

	c.suite.Describe("an event whose work always fails", func() {
		poisoned.It("is retried at the declared pace", check.Check{
			ID: "receiver/retry/backoff", Level: check.Must, Needs: append(declared, c.retryFits()), Fix: fixPolicy,
			Why: "Retries that come too fast hammer a partner that is down, and are used up before it is back.",
		}, check.On(poisoning.retried, judge.BackOff()))

		poisoned.It("is not retried at the same moment as others", check.Check{
			ID: "receiver/retry/jitter", Level: check.Should, Fix: "Draw each gap at random around its step.",
			Needs: check.Needs(c.has.downstream, c.retryFits(), c.has.floods,
				check.Need{What: "a policy that promises jitter", Met: policy != nil && policy.Jitter, Unlock: "receiver.policy.retry.jitter"}),
			Why: "Everything that failed in a partner's outage comes back at once, and causes the next.",
		}, check.On(poisoning.retried, judge.SpreadOut()))

		poisoned.It("is tried as often as declared", check.Check{
			ID: "receiver/retry/attempts", Level: check.MustIf(policy.Total() > 0, "the policy declares a number of attempts"), Needs: declared, Fix: fixPolicy,
			Why: "Too few attempts give up on a short outage, and endless ones never reach a person.",
		}, check.On(poisoning.retried, judge.KeepTheCount()))

		poisoned.It("ends among the dead letters", check.Check{
			ID: "receiver/dead-letter/recorded", Level: check.Must, Needs: exhausted(c.has.deadLetters),
			Why: "An acknowledged event that is given up and not kept is lost.", Fix: fixKeepDeadLetters,
		}, check.On(func(p poisoning) judge.Spent { return p.spent }, judge.BeADeadLetter()))

		poisoned.It("raises an alert", check.Check{
			ID: "receiver/dead-letter/alert", Level: check.Must,
			Needs: exhausted(check.Need{What: "a promise of alerts", Met: c.Policy.Declared.Alerts, Unlock: "receiver.policy.alerts"}),
			Why:   "Dead letters that nobody hears of are as good as lost.", Fix: "Post to HOOKGAUGE_ALERT_URL when an event is given up.",
		}, RaiseAnAlert())

		poisoned.It("has one effect when it is redriven", check.Check{
			ID: "receiver/dead-letter/redrive", Level: check.Must,
			Needs: exhausted(c.has.deadLetters, check.Need{What: "a way to redrive", Met: c.Config.Controls.Redrive != nil, Unlock: "receiver.controls.redrive"}),
			Why:   "A dead letter that cannot be put back to work, or works twice, is no safety net.",
			Fix:   "Make a redrive reset the stored event, without passing through deduplication or copying it.",
		}, BeRedrivenOnce())

		poisoned.It("has one effect when an operator resends it", check.Check{
			ID: "receiver/dead-letter/resend", Level: check.Should, Needs: exhausted(c.has.deadLetters),
			Why: "Resending from the provider's dashboard is what people try first. It shows a 2xx, and the event stays undone.",
			Fix: "When a delivery's id belongs to a dead letter, put that dead letter back to work.",
		}, BeRevivedByAResend())
	})

	c.suite.Describe("a dead letter", func() {
		restarted := record(c, c.retryStage(scene.Killed), func(s *receiver.Scenario) (letters judge.Restarted) {
			event := spare.Swap(nil)
			if event == nil {
				event = s.NewEvent()
				s.FailForGood(event)
			}
			if letters.Before = s.AwaitDeadLetter(event); letters.Before > 0 {
				s.Settle() // a kill before the target has put the event aside may rightly revive it
				s.KillAndRestart(scene.Phases{WhileDown: event.Heal})
				letters.After, letters.Done = s.AwaitDeadLetter(event), s.Count(event) > 0
			}
			return letters
		})

		restarted.It("outlives a restart", check.Check{
			ID: "receiver/dead-letter/restart", Level: check.Must, Needs: exhausted(c.has.deadLetters, c.killable()),
			Why: "Every deploy erases the events that were waiting for a person.", Fix: fixKeepDeadLetters,
		}, judge.OutliveARestart())
	})

	c.suite.Describe("a good event behind one that always fails", func() {
		behind := record(c, c.retryStage(scene.Afterwards), overtakePoison)

		behind.It("has its effect", check.Check{
			ID: "receiver/dead-letter/poison-blocks-nothing", Level: check.Must, Needs: check.Needs(c.has.downstream),
			Why: "One bad event stops every event after it.",
			Fix: "Limit the attempts at an event, and let others pass while it waits for the next.",
		}, AllHaveAnEffect())
	})
}

// wholeSchedule is met if the run can wait until the attempts are spent. With no policy, the first is the last.
func (c *checks) wholeSchedule() check.Need {
	if policy := c.Policy.Declared.Retry; policy != nil && policy.Total() == 0 {
		return check.Need{What: "a declared number of attempts", Unlock: "receiver.policy.retry.attempts"}
	}
	return check.Need{What: "the whole retry schedule within --max-wait", Met: c.Schedule().Fits(), Unlock: check.UnlockTime}
}

func overtakePoison(s *receiver.Scenario) (accounts []receiver.Account) {
	const mostUndeclared = 3
	bad := s.NewEvent()
	bad.Fail()
	s.Begin(bad).Wait()
	s.AwaitWork(bad)
	// A target may keep order, so the good events get as long as the bad one may take to be given up.
	schedule, events := s.Schedule(), []*receiver.Event{s.NewEvent()}
	gaps := schedule.GapsThatFit()
	if schedule.Policy.Total() == 0 {
		gaps = min(gaps, mostUndeclared)
	}
	if s.Baseline.CallsNameEvent && !bad.HappensOnce() && (schedule.Policy == nil || !schedule.CutAfter(gaps+1)) {
		events = append(events, s.NewEventAbout(bad))
	}
	for _, good := range events {
		s.Acknowledged(good)
	}
	for _, good := range events {
		if schedule.Advanced {
			s.Watch(good, s.Policy.EffectWithin)
		}
		accounts = append(accounts, good.Account("an event behind one that always fails", s.Watch(good, s.EffectPatience()+s.AllowRetries(good, gaps))))
	}
	return accounts
}

func poison(s *receiver.Scenario, spare *atomic.Pointer[receiver.Event]) (seen poisoning) {
	schedule, policy := s.Schedule(), s.Policy.Declared.Retry
	events, gaps := failThroughSchedule(s)
	first := events[0]
	if policy == nil || policy.Total() > 0 && schedule.Fits() {
		seen.spent.DeadLetters = s.AwaitDeadLetter(first)
		seen.alerted = s.Policy.Declared.Alerts && s.AwaitAlert(first)
		if policy != nil && !schedule.Advanced {
			// An attempt too many would come after one more gap.
			attempts := s.Attempts(first)
			s.Sleep(time.Until(attempts[len(attempts)-1].Arrived.Add(min(schedule.Longest(policy.Total()), 2*time.Second) + 200*time.Millisecond)))
		}
	}
	attempts := len(s.Attempts(first))
	seen.spent.Attempts = attempts
	if !schedule.Advanced {
		gaps.Ceilings = gapsOf(s, events)
	}
	seen.retries = judge.Retries{
		Policy: policy, Work: "an event whose work fails", Attempts: attempts, Gaps: gaps.Ceilings, Floors: gaps.Floors, Cut: schedule.CutAfter(attempts),
	}
	if seen.spent.DeadLetters == 0 {
		return seen
	}
	if !s.Confirming && s.AwaitDeadLetter(events[1]) > 0 {
		spare.Store(events[1])
	}
	s.Parallel(2, func(i int) {
		if i == 0 && s.Config.Controls.Redrive != nil {
			seen.redriven = revive(s, first, "a dead letter that was redriven", s.Redrive)
		}
		if i == 1 && s.AwaitDeadLetter(events[2]) > 0 {
			seen.resent = revive(s, events[2], "a dead letter that was resent", func(event *receiver.Event) { s.Insist(event, receiver.Variant{}, 0) })
		}
	})
	return seen
}

func revive(s *receiver.Scenario, event *receiver.Event, what string, how func(*receiver.Event)) *receiver.Account {
	event.Heal()
	how(event)
	effect := s.Final(event, 0)
	effect.Dead = false // it was that before
	return new(event.Account(what, effect))
}

// failThroughSchedule follows events whose work always fails. The brackets are empty unless time was advanced.
func failThroughSchedule(s *receiver.Scenario) ([]*receiver.Event, backoff.Brackets) {
	if s.Schedule().Advanced {
		events := failTogether(s, func(event *receiver.Event) { event.Fail(); s.BeginFailing(event) })
		return events, s.StepThrough(events)
	}
	events := failTogether(s, s.FailForGood)
	if policy := s.Policy.Declared.Retry; policy != nil && backoff.WantsMore(policy, gapsOf(s, events)) && !s.Sluggish() {
		events = slices.Concat(events, failTogether(s, s.FailForGood), failTogether(s, s.FailForGood))
	}
	return events, backoff.Brackets{}
}

// failTogether fails an event each to redrive, to keep over a restart and to resend. Jitter takes more to judge.
func failTogether(s *receiver.Scenario, fail func(*receiver.Event)) []*receiver.Event {
	const uses = 3
	count := uses
	if policy := s.Policy.Declared.Retry; policy != nil && policy.Jitter {
		if count = backoff.Events / 3; s.MayFlood() {
			count = backoff.Events
		}
	}
	events := make([]*receiver.Event, max(s.Cases(count), uses))
	s.Parallel(len(events), func(i int) {
		events[i] = s.NewEvent()
		fail(events[i])
	})
	return events
}

func gapsOf(s *receiver.Scenario, events []*receiver.Event) (gaps backoff.Seen) {
	for _, event := range events {
		gaps = append(gaps, backoff.Gaps(s.Attempts(event)))
	}
	return gaps
}

// RaiseAnAlert holds if the alert URL was called.
func RaiseAnAlert() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.alerted {
			return check.Met("posted an alert after %d attempts", seen.spent.Attempts)
		}
		return check.Unmet("an event failed %d times, and nothing was posted to the alert URL", seen.spent.Attempts).ToConfirm()
	}
}

// BeRedrivenOnce holds if the redriven event had exactly one effect.
func BeRedrivenOnce() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.redriven == nil {
			return check.Inapplicable("there was no dead letter to redrive")
		}
		return HaveOneEffect()(*seen.redriven)
	}
}

// BeRevivedByAResend holds if delivering a dead letter's event again had exactly one effect.
func BeRevivedByAResend() check.Matcher[poisoning] {
	return func(seen poisoning) check.Finding {
		if seen.resent == nil {
			return check.Inapplicable("there was no dead letter to resend")
		}
		// A later event has come through, so a second round of the schedule would add nothing.
		if last := seen.resent.Last(); seen.resent.Effect.Count == 0 && last.Answered() {
			return check.Unmet("%s to the resend of an event that is among the dead letters, and did nothing", last.Answer).Showing(last.Exchange())
		}
		return HaveOneEffect()(*seen.resent)
	}
}
