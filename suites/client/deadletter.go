package client

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

func (s suite) deadLetters() {
	Describe("a write whose attempts are spent", func() {
		controls := s.Config.Controls
		counted := controlNeed("dead_letters", controls.DeadLetters != nil)
		const fixKeep = "Store the call, with its idempotency key, before giving up on it."
		kept := record(s, scene.SideBySide, func(sc *client.Scenario) int {
			op, _ := spend(sc)
			return op.DeadLetters()
		})

		It("is kept as a dead letter", kept.For(check.Check{
			ID: "client/retry/dead-letter", Level: check.Must, Needs: s.doing(client.Write, counted),
			Why: "An outage that outlasts the retries loses the work.", Fix: fixKeep,
		}), func() { Expect(kept.Seen()).To(check.Matcher[int](beKept)) })

		redriven := record(s, scene.SideBySide, func(sc *client.Scenario) twice {
			op, spent := spend(sc)
			if counted.Met {
				op.DeadLetters()
			}
			return twice{spent, op.Redrive()}
		})

		It("can be redriven, under its first key", redriven.For(check.Check{
			ID: "client/idempotency/redrive", Level: check.Must, Needs: s.doing(client.Write, controlNeed("redrive", controls.Redrive != nil)),
			Why: "One of the failed attempts may have been carried out, and a redrive under a new key does it again.", Fix: fixKeep,
		}), func() { Expect(redriven.Seen()).To(check.Matcher[twice](s.beRedriven)) })

		restarted := record(s, scene.Last, func(sc *client.Scenario) int {
			op, _ := spend(sc)
			if op.DeadLetters() == 0 {
				sc.Skip("there was no dead letter; see client/retry/dead-letter")
			}
			sc.Restart()
			return op.DeadLetters()
		})

		It("is still kept after a restart", restarted.For(check.Check{
			ID: "client/retry/dead-letter-restart", Level: check.Must,
			Needs: s.doing(client.Write, counted, check.Need{What: "an app that hookgauge starts", Met: s.Config.Start != nil, Unlock: "client.start"}),
			Why:   "Every deploy discards the failed writes.", Fix: "Keep dead letters in a database.",
		}), func() { Expect(restarted.Seen()).To(check.Matcher[int](beKept)) })
	})
}

func spend(sc *client.Scenario) (*client.Operation, client.Outcome) {
	op := sc.Begin(client.Write, 1, scripted.Always(scripted.Status(503)))
	spent := op.Finish()
	if spent.Cut || spent.Returned.IsZero() {
		sc.Skip("the write's attempts had not ended")
	}
	return op, spent
}

func beKept(count int) check.Finding {
	if count == 0 {
		return check.Unmet("dead_letters gave 0; want 1").ToConfirm()
	}
	return check.Met("dead_letters gave %d", count)
}

func (s suite) beRedriven(t twice) check.Finding {
	switch {
	case len(t.second.Attempts) == 0 && t.second.Failure != nil:
		return check.Unmet("the redrive made no call: %v", t.second.Failure).ToConfirm()
	case len(t.second.Attempts) == 0:
		return check.Unmet("the redrive made no call").ToConfirm()
	case s.Key(t.first.Attempts[0]) == "":
		return check.Met("the redrive made the call again")
	default:
		return s.shareAKey(t)
	}
}
