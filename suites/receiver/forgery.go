package receiver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/suites/check"
)

const whyForgery = "Anyone who finds the URL can make up events."

func forgeries(c *checks) {
	wrongKeys(c)
	refusalStatus(c)
	absentSignatures(c)
	disguisedForgeries(c)
	nearSignatures(c)
	alteredRequests(c)

	c.suite.Describe("the genuine event, after a forgery with its id,", func() {
		preempted := record(c, scene.SideBySide, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			if forged := s.Deliver(event, s.WrongKey()); forged.Unheard() {
				s.GiveUp("%s to the forgery, which decides nothing", forged.Answer)
			}
			s.Insist(event, receiver.Variant{}, 0)
			return event.Account("an event whose id a forgery had used", s.Await(event, 0))
		})

		preempted.It("has its effect", check.Check{
			ID: "receiver/signature/forgery-burns-id", Level: check.Must, Needs: check.Needs(c.has.effects),
			Why: "Someone who can guess ids can make real events be dropped as duplicates.",
			Fix: "Record an event's id only after its signature has been verified.",
		}, HaveAnEffect())
	})
}

// placeholders are what a missing setting tends to fall back to.
var placeholders = []string{
	"secret", "changeme", "change-me", "test", "dev", "default", "dev-secret", "test-secret", "webhook-secret",
	"webhook_secret", "your-webhook-secret", "whsec_test", "whsec_", "undefined", "null", "None",
}

func (c *checks) signedWithEach(keys ...string) (variants []receiver.Variant) {
	for _, key := range keys {
		variants = append(variants, c.signedWithKey(key))
	}
	return variants
}

func wrongKeys(c *checks) {
	c.suite.Describe("an event signed with the wrong key", func() {
		forged := c.sendForged(c.WrongKey())

		forged.It("is refused", check.Check{
			ID: "receiver/signature/wrong-key", Level: check.Must, Source: c.docs(), Why: whyForgery, Fix: fixVerify,
		}, BeRefused())

		forged.It("is not told the right signature", check.Check{
			ID: "receiver/signature/not-echoed", Level: check.Must, Needs: check.Needs(c.has.key),
			Why: "A forger can send the same event again with the signature from the answer.",
			Fix: "Keep the expected signature and the secret out of answers.",
		}, RevealNothingOf(c.FakeProvider))
	})

	c.suite.Describe("an event that names a certificate on another host", func() {
		forged := c.sendForged(c.ForeignCertificates()...)

		forged.It("is refused", check.Check{
			ID: "receiver/signature/foreign-certificate", Level: check.Must, Source: c.docs(),
			Needs: check.Needs(
				check.Need{What: "a scheme whose requests say where the certificate is", Met: c.Scheme.KeyLocation() != "" && len(c.Provider.KeyService.Hosts) > 0},
				check.Need{What: "a target whose calls reach hookgauge", Met: c.ServesKeys(), Unlock: "receiver.start"},
			),
			Why: "Anyone can sign an event with a key of their own, and say where to fetch it.",
			Fix: c.unlessUnverified("Parse the certificate's URL, and fetch it only over HTTPS and if its whole host name is the provider's."),
		}, BeRefused())
	})

	c.suite.Describe("an event signed with an empty key", func() {
		forged := c.sendForged(c.signedWithEach("", " ")...)

		forged.It("is refused", check.Check{
			ID: "receiver/signature/empty-key", Level: check.Must, Needs: check.Needs(c.has.sharedSecret), Why: whyForgery,
			Fix: c.unlessUnverified("Leave empty secrets out of the list of keys, and refuse to start without one."),
		}, BeRefused())
	})

	c.suite.Describe("an event signed with a placeholder such as changeme", func() {
		forged := c.sendForged(c.signedWithEach(placeholders...)...)

		forged.It("is refused", check.Check{
			ID: "receiver/signature/placeholder-key", Level: check.Must, Needs: check.Needs(c.has.sharedSecret), Why: whyForgery,
			Fix: c.unlessUnverified("Remove the default secret from the code."),
		}, BeRefused())
	})
}

func absentSignatures(c *checks) {
	fix := c.unlessUnverified("Refuse a request whose signature or timestamp is absent or empty; do not skip the check.")

	c.suite.Describe("an event with no signature", func() {
		forged := c.sendMisshapen(c.unsigned(), tampered("an event with neither signature nor timestamp", func(r *signature.Request) {
			c.Scheme.RemoveTimestamp(r)
			c.Scheme.RemoveSignature(r)
		}))

		forged.It("is refused", check.Check{
			ID: "receiver/signature/missing", Level: check.Must, Source: c.docs(), Why: whyForgery, Fix: fix,
		}, BeRefused())
	})

	c.suite.Describe("an event whose signature is empty or lists none", func() {
		forged := c.sendMisshapen(
			c.withSignatureText("an event with an empty signature header", ""),
			c.withSignatureText("an event whose signature is the word `garbage`", "garbage"),
			c.withEntries("an event with an empty list of signatures", func(signature.Entry) []signature.Entry { return nil }),
		)

		forged.It("is refused", check.Check{
			ID: "receiver/signature/empty", Level: check.Must, Source: c.docs(), Why: whyForgery, Fix: fix,
		}, BeRefused())
	})

	c.suite.Describe("a forgery with no timestamp", func() {
		timeless := c.WrongKey()
		timeless.What, timeless.Tamper = "an event with the wrong key and no timestamp", c.Scheme.RemoveTimestamp
		forged := c.sendMisshapen(timeless)

		forged.It("is refused", check.Check{
			ID: "receiver/signature/missing-timestamp", Level: check.Must, Needs: check.Needs(c.has.timestamp),
			Source: c.docs(), Why: whyForgery, Fix: fix,
		}, BeRefused())
	})
}

// RevealNothingOf holds if no answer holds the secret, or the signature that its request should have had.
func RevealNothingOf(fake *receiver.FakeProvider) check.Matcher[[]receiver.Trial] {
	return eachTrial(func(forgery receiver.Trial) check.Finding {
		if forgery.Unheard() || forgery.Unproven {
			return undecided(forgery.Delivery)
		}
		said := strings.ToLower(fmt.Sprint(forgery.Header) + string(forgery.Body))
		says := func(text string) bool { return strings.Contains(said, strings.ToLower(text)) }
		// A short secret may be an ordinary word of the answer.
		if secret := fake.Secret(); len(secret) >= 12 && says(secret) {
			return check.Unmet("the answer to %s holds the secret", forgery.What)
		}
		if slices.ContainsFunc(fake.RightSignature(forgery.Request), says) {
			return check.Unmet("the answer to %s holds the right signature", forgery.What)
		}
		return check.Met("the answer holds neither the secret nor the right signature")
	})
}
