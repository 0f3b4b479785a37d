package receiver

import (
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/suites/check"
)

const whyTwice = "Providers deliver at least once, so sooner or later a customer is charged or mailed twice."

func duplicates(c *checks) {
	retriesOfOneEvent(c)
	racingCopies(c)

	c.suite.Describe("an exact copy of a finished delivery", func() {
		copied := record(c, scene.SideBySide, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			first := s.Acknowledged(event)
			s.Await(event, 0)
			s.Replay(event, "the same request again, byte for byte", first.Request)
			return event.Account("an event delivered twice", s.Final(event, 0))
		})

		copied.It("has no second effect", check.Check{
			ID: "receiver/duplicates/exact-copy", Level: check.Must, Needs: check.Needs(c.has.effects), Why: whyTwice, Fix: fixDedup,
		}, DeduplicateAtAll())
	})

	c.suite.Describe("a retry that comes a minute later", func() {
		delayed := record(c, scene.SideBySide, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			s.Acknowledged(event)
			s.Sleep(s.MaxWait)
			s.Deliver(event, receiver.Variant{})
			return event.Account("an event resent after "+brief(s.MaxWait), s.Final(event, 0))
		})

		delayed.It("has no second effect", check.Check{
			ID: "receiver/duplicates/late-retry", Level: check.Must, Needs: check.Needs(c.has.effects, c.has.slow), Why: whyTwice,
			Fix: "Remember ids for longer than the provider retries, which is usually days.",
		}, HaveNoSecondEffect())
	})

	c.suite.Describe("a retry of an event that never arrived", func() {
		retried := c.sendValid(edited("the retry of an event that it has never seen", (*receiver.Event).SkipAttempt))

		retried.It("has its effect", check.Check{
			ID: "receiver/duplicates/first-seen-as-retry", Level: check.Must, Source: c.docs(),
			Needs: check.Needs(check.Need{What: "a provider that marks its retries", Met: c.marksRetries()}, c.has.effects),
			Why:   "A retry often means that the first attempt never arrived, so dropping retries loses events.", Fix: fixDedupKey,
		}, BeAccepted())
	})
}

func (c *checks) marksRetries() bool {
	delivery := c.Provider.Delivery
	return len(delivery.RetryHeaders) > 0 || slices.ContainsFunc(slices.Concat(delivery.AttemptHeaders, delivery.AttemptFields), func(h signature.Header) bool {
		return strings.Contains(h.Value, "retry}") || strings.Contains(h.Value, "{attempt}")
	})
}

func retriesOfOneEvent(c *checks) {
	c.suite.Describe("the provider's retry of an acknowledged event", func() {
		retried := record(c, scene.SideBySide, func(s *receiver.Scenario) receiver.Account {
			// Each attempt is signed for another second, so no cache of signatures can pass for deduplication.
			event, first, second := s.NewEvent(), c.signedAt(-2*time.Second), c.signedAt(-time.Second)
			first.What, second.What = "", ""
			if !s.Deliver(event, first).Accepted() {
				s.Acknowledged(event)
			}
			s.Deliver(event, second)
			s.Await(event, 0)
			s.Insist(event, receiver.Variant{}, c.Policy.EffectWithin)
			return event.Account("an event that was signed afresh and resent", s.Final(event, 0))
		})

		retried.It("is acknowledged too", check.Check{
			ID: "receiver/duplicates/retry-acknowledged", Level: check.Must, Needs: check.Needs(c.has.key),
			Why: "The provider keeps retrying an event that is done, and may disable the endpoint.", Fix: fixAckCopies,
		}, EndAcknowledged(c.Provider.IdenticalRetry()))

		retried.It("has no second effect", check.Check{
			ID: "receiver/duplicates/resigned-retry", Level: check.Must, Needs: check.Needs(c.has.effects), Why: whyTwice, Fix: fixDedup,
		}, HaveNoSecondEffect())
	})
}

