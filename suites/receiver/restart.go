package receiver

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/suites/check"
)

// restarts start the target with something changed.
func restarts(c *checks) {
	c.suite.Describe("a target that is started without its secret", func() {
		unconfigured := record(c, scene.Last, func(s *receiver.Scenario) []receiver.Trial {
			if !s.RestartWith("without its secret", func(values *control.Values) { values.Secret = "" }) {
				return nil
			}
			forgeries := []receiver.Variant{c.unsigned(), c.WrongKey()}
			if c.has.sharedSecret.Met {
				forgeries = slices.Concat(forgeries, c.signedWithEach("", " "), c.signedWithEach(placeholders[:s.Cases(len(placeholders))]...))
			}
			trials := s.SendForgedAlone(forgeries...)
			if !slices.ContainsFunc(trials, receiver.Trial.Accepted) && s.Deliver(s.NewEvent(), receiver.Variant{}).Accepted() {
				s.Skip("the target does not take its secret from HOOKGAUGE_SECRET")
			}
			return trials
		})

		unconfigured.It("accepts nothing", check.Check{
			ID: "receiver/signature/missing-secret", Level: check.Must, Needs: check.Needs(c.has.start),
			Why: "One forgotten variable in a deploy lets anyone make up events, and nothing looks wrong.",
			Fix: c.unlessUnverified("Refuse to start without a secret; never skip the check or fall back to a default."),
		}, FailClosed())
	})

	c.suite.Describe("a valid event, with the target in another time zone,", func() {
		abroad := record(c, scene.Last, func(s *receiver.Scenario) (trials []receiver.Trial) {
			if !s.RestartWith("with TZ=Asia/Tokyo", func(values *control.Values) { values.TimeZone = "Asia/Tokyo" }) {
				s.Skip("the target does not start with TZ=Asia/Tokyo")
			}
			return []receiver.Trial{{Delivery: s.Deliver(s.NewEvent(), receiver.Variant{What: "a valid event, when run with TZ=Asia/Tokyo"})}}
		})

		abroad.It("is accepted", check.Check{
			ID: "receiver/replay/time-zone", Level: check.Must, Needs: check.Needs(c.has.timestamp, c.has.start),
			Why: "On a machine that is not set to UTC, every event looks hours old.",
			Fix: "Compare Unix times, or times that carry their zone.",
		}, BeAccepted())
	})
}

// FailClosed holds if the target did not start, or acted on no forgery.
func FailClosed() check.Matcher[[]receiver.Trial] {
	return func(forgeries []receiver.Trial) check.Finding {
		if len(forgeries) == 0 {
			return check.Met("refused to start")
		}
		return eachTrial(func(forgery receiver.Trial) check.Finding {
			if forgery.Effect.Count > 0 || forgery.Accepted() && !forgery.Effect.Visible {
				return check.Unmet("started with its secret empty, and accepted %s", forgery.What)
			}
			if forgery.TimedOut() && !forgery.Effect.Visible {
				return undecided(forgery.Delivery)
			}
			return check.Met("started with its secret empty, and accepted no forgery")
		})(forgeries)
	}
}
