package receiver

import (
	"cmp"
	"slices"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// quirk lists the providers that have an official SDK which, used as documented, lets something harmless through.
type quirk []string

var (
	decodedText      = quirk{"github", "hubspot-v1", "mollie", "openai", "paddle", "shopify", "slack", "standard-webhooks", "stripe", "svix"}
	futureTimes      = quirk{"discord", "hubspot", "mailgun", "paddle", "sendgrid", "slack", "stripe", "workos", "zoom"}
	timeOfNaN        = quirk{"paddle", "stripe"}
	textAfterPadding = quirk{"aws-sns", "line", "openai", "sendgrid"}
)

// inSDK says that what the matcher finds is the official SDK's doing, unless the target verifies nothing.
func inSDK[T any](c *checks, providers quirk, matcher check.Matcher[T]) check.Matcher[T] {
	if c.Baseline.Unverified || !slices.Contains(providers, cmp.Or(c.Provider.Extends, c.Provider.Name)) {
		return matcher
	}
	return func(seen T) check.Finding {
		return matcher(seen).LyingIn("the way that " + c.Provider.Title + "'s official SDK verifies")
	}
}

// onPlatform says that a Worker's limit on bodies is not its owner's to set.
func (c *checks) onPlatform(matcher check.Matcher[[]receiver.Delivery]) check.Matcher[[]receiver.Delivery] {
	if c.Worker == nil {
		return matcher
	}
	return func(seen []receiver.Delivery) check.Finding {
		if finding := matcher(seen); finding.Outcome != reports.Fail {
			return finding
		}
		return check.Inapplicable("Cloudflare's platform limits a request's body, and the local runtime does not")
	}
}
