package sender

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

const fixDeadLetters = "When the attempts are spent, keep the event and its endpoint on disk, where they can be listed and sent again."

// burying lists the needs of a check that spends an event's attempts.
func (s suite) burying(more ...check.Need) []check.Need {
	return append(s.emitting(s.counted(), s.declaredAttempts(), s.wholeSchedule()), more...)
}

func (s suite) deadLetters() {
	Describe("an event whose attempts are spent", func() {
		buried := record(s, scene.SideBySide, func(sc *sender.Scenario) sender.Delivery {
			event := sc.Bury()
			sc.Bequeath(event)
			return event.Delivery()
		})

		It("becomes a dead letter", buried.For(check.Check{
			ID: "sender/dead-letter/kept", Level: check.Must, Needs: s.burying(), Source: rule("Additional functionality"),
			Why: "Nobody can find out what an endpoint missed.", Fix: fixDeadLetters,
		}), func() { Expect(buried.Seen()).To(matcher(beADeadLetter)) })
	})

	Describe("a dead letter", func() {
		redriven := record(s, scene.SideBySide, redrive)

		It("can be sent again, signed and under its id", redriven.For(check.Check{
			ID: "sender/dead-letter/redrive", Level: check.Must, Needs: s.burying(controlNeed("redrive", s.Config.Controls.Redrive != nil)),
			Source: rule("Additional functionality"), Why: "What an endpoint missed cannot be made up for.",
			Fix: "Put a redriven event back on the ordinary delivery path, with its id and payload and a fresh count of attempts.",
		}), func() { Expect(redriven.Seen()).To(check.Matcher[redelivery](s.comeBackWhole)) })

		restarted := record(s, scene.Killed, func(sc *sender.Scenario) sender.Delivery {
			event := sc.Inherit()
			needDeadLetter(sc, event)
			sc.Ready()
			sc.Crash()
			event.AwaitDeadLetter()
			return event.Delivery()
		})

		It("outlives a restart", restarted.For(check.Check{
			ID: "sender/dead-letter/restart", Level: check.Must, Needs: s.burying(s.started()),
			Why: "A deploy erases the record of what endpoints missed.", Fix: fixDeadLetters,
		}), func() { Expect(restarted.Seen()).To(matcher(stillBeThere)) })
	})
}

// redelivery is a dead letter that was redriven after a number of failed attempts.
type redelivery struct {
	sender.Delivery
	failed int
}

func needDeadLetter(sc *sender.Scenario, event *sender.Event) {
	if event.Delivery().DeadLetters < 1 {
		sc.Skip("the event never became a dead letter; see sender/dead-letter/kept")
	}
}

func redrive(sc *sender.Scenario) redelivery {
	event := sc.Bury()
	needDeadLetter(sc, event)
	failed := len(event.Attempts())
	event.Heal()
	event.Redrive()
	if !event.Await(failed+1, sc.Longest(1)) && !event.Endpoint().Delivers() {
		sc.Skip("the sender disabled the endpoint when the event's attempts were spent")
	}
	return redelivery{event.Delivery(), failed}
}

func beADeadLetter(d sender.Delivery) check.Finding {
	if d.DeadLetters < 1 {
		return check.Unmet("had no dead letter %s after the last of %d attempts", d.Silence(), len(d.Attempts)).ToConfirm()
	}
	return check.Met("kept a dead letter after %d attempts", len(d.Attempts))
}

func stillBeThere(d sender.Delivery) check.Finding {
	if d.DeadLetters < 1 {
		return check.Unmet("had a dead letter before the kill, and none after the restart")
	}
	return check.Met("the dead letter was still there")
}

func (s suite) comeBackWhole(r redelivery) check.Finding {
	if len(r.Attempts) == r.failed {
		return check.Unmet("sent nothing after the redrive, though the endpoint still gets new events").ToConfirm()
	}
	findings := []check.Finding{check.Met("the redriven event arrived whole"), repeatThePayload(r.Delivery)}
	if s.Signing.Certain && s.signed().Met && s.keyed().Met && s.verify(r.Delivery, 0) == nil {
		findings = append(findings, s.beSigned()(r.Delivery))
	}
	// Some senders make a new event of a dead letter. That is no retry, but receivers cannot deduplicate it.
	if s.identified().Met {
		if finding := s.keepItsID(r.Delivery); finding.Outcome == reports.Fail {
			findings = append(findings, check.Tolerated("%s", finding.Message).Showing(finding.Exchange))
		}
	}
	return check.Worst(findings...)
}
