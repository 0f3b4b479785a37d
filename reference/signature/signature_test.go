package signature_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// exchange is a signed sample event of one provider, with both sides of its key.
type exchange struct {
	*signature.Scheme
	keys     signature.Keys
	signer   *signature.Signer
	verifier *signature.Verifier
	request  *signature.Request
}

var now = time.Unix(1_800_000_000, 0)

func newExchange(g *WithT, p *provider.Provider) exchange {
	keys, err := p.Signature.GenerateKeys()
	g.Expect(err).NotTo(HaveOccurred())
	signer, err := signature.NewSigner(p.Signature, keys.Signing)
	g.Expect(err).NotTo(HaveOccurred())
	verifier, err := signature.NewVerifier(p.Signature, keys.Verifying)
	g.Expect(err).NotTo(HaveOccurred())
	template, err := p.Template(nil)
	g.Expect(err).NotTo(HaveOccurred())
	event := template.New()
	event.SetText("Zoë")
	request := event.Request("https://app.example.com:8443/hooks?a=1", 1)
	g.Expect(signer.Sign(request, now)).To(Succeed())
	return exchange{p.Signature, keys, signer, verifier, request}
}

// after verifies the request with a change made to it.
func (e exchange) after(change func(*signature.Request)) error {
	r := e.request.Clone()
	change(r)
	return e.verifier.Verify(r, now)
}

func TestEveryScheme(t *testing.T) {
	for _, p := range provider.All() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			e := newExchange(g, p)
			checkSignatureErrors(g, e)
			if e.Traits().SignsTimestamp {
				checkTimeErrors(g, e)
			}
			checkMistakes(g, e)
		})
	}
}

func checkSignatureErrors(g *WithT, e exchange) {
	right := e.Signatures(e.request)[0]
	wrong := signature.Entry{Version: right.Version, Value: "AAAA"}
	g.Expect(e.after(e.RemoveSignature)).To(MatchError(signature.ErrMissing))
	g.Expect(e.after(func(r *signature.Request) { e.SetSignatures(r, wrong) })).To(MatchError(signature.ErrMismatch))
	g.Expect(e.after(func(r *signature.Request) { e.SetSignatures(r, right) })).To(Succeed())
	if e.Several {
		g.Expect(e.after(func(r *signature.Request) { e.SetSignatures(r, wrong, right, wrong) })).To(Succeed())
		flood := slices.Repeat([]signature.Entry{right}, signature.MaxSignatures+1)
		g.Expect(e.after(func(r *signature.Request) { e.SetSignatures(r, flood...) })).To(MatchError(signature.ErrMalformed))
	}
	for _, blank := range [][]string{nil, {""}, {" \n"}, {e.keys.Verifying, ""}} {
		g.Expect(signature.NewVerifier(e.Scheme, blank...)).Error().To(MatchError(signature.ErrEmptySecret))
	}
}

func checkTimeErrors(g *WithT, e exchange) {
	g.Expect(e.SignedAt(e.request)).To(BeTemporally("==", now))
	g.Expect(e.verifier.Verify(e.request, now.Add(e.Tolerance))).To(Succeed())
	g.Expect(e.verifier.Verify(e.request, now.Add(e.Tolerance+time.Second))).To(MatchError(signature.ErrStale))
	g.Expect(e.verifier.Verify(e.request, now.Add(-e.Tolerance-time.Second))).To(MatchError(signature.ErrFuture))
	g.Expect(e.verifier.WithTolerance(2*time.Hour).Verify(e.request, now.Add(time.Hour))).To(Succeed())
	g.Expect(e.after(e.RemoveTimestamp)).To(MatchError(signature.ErrMissing))
	g.Expect(e.after(func(r *signature.Request) { e.SetTimestamp(r, e.FormatTime(now.Add(time.Second))) })).To(MatchError(signature.ErrMismatch))
	g.Expect(e.after(func(r *signature.Request) { g.Expect(e.signer.SignText(r, "abc")).To(Succeed()) })).
		To(Or(MatchError(signature.ErrMalformed), MatchError(signature.ErrMissing)))
}

// checkMistakes signs with each mistake, and expects Diagnose to name one that explains the result.
func checkMistakes(g *WithT, e exchange) {
	_, diagnosed := e.Diagnose(e.request, e.keys.Verifying)
	g.Expect(diagnosed).To(BeFalse())
	for _, mistake := range e.Mistakes(e.keys.Signing) {
		r := e.request.Clone()
		if !mistake.Sign(r, now) || e.verifier.Verify(r, now) == nil {
			continue
		}
		named, diagnosed := e.Diagnose(r, e.keys.Verifying)
		g.Expect(diagnosed).To(BeTrue(), mistake.Name)
		g.Expect(named.Name).To(Or(Equal(mistake.Name), HavePrefix("body-"), HavePrefix("hex-")))
	}
}

func TestRotationSignsWithEveryKey(t *testing.T) {
	for _, name := range []string{"stripe", "svix", "rfc9421"} {
		g := NewWithT(t)
		p := provider.MustLoad(name)
		old, fresh := newExchange(g, p), newExchange(g, p)
		both, err := signature.NewSigner(p.Signature, fresh.keys.Signing, old.keys.Signing)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(both.Sign(old.request, now)).To(Succeed())
		g.Expect(old.verifier.Verify(old.request, now)).To(Succeed())
		g.Expect(fresh.verifier.Verify(old.request, now)).To(Succeed())
	}
}

