package fuzz_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/fuzz"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

// reference is the project's own verifier as a target.
func reference(p *provider.Provider) fuzz.Func {
	verifiers := map[string]*signature.Verifier{}
	return func(c provider.Case) (err error) {
		if verifiers[c.Key()] == nil {
			if verifiers[c.Key()], err = signature.NewVerifier(p.Signature, c.Key()); err != nil {
				return err
			}
		}
		return verifiers[c.Key()].Verify(c.Request(), time.Unix(c.Now, 0))
	}
}

func run(t testing.TB, options fuzz.Options, target fuzz.Target) *fuzz.Result {
	t.Helper()
	result, err := fuzz.Run(t.Context(), options, target)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result
}

func TestReferenceHasNoFindings(t *testing.T) {
	for _, p := range provider.All() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			result := run(t, fuzz.Options{Provider: p, Seed: 1, Cases: testkit.Sized(250, 30_000)}, reference(p))
			g := NewWithT(t)
			g.Expect(result.Findings).To(BeEmpty())
			g.Expect(result.Report.Verdict).To(Equal(reports.Passed), result.Report.Reason)
			t.Log(result.Report.Notes)
		})
	}
}
