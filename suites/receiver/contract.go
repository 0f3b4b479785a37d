package receiver

import (
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/property"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// How many payloads one check sends, at most.
const (
	contractCases       = 200
	remoteContractCases = 20
	mixedContractCases  = 40
)

func contractPayloads(c *checks) {
	allowed := func(id string, level check.Level, why string) check.Check {
		return check.Check{
			ID: id, Level: level, Source: "the declared contract", Why: why,
			Needs: check.Needs(c.has.key, check.Need{What: "a contract", Met: c.Payloads != nil, Unlock: "receiver.contract"}),
			Fix:   "Handle every payload that the contract allows, or answer 2xx and ignore it.",
		}
	}

	declare := func(text string, topic contract.Topic, declared check.Check) {
		each := record(c, scene.Alone, func(s *receiver.Scenario) presented { return presentEach(s, topic) })

		each.It(text+" is accepted", declared, BeHandled())
	}
	c.suite.Describe("a payload that the contract allows", func() {
		declare("with a null", contract.Nulls, allowed("receiver/payload/contract-nulls", check.Must,
			"A guest checkout or a deleted record arrives as a null that no sample showed, and fails on every retry."))
		declare("with an empty or a longer list", contract.Lists, allowed("receiver/payload/contract-lists", check.Must,
			"Code that reads the first item fails on every retry of an event that has none."))
		declare("with another enum value or type", contract.Variants, allowed("receiver/payload/contract-variants", check.Must,
			"The provider sends every value and type in its schema, not only those that were seen in testing."))
		declare("with an extreme value", contract.Extremes, allowed("receiver/payload/contract-extremes", check.Should,
			"The types allow empty text, zero, and negative or very large numbers."))
	})

	c.suite.Describe("a payload with several unusual parts", func() {
		mixed := record(c, scene.Alone, presentMixed)

		mixed.It("is accepted", allowed("receiver/payload/contract-mixed", check.Must,
			"Two parts that each work alone can fail together."), BeHandled())
	})
}

// presented is some of the contract's payloads, and what came of each. The typical one of each type comes first.
type presented struct {
	payloads []contract.Payload
	trials   []receiver.Trial
	// more is set if the contract has further payloads of the kind.
	more bool
}

func (seen *presented) add(s *receiver.Scenario, payloads ...contract.Payload) {
	variants := make([]receiver.Variant, len(payloads))
	for i, payload := range payloads {
		variants[i] = s.Carrying(payload)
	}
	trials := s.Present(variants...)
	seen.payloads, seen.trials = append(seen.payloads, payloads[:len(trials)]...), append(seen.trials, trials...)
}

// presentTypical also returns the types that are worth changing: the baseline's, and those that were accepted.
func presentTypical(s *receiver.Scenario) (seen presented, accepted contract.Catalogue) {
	seen.add(s, s.Payloads.Typical()...)
	for i, trial := range seen.trials {
		if i == 0 || trial.Accepted() {
			accepted = append(accepted, s.Payloads[i])
		}
	}
	seen.more = s.MoreTypes
	return seen, accepted
}

func presentEach(s *receiver.Scenario, topic contract.Topic) presented {
	limit := remoteContractCases
	if s.MayFlood() {
		limit = contractCases
	}
	seen, types := presentTypical(s)
	payloads, all := types.Each(topic, limit)
	if len(payloads) == 0 && len(types) == len(s.Payloads) {
		s.Skip("the contract allows no such payload")
	}
	seen.add(s, payloads...)
	seen.more = seen.more || !all
	s.Conclude(seen.trials)
	return seen
}

// presentMixed draws payloads with several changes, and keeps the simplest one that fails.
func presentMixed(s *receiver.Scenario) presented {
	seen, types := presentTypical(s)
	typical := len(seen.trials)
	search := property.Search[contract.Payload]{
		Generator: types.Generator(contract.Nulls, contract.Lists, contract.Variants),
		Seed:      s.Seed, Cases: remoteContractCases, ShrinkFor: shrinkFor,
	}
	if s.MayFlood() {
		search.Cases = mixedContractCases
	}
	payload, trial, found := property.Smallest(s.Ctx, search, func(payload contract.Payload) (receiver.Trial, bool) {
		trial := s.Present(s.Carrying(payload))[0]
		seen.payloads, seen.trials = append(seen.payloads, payload), append(seen.trials, trial)
		return trial, handled(payload, trial).Outcome == reports.Fail
	})
	if found {
		seen.payloads, seen.trials = append(seen.payloads[:typical], payload), append(seen.trials[:typical], trial)
	}
	s.Conclude(seen.trials)
	return seen
}

// BeHandled holds if the target took every payload, and still worked afterwards.
func BeHandled() check.Matcher[presented] {
	return func(seen presented) check.Finding {
		typical := seen.trials[0]
		if !typical.Accepted() {
			return check.Undecided("%s to %s; make `event` a real payload that fits the contract, or set its `scalars` and `at`",
				typical.Answer, typical.What).Showing(typical.Exchange()).ToConfirm()
		}
		findings := make([]check.Finding, len(seen.trials))
		changed := 0
		for i, trial := range seen.trials {
			findings[i] = handled(seen.payloads[i], trial).Showing(trial.Exchange())
			if seen.payloads[i].Changes != "" {
				changed++
			}
		}
		worst := check.Worst(findings...)
		switch problem := typical.Canary.Problem(); {
		case worst.Outcome == reports.Fail:
			return worst
		case problem != "":
			return check.Unmet("took payloads that the contract allows, but %s", problem).ToConfirm()
		case worst.Outcome != reports.Pass:
			return worst
		case seen.more:
			return check.Met("took the first %d such payloads; the contract allows more", changed)
		default:
			return check.Met("took %d such payloads", changed)
		}
	}
}

// handled blames the target only where the harness's own made-up values cannot be the cause.
func handled(payload contract.Payload, event receiver.Trial) check.Finding {
	switch {
	case event.Accepted(), event.Unheard():
		return accepted(event)
	case payload.Entry != nil && payload.Changes == "" && payload.MadeUp:
		return check.Tolerated("%s to %s, which was made up; add a real one to `event`, so that this type is judged", event.Answer, event.What)
	case payload.Guessed != "":
		return check.Tolerated("%s to %s; the format of %s was guessed, so give an example in contract.scalars", event.Answer, event.What, payload.Guessed)
	case payload.MadeUp && !event.Crashed():
		return check.Tolerated("%s to %s, perhaps because of its made-up text", event.Answer, event.What)
	case event.Crashed() && !event.TimedOut():
		return check.Unmet("%s to %s; want 2xx", event.Answer, event.What)
	default:
		return accepted(event)
	}
}