func TestCraftingCoversTheLegacyHeader(t *testing.T) {
	g := NewWithT(t)
	e := newExchange(g, provider.MustLoad("github"))
	g.Expect(e.request.Headers.Get("X-Hub-Signature")).To(HavePrefix("sha1="))
	g.Expect(e.after(func(r *signature.Request) { r.Headers.Del(e.Header) })).To(MatchError(signature.ErrMissing))
	e.SetSignatures(e.request, signature.Entry{})
	g.Expect(e.request.Headers.Values("X-Hub-Signature")).To(BeEmpty())
}

// encoding/json takes the last of two keys, in any case, so each of these would reach an
// application as the unsigned value.
func TestAValueAddedBesideASignedOneIsRefused(t *testing.T) {
	g := NewWithT(t)
	e := newExchange(g, provider.MustLoad("adyen"))
	for old, forged := range map[string]string{
		`"value":1130`:     `"value":1130,"value":1`,
		`"success":"true"`: `"success":"true","SUCCESS":"false"`,
		`"currency":"EUR"`: `"currency":"EUR","\u0063urrency":"USD"`,
		`"paymentMethod"`:  `"OriginalReference":"1","paymentMethod"`,
		`}}]}`:             `}}],"notificationItems":[{}]}`,
	} {
		g.Expect(e.after(func(r *signature.Request) { r.Body = bytes.Replace(r.Body, []byte(old), []byte(forged), 1) })).
			To(MatchError(signature.ErrMalformed), forged)
	}
}

func TestDeepNestingIsRefusedWithoutACrash(t *testing.T) {
	for _, name := range []string{"adyen", "mailgun", "linear"} {
		g := NewWithT(t)
		e := newExchange(g, provider.MustLoad(name))
		g.Expect(e.after(func(r *signature.Request) { r.Body = bytes.Repeat([]byte("["), 1<<18) })).NotTo(Succeed())
	}
}

func TestADamagedPublicKeyNeverBecomesASecret(t *testing.T) {
	g := NewWithT(t)
	for name, key := range map[string]string{
		"saleor":            `{"keys":[{"kty":"RSA","n":"tv`,
		"standard-webhooks": "whpk_c2hvcnQ=",
		"rfc9421":           "-----BEGIN PUBLIC KEY-----\nMCow",
	} {
		g.Expect(signature.NewVerifier(provider.MustLoad(name).Signature, key)).Error().To(MatchError(ContainSubstring("needs a public key")))
	}
}

func TestAKeySelectsItsForm(t *testing.T) {
	g := NewWithT(t)
	p384, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	g.Expect(err).NotTo(HaveOccurred())
	der, err := x509.MarshalECPrivateKey(p384)
	g.Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		provider, key string
		want          signature.Algorithm
	}{
		{"saleor", "a plain secret", signature.HMACSHA256},
		{"standard-webhooks", "whsk_" + signature.Base64.Encode(make([]byte, 32)), signature.Ed25519},
		{"rfc9421", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), signature.ECDSAP384},
	} {
		scheme, r := provider.MustLoad(c.provider).Signature, newExchange(g, provider.MustLoad("standard-webhooks")).request
		signer, err := signature.NewSigner(scheme, c.key)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(signer.Scheme().Algorithm).To(Equal(c.want))
		keys, err := scheme.KeysFor(c.key)
		g.Expect(err).NotTo(HaveOccurred())
		verifier, err := signature.NewVerifier(scheme, keys.Verifying)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(signer.Sign(r, now)).To(Succeed())
		g.Expect(verifier.Verify(r, now)).To(Succeed())
	}
}

func TestRequiredComponentsMustBeCovered(t *testing.T) {
	g := NewWithT(t)
	p := provider.MustLoad("rfc9421")
	p.Signature.Components, p.Signature.Require = []string{"@method"}, []string{"content-digest"}
	e := newExchange(g, p)
	g.Expect(e.verifier.Verify(e.request, now)).To(MatchError(ContainSubstring("does not cover content-digest")))
}

func TestHeadersKeepOrderAndCase(t *testing.T) {
	g := NewWithT(t)
	h := signature.Headers{{Name: "x-a", Value: "1"}, {Name: "B", Value: "2"}, {Name: "X-A", Value: "3"}, {Name: "C"}}
	g.Expect(h.Values("X-a")).To(Equal([]string{"1", "3"}))
	h.Set("X-A", "5")
	h.Del("c")
	g.Expect(h).To(Equal(signature.Headers{{Name: "x-a", Value: "5"}, {Name: "B", Value: "2"}}))
}

func TestAnExpiredSignatureIsRefusedInASchemeWithNoTimestamp(t *testing.T) {
	g, scheme, key := NewWithT(t), *provider.MustLoad("rfc9421").Signature, []byte("a key of thirty-two bytes, or so")
	scheme.Timestamp.Unit, scheme.Tolerance, scheme.Alternatives = "", 0, nil
	verifier, err := signature.NewVerifier(&scheme, signature.Base64.Encode(key))
	g.Expect(err).NotTo(HaveOccurred())
	const input = `("@method");expires=1000`
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("\"@method\": POST\n\"@signature-params\": " + input))
	request := &signature.Request{Method: "POST", URL: "http://127.0.0.1/", Headers: signature.Headers{
		{Name: "Signature-Input", Value: "sig1=" + input}, {Name: "Signature", Value: "sig1=:" + signature.Base64.Encode(mac.Sum(nil)) + ":"},
	}}
	g.Expect(verifier.Verify(request, time.Unix(999, 0))).To(Succeed())
	g.Expect(verifier.Verify(request, time.Unix(1001, 0))).To(MatchError(signature.ErrStale))
}
