package receiver

import (
	"errors"
	"slices"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/suites/check"
)

// greeting is one handshake, and what the provider would make of its answer.
type greeting struct {
	provider.Handshake
	receiver.Delivery
	problem error
}

func handshakes(c *checks) {
	possible := slices.DeleteFunc(slices.Clone(c.Provider.Handshakes), func(h provider.Handshake) bool {
		// Its URL would send the target to the real provider.
		return h.NeedsToken() && c.Provider.VerifyToken == "" || h.Visit.Exists() && !c.ServesKeys()
	})
	needs := check.Needs(
		check.Need{What: "a provider with a handshake", Met: len(c.Provider.Handshakes) > 0}, c.has.key,
		check.Need{What: "a target whose calls reach hookgauge", Unlock: "receiver.start", Met: len(possible) > 0 ||
			!slices.ContainsFunc(c.Provider.Handshakes, func(h provider.Handshake) bool { return h.Visit.Exists() })},
		check.Need{What: "the handshake's token, if it has one", Met: len(possible) > 0, Unlock: "receiver.verify_token"},
	)

	c.suite.Describe("the provider's handshake", func() {
		genuine := record(c, scene.SideBySide, func(s *receiver.Scenario) (greetings []greeting) {
			for _, handshake := range possible {
				greetings = append(greetings, greet(s, handshake, false))
			}
			return greetings
		})

		genuine.It("is answered", check.Check{
			ID: "receiver/handshake/answered", Level: check.Must, Needs: needs, Source: c.docs(),
			Why: "The provider sends no events to an endpoint that fails its handshake.",
			Fix: "Recognise the provider's verification request, and answer it as its documentation says.",
		}, BeAnswered())
	})

	c.suite.Describe("a handshake from a stranger", func() {
		forged := record(c, scene.SideBySide, func(s *receiver.Scenario) (greetings []greeting) {
			for _, handshake := range possible {
				if (handshake.Signed || handshake.NeedsToken()) && (handshake.Answers[0].Body != "" || handshake.Visit.Exists()) {
					greetings = append(greetings, greet(s, handshake, true))
				}
			}
			return greetings
		})

		forged.It("is not answered", check.Check{
			ID: "receiver/handshake/forged", Level: check.Should, Needs: needs, Source: c.docs(),
			Why: "Anyone could point their own account at the endpoint, and where the answer is a MAC, have any text signed.",
			Fix: c.unlessUnverified("Check a handshake's signature or token before answering it."),
		}, BeIgnored())
	})
}

func greet(s *receiver.Scenario, handshake provider.Handshake, forged bool) greeting {
	fake, what := *s.Provider, "the "+handshake.Name+" handshake"
	if forged {
		fake.VerifyToken, what = "not-the-token", "a forged "+handshake.Name+" handshake"
	}
	challenge, err := fake.Challenge(handshake, s.SignedURL(), s.Signer)
	if err == nil && handshake.Signed {
		err = map[bool]*signature.Signer{false: s.Signer, true: s.WrongKeySigner}[forged].Sign(challenge.Request, s.Now())
	}
	if err != nil {
		s.Abort(err)
	}
	delivery := s.Patiently(func() receiver.Delivery { return s.Send(what, challenge.Request) })
	problem := challenge.Check(delivery.Status, delivery.Header, delivery.Body)
	// The owner may open a genuine URL by hand, so only a forged one is watched.
	if forged && handshake.Visit.Exists() {
		s.Settle()
		if problem = nil; !s.AskedKeyService(challenge.Text) {
			problem = errors.New("did not open its URL")
		}
	}
	return greeting{handshake, delivery, problem}
}

// BeAnswered holds if every required handshake got the answer that the provider wants.
// Of the optional ones, an endpoint needs only the one that suits it.
func BeAnswered() check.Matcher[[]greeting] {
	return func(greetings []greeting) check.Finding {
		someAnswered := slices.ContainsFunc(greetings, func(g greeting) bool { return g.problem == nil })
		return check.Each(func(g greeting) check.Finding {
			switch {
			case g.problem == nil:
				return check.Met("%s to %s", g.Answer, g.What)
			case g.Unheard():
				return undecided(g.Delivery)
			case !g.Optional:
				return check.Unmet("to %s, it %v", g.What, g.problem).Showing(g.Exchange()).ToConfirm()
			case g.Signed && !someAnswered:
				return check.Tolerated("to %s, it %v", g.What, g.problem).Showing(g.Exchange())
			default:
				return check.Inapplicable("the target does not know %s, which is optional", g.What)
			}
		})(greetings)
	}
}

// BeIgnored holds if no handshake got the answer that would complete it.
func BeIgnored() check.Matcher[[]greeting] {
	return check.Each(func(g greeting) check.Finding {
		switch {
		case g.problem == nil:
			return check.Unmet("completed %s; want 4xx", g.What).Showing(g.Exchange())
		case g.Unheard(), g.TimedOut():
			return undecided(g.Delivery)
		default:
			return check.Met("%s to %s", g.Answer, g.What)
		}
	})
}