func racingCopies(c *checks) {
	const fewestRounds = 3
	stage, mostRounds := scene.Afterwards, fewestRounds
	if c.SeesEffects() && !c.Baseline.CallsDownstream {
		// Nothing can slow the work, so the gap is narrow: it takes more tries, with no other request in between.
		stage, mostRounds = scene.Alone, 20
	}
	wantsMore := func(s *receiver.Scenario, rounds int, spent time.Duration) bool {
		return s.SeesEffects() && !s.Sluggish() && (rounds < fewestRounds || rounds < mostRounds && spent < time.Second)
	}
	race := func(what string, spread bool) func(*receiver.Scenario) []receiver.Account {
		return func(s *receiver.Scenario) []receiver.Account {
			var events []*receiver.Event
			raced := false
			for began := time.Now(); len(events) == 0 || wantsMore(s, len(events), time.Since(began)); {
				event := s.NewEvent()
				// Slow work widens the gap between a check and the record that should go with it.
				event.Slow(50 * time.Millisecond)
				copies := s.Race(func() *receiver.Event { return event }, spread)
				raced = raced || len(slices.DeleteFunc(copies, func(sent receiver.Delivery) bool { return throttled(s, sent) || !sent.Connected })) > 1
				events = append(events, event)
			}
			if !raced && s.Limited() {
				s.Skip("the target's rate limit lets only one copy through at a time")
			}
			if !raced {
				s.GiveUp("the target never took two copies at once")
			}
			accounts := make([]receiver.Account, len(events))
			s.Parallel(len(events), func(i int) {
				if !events[i].Acked() {
					s.Acknowledged(events[i])
				}
				s.Await(events[i], 0)
				s.Insist(events[i], receiver.Variant{Replica: s.Replicas() - 1}, c.Policy.EffectWithin)
				accounts[i] = events[i].Account(what, s.Final(events[i], 0))
			})
			return accounts
		}
	}

	c.suite.Describe("copies of an event that arrive at the same moment", func() {
		raced := record(c, stage, race("an event sent several times at once", false))

		raced.It("end acknowledged", check.Check{
			ID: "receiver/duplicates/simultaneous-acknowledged", Level: check.Must, Needs: check.Needs(c.has.key),
			Why: "A copy in flight may be refused, but the provider's next retry must end the matter.", Fix: fixAckCopies,
		}, check.Each(EndAcknowledged(c.Provider.IdenticalRetry())))

		raced.It("have one effect", check.Check{
			ID: "receiver/duplicates/simultaneous", Level: check.Must, Needs: check.Needs(c.has.effects), Why: whyTwice, Fix: fixDedup,
		}, check.Each(HaveOneEffect()))
	})

	c.suite.Describe("copies of an event that reach different replicas", func() {
		raced := record(c, stage, race("an event sent to every replica", true))

		raced.It("have one effect", check.Check{
			ID: "receiver/duplicates/across-replicas", Level: check.Must, Why: whyTwice, Fix: fixDedup,
			Needs: check.Needs(c.has.effects, check.Need{What: "two replicas", Met: c.Replicas() > 1, Unlock: "receiver.start.replicas"}),
		}, check.Each(HaveOneEffect()))
	})
}

// EndAcknowledged holds if the last resend got a 2xx. Where a real retry is byte for byte the same, a target
// cannot tell it from a replay, so a 4xx only warns.
func EndAcknowledged(identicalRetry bool) check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		switch last := event.Last(); {
		case last.Accepted():
			return check.Met("%s", story(event))
		case last.Unheard():
			return undecided(last)
		case identicalRetry && last.Status/100 == 4:
			return showingLast(event, check.Tolerated("%s; want 2xx", story(event)))
		default:
			return showingLast(event, check.Unmet("%s; want 2xx in the end", story(event)).ToConfirm())
		}
	}
}

// throttled reports whether a rate limit kept the request from the app.
func throttled(s *receiver.Scenario, sent receiver.Delivery) bool { return s.Limited() && sent.Busy() }

// DeduplicateAtAll is HaveNoSecondEffect for the plainest copy, whose second effect explains that of any other.
func DeduplicateAtAll() check.Matcher[receiver.Account] {
	return func(event receiver.Account) check.Finding {
		finding := HaveNoSecondEffect()(event)
		if event.Effect.Count <= event.Effect.Once {
			return finding
		}
		return finding.Because("the target does an event's work again for every copy of it").Explaining(
			"receiver/duplicates/resigned-retry", "receiver/duplicates/simultaneous", "receiver/duplicates/a*", "receiver/duplicates/late-retry",
			"receiver/duplicates/remembered", "receiver/replay/new-*", "receiver/replay/unsigned-id", "receiver/retry/copy-in-flight", "receiver/durability/dedup-*")
	}
}
