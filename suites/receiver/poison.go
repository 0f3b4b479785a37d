package receiver

import (
	"cmp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// poisoning is what the target did with events whose work always fails.
type poisoning struct {
	// gaps has a list for each event, and attempts counts the first event's.
	gaps     backoff.Seen
	attempts int
	// followed is how many of the declared attempts fit into --max-wait.
	followed      int
	dead, alerted bool
	// redriven is nil unless the dead letter was redriven.
	redriven *receiver.Account
}

func deadLetters(c *checks) {
	policy := c.Policy.Declared.Retry
	poisoned := record(c, scene.Afterwards, poison)
	declared := check.Needs(c.has.downstream, c.has.retryPolicy)

	Describe("an event whose work always fails", func() {
		It("is retried at the declared pace", poisoned.For(check.Check{
			ID: "receiver/retry/backoff", Level: check.Must, Needs: append(declared, c.retryFits()), Fix: fixPolicy,
			Why: "Retries that come too fast hammer a partner that is down, and are used up before it is back.",
		}), func() {
			Expect(poisoned.Seen()).To(BackOffAs(policy))
		})

		It("is tried as often as declared", poisoned.For(check.Check{
			ID: "receiver/retry/attempts", Level: check.Must, Needs: declared, Fix: fixPolicy,
			Why: "Too few attempts give up on a short outage, and endless ones never reach a person.",
		}), func() {
			Expect(poisoned.Seen()).To(BeTriedAs(policy))
		})

		It("ends among the dead letters", poisoned.For(check.Check{
			ID: "receiver/dead-letter/recorded", Level: check.Must, Needs: check.Needs(c.has.downstream, c.has.deadLetters),
			Why: "An acknowledged event that is given up and not kept is lost.",
			Fix: "When the attempts run out, keep the whole event where it can be listed and redriven.",
		}), func() {
			Expect(poisoned.Seen()).To(onceExhausted(policy, BeADeadLetter()))
		})

		It("raises an alert", poisoned.For(check.Check{
			ID: "receiver/dead-letter/alert", Level: check.Must,
			Needs: check.Needs(c.has.downstream, check.Need{What: "a promise of alerts", Met: c.Policy.Declared.Alerts, Unlock: "receiver.policy.alerts"}),
			Why:   "Dead letters that nobody hears of are as good as lost.", Fix: "Post to HOOKGAUGE_ALERT_URL when an event is given up.",
		}), func() {
			Expect(poisoned.Seen()).To(onceExhausted(policy, RaiseAnAlert()))
		})

		It("has one effect when it is redriven", poisoned.For(check.Check{
			ID: "receiver/dead-letter/redrive", Level: check.Must,
			Needs: check.Needs(c.has.downstream, c.has.deadLetters, check.Need{What: "a way to redrive", Met: c.Config.Controls.Redrive != nil, Unlock: "receiver.controls.redrive"}),
			Why:   "A dead letter that cannot be put back to work, or works twice, is no safety net.",
			Fix:   "Make a redrive reset the stored event, without passing through deduplication or copying it.",
		}), func() {
			Expect(poisoned.Seen()).To(onceExhausted(policy, BeRedrivenOnce()))
		})
	})

	Describe("a good event behind one that always fails", func() {
		behind := record(c, scene.Afterwards, func(s *receiver.Scenario) (accounts []receiver.Account) {
			bad := s.NewEvent()
			bad.Fail()
			s.Begin(bad).Wait()
			s.AwaitWork(bad)
			// A target may keep order, so the good events get as long as the bad one may take to be given up.
			followed, events := attemptsThatFit(s), []*receiver.Event{s.NewEvent()}
			if s.Baseline.CallsNameEvent && (policy == nil || followed == policy.Total()) {
				events = append(events, s.NewEventAbout(bad))
			}
			for _, good := range events {
				s.Acknowledged(good)
			}
			for _, good := range events {
				accounts = append(accounts, good.Account("an event behind one that always fails", s.Watch(good, s.EffectPatience()+c.Policy.RetryTime(followed-1))))
			}
			return accounts
		})

		It("has its effect", behind.For(check.Check{
			ID: "receiver/dead-letter/poison-blocks-nothing", Level: check.Must, Needs: check.Needs(c.has.downstream),
			Why: "One bad event stops every event after it.",
			Fix: "Limit the attempts at an event, and let others pass while it waits for the next.",
		}), func() {
			Expect(behind.Seen()).To(AllHaveAnEffect())
		})
	})
}

// attemptsThatFit is how many of the declared attempts come within --max-wait; 1 if none is declared.
func attemptsThatFit(s *receiver.Scenario) int {
	const mostUndeclared = 4
	policy, attempts := s.Policy.Declared.Retry, 1
	for waited := time.Duration(0); policy != nil && attempts < cmp.Or(policy.Total(), mostUndeclared); attempts++ {
		if waited += backoff.Longest(policy, attempts); waited > s.MaxWait {
			break
		}
	}
	return attempts
}

func poison(s *receiver.Scenario) poisoning {
	policy := s.Policy.Declared.Retry
	seen := poisoning{followed: attemptsThatFit(s)}
	events := failTogether(s, seen.followed)
	if policy != nil && backoff.WantsMore(policy, gapsOf(s, events)) {
		events = slices.Concat(events, failTogether(s, seen.followed), failTogether(s, seen.followed))
	}
	first := events[0]
	exhausted := policy == nil || seen.followed == policy.Total()
	if exhausted && s.Config.Controls.DeadLetters != nil {
		seen.dead = s.Poll(time.Now(), s.EffectPatience(), func() bool { return s.DeadLetters(first) > 0 })
		s.Log(reports.Control, "%s is among the dead letters: %t", first.ID, seen.dead)
	}
	if exhausted && s.Policy.Declared.Alerts {
		seen.alerted = s.AwaitAlert(first)
	}
	if exhausted && policy != nil {
		// An attempt too many would come after one more gap.
		last := s.Attempts(first)[len(s.Attempts(first))-1]
		s.Sleep(time.Until(last.Arrived.Add(min(backoff.Longest(policy, seen.followed), 2*time.Second) + 200*time.Millisecond)))
	}
	seen.gaps, seen.attempts = gapsOf(s, events), len(s.Attempts(first))
	if seen.dead && s.Config.Controls.Redrive != nil {
		first.Heal()
		s.Redrive(first)
		effect := s.Final(first, 0)
		effect.Dead = false // it was that before
		seen.redriven = new(first.Account("a dead letter that was redriven", effect))
	}
	return seen
}

// failTogether delivers events whose work always fails, and waits for their attempts. Jitter takes several to judge.
func failTogether(s *receiver.Scenario, attempts int) []*receiver.Event {
	policy, events := s.Policy.Declared.Retry, make([]*receiver.Event, 1)
	if policy != nil && policy.Jitter {
		events = make([]*receiver.Event, backoff.Events/3)
	}
	s.Parallel(len(events), func(i int) {
		events[i] = s.NewEvent()
		events[i].Fail()
		if !s.Begin(events[i]).Wait().Accepted() {
			s.AwaitWork(events[i])
			s.Skip("the target does not acknowledge an event whose work fails, so the provider's resend is its retry")
		}
		s.AwaitWork(events[i])
		for n := 1; n < attempts && s.AwaitAttempts(events[i], n+1, backoff.Longest(policy, n)+backoff.Slack+s.Baseline.Lag); {
			n++
		}
	})
	return events
}

func gapsOf(s *receiver.Scenario, events []*receiver.Event) (gaps backoff.Seen) {
	for _, event := range events {
		gaps = append(gaps, backoff.Gaps(s.Attempts(event)))
	}
	return gaps
}
