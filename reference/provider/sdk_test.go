package provider_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// The SDKs that need these are for languages in which no test runs.
func TestASampleHasWhatOfficialSDKsRead(t *testing.T) {
	for name, patterns := range map[string][]string{
		"github":  {`"node_id":`, `"assignees":`, `"url":`},
		"gitlab":  {`X-Gitlab-Event-UUID \S{36}`},
		"hubspot": {`X-HubSpot-Signature [0-9a-f]{64}`},
		"meta":    {`X-Hub-Signature sha1=`},
		"twilio":  {`MessageSid=SM[0-9a-f]{32}&AccountSid=AC[0-9a-f]{32}&`},
		"workos":  {`"email_verified":`, `"last_name":`, `"profile_picture_url":`, `"external_id":`, `"last_sign_in_at":`, `"metadata":`},
	} {
		g := NewWithT(t)
		party := newParty(g, provider.MustLoad(name))
		request := party.template.New().Request("https://app.example/hooks", 1)
		g.Expect(party.signer.Sign(request, time.Now())).To(Succeed())
		for _, pattern := range patterns {
			g.Expect(fmt.Sprint(request.Headers, string(request.Body))).To(MatchRegexp(pattern), name)
		}
	}
}

func TestAStandardWebhooksChallengeIsSigned(t *testing.T) {
	g, p := NewWithT(t), provider.MustLoad("standard-webhooks")
	signer := newParty(g, p).signer
	challenge, err := p.Challenge(p.Handshakes[0], "https://app.example/hooks", signer)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(signer.Verifier().Verify(challenge.Request, time.Now())).To(Succeed())
}
