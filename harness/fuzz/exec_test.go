package fuzz_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/fuzz"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

func runCommand(t testing.TB, options fuzz.Options, script string) *fuzz.Result {
	t.Helper()
	result, err := fuzz.RunCommand(t.Context(), options, script)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result
}

// The verifiers under testdata are right, except that each throws on one kind of malformed input.
func TestManualsAdaptersWork(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testkit.Root(), "docs/fuzzing.md"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct{ language, program, extension, crash string }{
		{"js", "node", ".js", "RangeError"},
		{"python", "python3", ".py", "TypeError"},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			adapter := regexp.MustCompile("(?s)```" + c.language + "\n(.*?)```").FindSubmatch(manual)[1]
			path := testkit.File(t, "verify"+c.extension, string(adapter))
			g.Expect(os.CopyFS(filepath.Dir(path), os.DirFS("testdata"))).To(Succeed())

			options := fuzz.Options{Provider: provider.MustLoad("github"), Seed: 1, Cases: 300}
			result := runCommand(t, options, shellescape.QuoteCommand([]string{testkit.Program(t, c.program), path}))

			g.Expect(result.Report.Verdict).To(Equal(reports.Passed), result.Report.Reason)
			g.Expect(result.Findings).To(HaveLen(1))
			g.Expect(result.Report.Results).To(ContainElement(And(
				HaveField("ID", "fuzz/signature/no-crash"), HaveField("Message", ContainSubstring(c.crash)))))
		})
	}
}

func TestACommandThatDiesIsStartedAgain(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	options := fuzz.Options{Provider: provider.MustLoad("github"), Replay: []string{"text-cjk,value-undefined", "other-key"}}
	result := runCommand(t, options, `while read -r c; do case "$c" in *=undefined*) echo boom >&2; exit 3;; esac; echo accept; done`)

	g.Expect(result.Findings).To(Equal(map[string][]string{
		"fuzz/signature/no-crash":        {"value-undefined"},
		"fuzz/signature/wrong-signature": {"other-key"},
	}))
	g.Expect(result.Report.Results).To(ContainElement(HaveField("Message", ContainSubstring("exit status 3: boom"))))
}

func TestACommandThatIsNoVerifierIsAnError(t *testing.T) {
	t.Parallel()
	const secret = "the-users-own-secret"
	for script, cause := range map[string]string{
		"no-such-verifier":                      "not found",
		"true":                                  "ended with exit status 0",
		"cat":                                   "must answer each case with one line",
		"while read -r c; do echo reject; done": "check the provider and the secret",
		"head -c 2000000 /dev/zero; sleep 60":   "more than 1 MiB",
	} {
		g := NewWithT(t)
		report := runCommand(t, fuzz.Options{Provider: provider.MustLoad("stripe"), Secret: secret}, script).Report
		g.Expect(report.Verdict).To(Equal(reports.Errored), script)
		g.Expect(report.Reason).To(And(ContainSubstring(cause), Not(ContainSubstring(secret))))
	}
}

func BenchmarkExec(b *testing.B) {
	script := shellescape.Quote(testkit.Binary(b)) + " reference verifier"
	b.ResetTimer()
	result := runCommand(b, fuzz.Options{Provider: provider.MustLoad("stripe"), Seed: 1, Cases: b.N}, script)
	b.ReportMetric(float64(result.Cases)/b.Elapsed().Seconds(), "cases/s")
}
