package reports_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reports"
)

func TestTheEventTableHasAColumnForEveryCheck(t *testing.T) {
	report := reports.Report{EventTypes: []reports.EventType{
		{Type: "invoice.paid", Did: []string{"+credits"}, Checks: map[string]reports.Outcome{"race": reports.Pass, "added-later": reports.Fail}},
		{Type: "charge.refunded", Did: []string{"-credits"}, Checks: map[string]reports.Outcome{"clean": reports.Pass}},
	}}
	NewWithT(t).Expect(report.EventTable()).To(Equal([][]string{
		{"event type", "clean", "race", "added-later", "did"},
		{"invoice.paid", "-", "ok", "FAIL", "+credits"},
		{"charge.refunded", "ok", "-", "-", "-credits"},
	}))
}
