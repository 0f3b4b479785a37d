package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

func TestFuzzPassesTheReferenceVerifierOfAUsersScheme(t *testing.T) {
	t.Parallel()
	file := testkit.File(t, "acme.yaml", "extends: generic\nsignature: {encoding: base64}")
	script := shellescape.QuoteCommand([]string{testkit.Binary(t), "reference", "verifier", "--provider", file})
	judged := testkit.Command{Args: []string{"fuzz", "--provider", file, "--exec", script, "--replay", "hour-old,wrong-before"}}.Judge(t)
	g := NewWithT(t)
	g.Expect(judged.Exit).To(BeZero(), judged.Output())
	g.Expect(judged.With(reports.Pass)).To(ContainElement("fuzz/signature/stale-timestamp"))
}

func TestFuzzFindsAndReplaysAFaultAtAURL(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	const secret = "whsec_of_the_fuzzed_receiver"
	verifier, err := signature.NewVerifier(provider.MustLoad("stripe").Signature, secret)
	g.Expect(err).NotTo(HaveOccurred())
	noWindow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := &signature.Request{Headers: signature.HeadersFrom(r.Header), Body: body}
		if verifier.WithTolerance(2*time.Hour).Verify(request, time.Now()) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer noWindow.Close()

	args := []string{"fuzz", noWindow.URL, "--secret", secret, "--duration", "2m", "--fail-fast"}
	judged := testkit.Command{Args: args}.Judge(t)
	g.Expect(judged.Exit).To(Equal(1), judged.Output())
	g.Expect(judged.Provider).To(Equal("stripe"))
	g.Expect(judged.Result("fuzz/signature/stale-timestamp").Repeat).To(HaveSuffix("--replay hour-old"))
	g.Expect(judged.Output()).NotTo(ContainSubstring(secret))

	g.Expect(testkit.Run(t, append(args, "--replay", filepath.Join(judged.Out, "findings.txt"))...).Exit).To(Equal(1))
	g.Expect(testkit.Run(t, append(args, "--replay", "day-old")...).Exit).To(BeZero())
}

func TestFuzzRefusesBadUsage(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"fuzz":                                  "nothing to fuzz",
		"fuzz http://127.0.0.1:1 --exec true":   "not both",
		"fuzz --exec true --duration 0s":        "must be positive",
		"fuzz --exec true --provider nobody":    "unknown provider",
		"fuzz --exec true --replay missing.txt": "no such file",
	} {
		ran := testkit.Run(t, strings.Fields(args)...)
		NewWithT(t).Expect(ran).To(And(HaveField("Exit", 2), HaveField("Output()", ContainSubstring(cause))))
	}
}

func TestKeysSignAndVerifyFitTogether(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	keys := testkit.Run(t, "keys", "--provider", "discord")
	advice := strings.Fields(keys.Stderr)
	private, public := strings.TrimSpace(keys.Stdout), advice[len(advice)-1]
	signed := testkit.Command{Args: []string{"sign", "-", "--provider", "discord", "--secret", private}, Stdin: `{"type":1}`}.Run(t)
	verify := func(request string) testkit.Ran {
		return testkit.Command{Args: []string{"verify", "--secret", public}, Stdin: request}.Run(t)
	}
	g.Expect(verify(signed.Stdout)).To(Equal(testkit.Ran{Stdout: "valid: discord\n"}))
	g.Expect(verify(strings.Replace(signed.Stdout, `:1}`, `:2}`, 1))).To(And(HaveField("Exit", 1), HaveField("Stdout", HavePrefix("invalid"))))
	g.Expect(verify("not a request").Exit).To(Equal(2))
}
