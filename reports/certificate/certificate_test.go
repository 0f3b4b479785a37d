package certificate_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/reports/certificate"
)

var acme = certificate.Product{Name: "Acme", Version: "2.1.0"}

var nextYear = time.Now().AddDate(1, 0, 0)

// keys returns the paths of a new pair.
func keys(t *testing.T) (private, public string) {
	t.Helper()
	g := NewWithT(t)
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	g.Expect(err).NotTo(HaveOccurred())
	save := func(kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			g.Expect(err).NotTo(HaveOccurred())
			return testkit.File(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
		}
	}
	return save("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(privateKey)), save("PUBLIC KEY")(x509.MarshalPKIXPublicKey(publicKey))
}

// report returns the path of a passing report, after the edit.
func report(t *testing.T, edit func(*reports.Report)) string {
	t.Helper()
	r := &reports.Report{
		Role: reports.Receiver, Provider: "stripe", Tier: reports.Effects, Verdict: reports.Passed, ImageDigest: "sha256:abc123",
		Results: []reports.Result{
			{ID: "receiver/baseline/accepted", Level: reports.Must, Outcome: reports.Pass},
			{ID: "receiver/transport/get", Level: reports.Should, Outcome: reports.Warn, Message: "answered 200", Logs: "private log"},
		},
	}
	if edit != nil {
		edit(r)
	}
	var stored strings.Builder
	NewWithT(t).Expect(reports.WriteJSON(&stored, r)).To(Succeed())
	return testkit.File(t, "report.json", stored.String())
}

func issue(t *testing.T, private string) (*certificate.Statement, []byte) {
	t.Helper()
	statement, err := certificate.NewStatement(report(t, nil), acme, nextYear)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	signed, err := statement.Sign(t.Context(), private)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return statement, signed
}

func TestACertificateHoldsWithItsOwnKeyOnly(t *testing.T) {
	g := NewWithT(t)
	private, public := keys(t)
	_, other := keys(t)
	statement, signed := issue(t, private)
	g.Expect(statement.Subject[0]).To(Equal(certificate.Subject{Name: "Acme", Digest: map[string]string{"sha256": "abc123"}}))
	g.Expect(json.Marshal(statement)).To(And(ContainSubstring("self-attested"), ContainSubstring("answered 200"), Not(ContainSubstring("private log"))))

	var resaved bytes.Buffer
	g.Expect(json.Indent(&resaved, signed, "\r", "  ")).To(Succeed())
	for _, content := range []string{string(signed), "\ufeff" + resaved.String() + "\r\n"} {
		file := testkit.File(t, "certificate.json", content)
		g.Expect(certificate.Verify(t.Context(), file, public)).To(Equal(statement))
		g.Expect(certificate.Verify(t.Context(), file, other)).Error().To(MatchError(certificate.ErrRefused))
	}
}

func TestEveryChangedByteIsRefused(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	private, public := keys(t)
	_, signed := issue(t, private)
	file := filepath.Join(t.TempDir(), "certificate.json")
	for i := range signed {
		// The lowest bit reaches base64's spare bits, and 0x20 changes a letter's case.
		for _, bit := range []byte{0x01, 0x20} {
			changed := bytes.Clone(signed)
			changed[i] ^= bit
			g.Expect(os.WriteFile(file, changed, 0o600)).To(Succeed())
			g.Expect(certificate.Verify(t.Context(), file, public)).Error().To(MatchError(certificate.ErrRefused), "byte %d", i)
		}
	}
}

func TestReportsThatAreRefused(t *testing.T) {
	for cause, edit := range map[string]func(*reports.Report){
		"verdict is fail":       func(r *reports.Report) { r.Verdict = reports.Failed },
		"verdict is incomplete": func(r *reports.Report) { r.Verdict = reports.Incomplete },
		"add up to fail":        func(r *reports.Report) { r.Results[0].Outcome = reports.Fail },
		"add up to incomplete":  func(r *reports.Report) { r.Results[0].Outcome = reports.Inconclusive },
		"add up to error":       func(r *reports.Report) { r.Results = nil },
		"which no run writes":   func(r *reports.Report) { r.Results[1].Level = reports.Must },
		"no check in it passed": func(r *reports.Report) { r.Results = r.Results[1:] },
		"partial":               func(r *reports.Report) { r.Partial = true },
		"known failures":        func(r *reports.Report) { r.Results[1].Known = "later" },
		"bundled reference":     func(r *reports.Report) { r.Bundled = true },
		"a fuzz report":         func(r *reports.Report) { r.Role = reports.Fuzz },
		"drove no scenario":     func(r *reports.Report) { r.Tier = reports.NoTier },
		"not a tier":            func(r *reports.Report) { r.Tier = "gold" },
	} {
		NewWithT(t).Expect(certificate.NewStatement(report(t, edit), acme, nextYear)).Error().
			To(And(MatchError(certificate.ErrRefused), MatchError(ContainSubstring(cause))))
	}
}

func TestTheBadgeNamesTheTier(t *testing.T) {
	g := NewWithT(t)
	var svg struct {
		Title string `xml:"title"`
	}
	g.Expect(xml.Unmarshal(certificate.Claim{Role: "<sender>", Tier: reports.Recovery}.Badge(), &svg)).To(Succeed())
	g.Expect(svg.Title).To(Equal("hookgauge <sender>: recovery tier, self-attested"))
}

func TestTheCommandsAgreeWithOpenSSL(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	dir := t.TempDir()
	openssl := func(args string) {
		cmd := exec.CommandContext(t.Context(), testkit.Program(t, "openssl"), strings.Fields(args)...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
	}
	hookgauge := func(exit int, says, args string) {
		ran := testkit.Command{Dir: dir, Args: strings.Fields(args)}.Run(t)
		g.Expect(ran.Output()).To(ContainSubstring(says))
		g.Expect(ran.Exit).To(Equal(exit), ran.Output())
	}
	openssl("genpkey -algorithm ed25519 -out private.pem")
	openssl("pkey -in private.pem -pubout -out public.pem")
	openssl("genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out ec.pem")
	g.Expect(os.Rename(report(t, nil), filepath.Join(dir, "report.json"))).To(Succeed())
	g.Expect(os.Rename(report(t, func(r *reports.Report) { r.Partial = true }), filepath.Join(dir, "partial.json"))).To(Succeed())

	const certify = "certify --name Acme --version 2.1.0 "
	hookgauge(1, "partial", certify+"partial.json --key private.pem")
	hookgauge(2, "not a PEM Ed25519 private key", certify+"report.json --key public.pem")
	hookgauge(2, "not a PEM Ed25519 private key", certify+"report.json --key ec.pem")
	hookgauge(2, "would overwrite", certify+"report.json --key private.pem --out ./private.pem")
	g.Expect(filepath.Join(dir, "certificate.json")).NotTo(BeAnExistingFile())
	hookgauge(0, "wrote", certify+"report.json --key private.pem --badge badge.svg")
	g.Expect(os.ReadFile(filepath.Join(dir, "badge.svg"))).To(ContainSubstring("effects tier"))
	hookgauge(0, "Acme 2.1.0", "certificate verify certificate.json --key public.pem")
	hookgauge(1, "not a signed DSSE envelope", "certificate verify report.json --key public.pem")

	var envelope struct {
		PayloadType, Payload string
		Signatures           []struct{ Sig []byte }
	}
	signed, err := os.ReadFile(filepath.Join(dir, "certificate.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(signed, &envelope)).To(Succeed())
	payload, err := base64.StdEncoding.DecodeString(envelope.Payload)
	g.Expect(err).NotTo(HaveOccurred())
	message := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(envelope.PayloadType), envelope.PayloadType, len(payload), payload)
	g.Expect(os.WriteFile(filepath.Join(dir, "message"), message, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "signature"), envelope.Signatures[0].Sig, 0o600)).To(Succeed())
	openssl("pkeyutl -verify -pubin -inkey public.pem -rawin -in message -sigfile signature")
}

// The fixture was written by the first release and must never be regenerated.
func TestAFormat1CertificateStillHolds(t *testing.T) {
	g := NewWithT(t)
	statement, err := certificate.Verify(t.Context(), "testdata/format1/certificate.json", "testdata/format1/public.pem")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(statement.Predicate.String()).To(MatchRegexp(`(?s)Example receiver 1.0.0.*stripe.*wire.*60 pass, 1 warn, 56 skip`))
}
