package receiver

import (
	"strings"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/suites/check"
)

func resendForTotals(s *receiver.Scenario) []receiver.Recount {
	return s.ResendForTotals(eachFlow(s, func(r *receiver.Rehearsal) []*receiver.Rehearsal {
		if !r.Sound() {
			return nil
		}
		return []*receiver.Rehearsal{r}
	}))
}

// LeaveTotalsAlone holds if no event that was resent moved a total.
func LeaveTotalsAlone() check.Matcher[[]receiver.Recount] {
	return func(recounts []receiver.Recount) check.Finding {
		findings := []check.Finding{check.Met("no event that was resent moved a total that all plays share")}
		for _, recount := range recounts {
			if len(recount.Moved) > 0 {
				column, _, _ := strings.Cut(recount.Moved[0], " ")
				findings = append(findings, check.Unmet("each further %s did %s (if that is bookkeeping, say `ignore: [%s]`)",
					recount.Type, strings.Join(recount.Moved, ", "), column))
			}
		}
		return joined(findings)
	}
}
