// Package check is the one engine of every role. It keeps the registry of checks, records their scenarios
// side by side, confirms doubtful failures alone, and reaches the verdict.
//
// A check reads like this:
//
//	suite.Describe("an event signed long ago", func() {
//		stale := check.Record(suite, scene.SideBySide, sendStaleEvent)
//
//		stale.It("is refused", check.Check{ID: "receiver/replay/stale-timestamp", ...}, BeRefused())
//	})
//
// Only [Options] is public API. The rest may change in any release.
package check

import (
	"cmp"

	"github.com/hookgauge/hookgauge/reports"
)

// Check is everything that a report says about a check, apart from its outcome.
type Check struct {
	// ID is role/topic/name. It never changes.
	ID    string
	Level Level
	Needs []Need
	// Source is a specification heading or a provider's document. Empty means a rule of hookgauge's own,
	// for the reason in Why.
	Source string
	// Why says what goes wrong for the owner when the check is unmet.
	Why string
	// Fix says how to mend it. Checks that fail for one cause share one Fix, and are reported together.
	Fix string
	// Cumulative is set if it judges what the other checks did to the target, so that it cannot be repeated alone.
	Cumulative bool
}

// Level is a check's weight in this run.
type Level struct {
	level reports.Level
	// when is the condition under which the check is a MUST, if it has one.
	when string
}

// The levels that depend on nothing.
var (
	Must   = Level{level: reports.Must}
	Should = Level{level: reports.Should}
)

// MustIf is a MUST where the condition holds and a SHOULD elsewhere. The catalogue shows when,
// which reads like "the provider's SDKs refuse it".
func MustIf(holds bool, when string) Level {
	if holds {
		return Level{reports.Must, when}
	}
	return Level{reports.Should, when}
}

// Need is something without which a check is skipped.
type Need struct {
	// What reads like "a signed timestamp" or "a way to count effects".
	What string
	// Met says whether this run has it.
	Met bool
	// Unlock names the setting that gives it. It is empty if the check simply does not apply.
	Unlock string
	// Tier is set if the need is what sets a tier apart, to which the check then belongs.
	Tier reports.Tier
}

// Needs lists what a check needs.
func Needs(needs ...Need) []Need { return needs }

func (c Check) source() string { return cmp.Or(c.Source, "hookgauge rule") }

func (c Check) missing() (Need, bool) {
	var missing []Need
	for _, need := range c.Needs {
		// A check that does not apply is not worth unlocking.
		if !need.Met && need.Unlock == "" {
			return need, true
		}
		if !need.Met {
			missing = append(missing, need)
		}
	}
	if len(missing) == 0 {
		return Need{}, false
	}
	return missing[0], true
}
