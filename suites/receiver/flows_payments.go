package receiver

import (
	"slices"

	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/reports"
)

// Grant is an event that was looked at for giving something that it should not. Wrong says what, or is empty.
type Grant struct{ Type, Wrong string }

// grants looks at each flow that can be disturbed, and notes under the check's name how each type of event fared.
func (c *checks) grants(s *receiver.Scenario, name string, look func(*receiver.Rehearsal) []Grant) []Grant {
	grants := eachFlow(s, func(r *receiver.Rehearsal) []Grant {
		if !r.Disturbable() {
			return nil
		}
		return look(r)
	})
	for _, grant := range grants {
		fared := reports.Pass
		if grant.Wrong != "" {
			fared = reports.Warn
		}
		c.Cover(grant.Type, name, fared)
	}
	return grants
}

func (c *checks) playUnpaid(s *receiver.Scenario) []Grant {
	return c.grants(s, "unpaid", func(r *receiver.Rehearsal) (grants []Grant) {
		for _, step := range r.Flow.Checkouts() {
			var moves [2]outcome.Move
			s.Parallel(len(moves), func(i int) { moves[i] = s.PlayCheckout(r, step, i == 0) })
			grant := Grant{Type: r.Flow.Steps[step].Type}
			gave := outcome.GrantedUnpaid(s.Books(), moves[0], moves[1])
			if gave == "" && slices.Equal(r.Effectful(), []int{step}) {
				gave = outcome.TakenForPaid(s.Books(), moves[0], moves[1])
			}
			if gave != "" {
				grant.Wrong = "an unpaid " + grant.Type + " " + gave + ", as a paid one does"
			}
			grants = append(grants, grant)
		}
		return grants
	})
}

func (c *checks) findDoubleGrants(s *receiver.Scenario) []Grant {
	return c.grants(s, "one-payment", func(r *receiver.Rehearsal) (grants []Grant) {
		for _, pair := range r.Flow.OnePayment() {
			grant := Grant{Type: r.Flow.Steps[pair[1]].Type}
			if gave := r.Clean.GrantedTwice(pair[0], pair[1]); gave != "" {
				grant.Wrong = r.Flow.StepName(pair[0]) + " and " + r.Flow.StepName(pair[1]) + " tell of one payment, and each " + gave
			}
			grants = append(grants, grant)
		}
		return grants
	})
}
