package mask_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/property"
)

func TestSecretsAreHiddenInEverySpelling(t *testing.T) {
	var m mask.Masker
	m.Add("whsec_a b&c<d>long-enough", "hunter2")
	m.Add("Basic " + base64.StdEncoding.EncodeToString([]byte("ann:opensesame")))
	m.AddURL("https://ann:pw1234@example.com/hooks/T0123456789abc?token=xyz9&page=2")
	for text, want := range map[string]string{
		"key whsec_a b&c<d>long-enough!":                         "key [masked]!",
		"cut whsec_a b&c<d>lo":                                   "cut [masked]",
		"q=whsec_a+b%26c%3Cd%3Elong-enough":                      "q=[masked]",
		"<p>whsec_a b&amp;c&lt;d&gt;long-enough</p>":             "<p>[masked]</p>",
		"hunter2, opensesame":                                    "[masked], [masked]",
		"ann:pw1234@host/hooks/T0123456789abc?token=xyz9&page=2": "ann:[masked]@host/hooks/[masked]?token=[masked]&page=2",
	} {
		NewWithT(t).Expect(m.Text(text)).To(Equal(want))
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	var m mask.Masker
	for _, text := range []string{
		"X-Twilio-Email-Event-Webhook-Signature-Timestamp: 1767225600",
		"X-GitHub-Hook-Installation-Target-Type: repository",
		"receiver/signature/missing-header-is-refused-here",
		"POST /hookgauge/endpoints/0f8fad5b-d9cb-469f-a165-70867728950e",
		`{"id":"evt_1NG8Du2eZvKYlo2CUI79vXWy","object":"event"}`,
		"/Users/Ann/Projects/ShopBackend/Webhooks/v2/hookgauge.yaml:2",
		"HOOKGAUGE_DOWNSTREAM_URL_FOR_BILLING=x",
	} {
		NewWithT(t).Expect(m.Text(text)).To(Equal(text))
	}
}

func TestSignaturesAreHiddenByShape(t *testing.T) {
	var m mask.Masker
	var leaked []string
	property.Check(1, 2000, func(t *rapid.T) {
		digest := sha256.Sum256(rapid.SliceOf(rapid.Byte()).Draw(t, "content"))
		std := base64.StdEncoding.EncodeToString(digest[:])
		for _, spelling := range []string{
			hex.EncodeToString(digest[:]), hex.EncodeToString(digest[:20]), std, std[:41], url.QueryEscape(std),
			strings.ReplaceAll(std, "/", `\/`), base64.StdEncoding.EncodeToString(digest[:20]),
			base64.RawURLEncoding.EncodeToString(digest[:]),
		} {
			if masked := m.Text("want v1," + spelling + "."); masked != "want v1,[masked]." {
				leaked = append(leaked, masked)
			}
		}
	})
	NewWithT(t).Expect(leaked).To(BeEmpty())
}
