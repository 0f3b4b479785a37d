package fuzz_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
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
			result := run(t, fuzz.Options{Provider: p, Seed: 1, Cases: testkit.Sized(200, 30_000)}, reference(p))
			g := NewWithT(t)
			g.Expect(result.Findings).To(BeEmpty())
			g.Expect(result.Report.Verdict).To(Equal(reports.Passed), result.Report.Reason)
		})
	}
}

func acceptAnything(provider.Case) error { return nil }

func TestAVerifierThatAcceptsAnythingFailsForEveryProvider(t *testing.T) {
	for _, p := range provider.All() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			result := run(t, fuzz.Options{Provider: p, Replay: []string{"other-key"}, FailFast: true}, fuzz.Func(acceptAnything))
			NewWithT(t).Expect(result.Findings).To(HaveKeyWithValue("fuzz/signature/wrong-signature", ConsistOf("other-key")))
		})
	}
}

func TestARefusedBaselineNamesTheMistake(t *testing.T) {
	g := NewWithT(t)
	p := provider.MustLoad("stripe")
	withNewline := func(c provider.Case) error {
		c.Secret += "\n"
		return reference(p)(c)
	}
	report := run(t, fuzz.Options{Provider: p}, fuzz.Func(withNewline)).Report
	g.Expect(report.Verdict).To(Equal(reports.Errored))
	g.Expect(report.Reason).To(ContainSubstring("the key ends in a newline"))
}

func TestAVerifierThatStopsWorkingDoesNotPass(t *testing.T) {
	p, calls := provider.MustLoad("stripe"), 0
	verify := reference(p)
	wearsOut := func(c provider.Case) error {
		if calls++; calls > 10 {
			return errors.New("worn out")
		}
		return verify(c)
	}
	report := run(t, fuzz.Options{Provider: p, Replay: []string{"other-key"}}, fuzz.Func(wearsOut)).Report
	NewWithT(t).Expect(report).To(And(HaveField("Verdict", reports.Errored), HaveField("Reason", ContainSubstring("at the end"))))
}

func TestTooFewCasesAreIncomplete(t *testing.T) {
	p := provider.MustLoad("stripe")
	NewWithT(t).Expect(run(t, fuzz.Options{Provider: p, Cases: 3}, reference(p)).Report.Verdict).To(Equal(reports.Incomplete))
}

func TestFindingsAreSavedWithoutSecretsAndReplay(t *testing.T) {
	g := NewWithT(t)
	// GitLab sends the secret itself, so every damaged signature is most of it.
	const secret = "Zq7-hidden-Token-of-the-user"
	options := fuzz.Options{Provider: provider.MustLoad("gitlab"), Secret: secret, Cases: 200}
	leaky := fuzz.Func(func(c provider.Case) error {
		if c.Headers.Get("X-Gitlab-Token") == "undefined" {
			panic(fmt.Sprint("want ", c.Secret))
		}
		return nil
	})
	result, dir := run(t, options, leaky), t.TempDir()
	g.Expect(result.Save(dir)).To(Succeed())
	written, err := json.Marshal(result)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(written)).NotTo(Or(ContainSubstring("hidden"), ContainSubstring("of-the"), ContainSubstring("neddih")))

	options.Cases = 0
	options.Replay, err = fuzz.ReadRecipes(filepath.Join(dir, fuzz.FindingsFile))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(run(t, options, leaky).Findings).To(HaveLen(len(result.Findings)))
	g.Expect(run(t, options, reference(options.Provider)).Report.Verdict).To(Equal(reports.Passed))
}

// failures stands in for the testing.T of a user's test.
type failures struct {
	testing.TB
	messages []string
}

func (f *failures) Errorf(format string, args ...any) {
	f.messages = append(f.messages, fmt.Sprintf(format, args...))
}

func TestVerifierFailsTheUsersTest(t *testing.T) {
	t.Parallel()
	user := &failures{TB: t}
	fuzz.Verifier(user, "gitlab", acceptAnything)
	NewWithT(t).Expect(user.messages).To(ContainElement(ContainSubstring("fuzz/signature/wrong-signature: accepted")))
}

func FuzzReferenceVerifier(f *testing.F) {
	fuzz.Verifier(f, "stripe", reference(provider.MustLoad("stripe")))
}

func BenchmarkInProcess(b *testing.B) {
	p := provider.MustLoad("stripe")
	result := run(b, fuzz.Options{Provider: p, Seed: 1, Cases: b.N}, reference(p))
	b.ReportMetric(float64(result.Cases)/b.Elapsed().Seconds(), "cases/s")
}
