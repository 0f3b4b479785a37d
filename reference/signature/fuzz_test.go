package signature_test

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/hookgauge/hookgauge/harness/property"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

func exchanges(t testing.TB) []exchange {
	var all []exchange
	for _, p := range provider.All() {
		all = append(all, newExchange(NewWithT(t), p))
	}
	return all
}

// FuzzVerify gives every parser of a request arbitrary text. Nothing that was not signed may pass.
func FuzzVerify(f *testing.F) {
	all := exchanges(f)
	for i, e := range all {
		other := e.request.Clone()
		e.SetSignatures(other, signature.Entry{Version: e.Version, Value: "AAAA"})
		list, _ := e.SignatureText(other)
		timestamp, _ := e.TimestampText(other)
		f.Add(uint8(i), list, timestamp, other.Headers.Get("Signature-Input"), other.URL, other.Body)
	}
	f.Fuzz(func(t *testing.T, index uint8, list, timestamp, input, address string, body []byte) {
		e := all[int(index)%len(all)]
		r := &signature.Request{Method: "POST", URL: address, Headers: e.request.Clone().Headers, Body: body}
		r.Headers.Set("Signature-Input", input)
		e.SetTimestamp(r, timestamp)
		e.SetSignatureText(r, list)
		e.Signatures(r)
		NewWithT(t).Expect(e.verifier.Verify(r, now)).NotTo(Succeed())
	})
}

// FuzzKeys gives the key parsers arbitrary text. No error may quote it.
func FuzzKeys(f *testing.F) {
	all := exchanges(f)
	for i, e := range all {
		f.Add(uint8(i), e.keys.Signing)
		f.Add(uint8(i), e.keys.Verifying)
	}
	f.Fuzz(func(t *testing.T, index uint8, key string) {
		scheme := all[int(index)%len(all)].Scheme
		_, verifyErr := signature.NewVerifier(scheme, key)
		_, signErr := scheme.KeysFor(key)
		for _, err := range []error{verifyErr, signErr} {
			if err != nil && len(key) > 120 && strings.Contains(err.Error(), key) {
				t.Errorf("the error quotes the key: %v", err)
			}
		}
	})
}

func TestAnyBodyVerifiesAndNoOtherDoes(t *testing.T) {
	pairs := rapid.SliceOfNDistinct(rapid.SliceOf(rapid.Byte()), 2, 2, func(body []byte) string { return string(body) })
	for _, e := range exchanges(t) {
		if traits := e.Traits(); !traits.SignsBody || traits.InBody {
			continue
		}
		search := property.Search[[][]byte]{Generator: pairs, Seed: 1, Cases: 20}
		bodies, _, found := property.Smallest(t.Context(), search, func(bodies [][]byte) (struct{}, bool) {
			r := e.request.Clone()
			r.Body = bodies[0]
			genuine := e.signer.Sign(r, now) == nil && e.verifier.Verify(r, now) == nil && bytes.Equal(r.Body, bodies[0])
			r.Body = bodies[1]
			return struct{}{}, !genuine || e.verifier.Verify(r, now) == nil
		})
		NewWithT(t).Expect(found).To(BeFalse(), "%s: %q", e.Header, bodies)
	}
}
