package fuzz

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// addSecrets varies the secret that both sides have.
func (g *grammar) addSecrets() {
	g.begin(onKeys, "secret")
	format := g.scheme.Key
	secretWanting := func(name, says, text string, w want) {
		if keys, err := newKeyring(g.scheme, text); err == nil {
			g.always("secret-"+name, "a secret "+says, w, func(d *draft) { d.keys = keys })
		}
	}
	secret := func(name, says, text string) { secretWanting(name, says, text, accept(anySecret, true)) }
	if format.Encoding != signature.Base64 && format.Encoding != signature.Hex {
		secret("long", "longer than a hash block", format.Prefix+strings.Repeat("Long-secret-", 8))
		secret("like-base64", "that looks like base64", format.Prefix+"c2VjcmV0+/Zm9yLXRlc3Rpbmc0NQ==")
		secret("like-hex", "that looks like hex", format.Prefix+"00c0ffee00c0ffee00c0ffee")
		if format.Prefix == "" && !g.traits.SendsSecret {
			secretWanting("non-ascii", "that is not ASCII", "sécret-秘密-of-the-user", accept(anySecret, false))
		}
		return
	}
	encoded := func(key string) string { return format.Encoding.Encode([]byte(key)) }
	secret("short", "of 24 bytes", format.Prefix+encoded(strings.Repeat("key", 8)))
	secret("long", "of 64 bytes", format.Prefix+encoded(strings.Repeat("long key", 8)))
	secret("binary", "with zero bytes, spaces and bytes that are not UTF-8", format.Prefix+encoded(" \x00\x00"+strings.Repeat("\xfb\xff\xfe", 9)+"\x01\n"))
	if format.Prefix != "" && format.Encoding == signature.Base64 {
		secret("like-prefix", "that starts with the letters of its prefix", format.Prefix+"whsecces"+encoded(strings.Repeat("key", 8)))
		secretWanting("without-prefix", "without its prefix", encoded(strings.Repeat("key", 8)), accept(anySecret, false))
	}
}

// addSigners signs with something other than the right key and rules.
func (g *grammar) addSigners() {
	g.begin(onRequest, "signer")
	signer := func(name, says string, w want, other *signature.Signer) {
		g.always(name, says, w, func(d *draft) {
			d.sign = func(r *signature.Request) error { return other.SignText(r, d.timestamp) }
		})
	}
	signer("other-key", "a signature by another key", refuse(wrongSignature, true), g.stranger.signer)
	guess := func(name, says string, scheme *signature.Scheme, key string) {
		if raw, err := signature.NewRawSigner(scheme, []byte(key)); err == nil && key != g.own.Signing {
			signer(name, says, refuse(wrongKey, true), raw)
		}
	}
	guess("empty-key", "a signature by the empty key", g.scheme, "")
	guess("undefined-key", `a signature by the key "undefined"`, g.scheme, "undefined")
	if symmetric := g.provider.Signature; g.traits.Asymmetric {
		public, _ := g.scheme.Key.Encoding.Decode(strings.TrimPrefix(g.own.Verifying, g.scheme.Key.PublicPrefix)) // any bytes make a forgery
		guess("public-key-as-secret", "an HMAC keyed with the public key", symmetric, string(public))
	}
	// Where the label names the hash, a verifier may let the request choose it. Using that takes the secret.
	if weak := *g.scheme; weak.Algorithm == signature.HMACSHA256 && weak.Version == "sha256" {
		weak.Algorithm, weak.Version = signature.HMACSHA1, "sha1"
		if own, err := signature.NewSigner(&weak, g.own.Signing); err == nil {
			signer("weaker-hash", "a right SHA-1 signature in place of the SHA-256 one", refuse(wrongKey, false), own)
		}
	}
	for _, mistake := range g.own.mistakes {
		if slices.Contains([]string{"key-not-decoded", "key-prefix-stripped", "body-only"}, mistake.Name) && !g.traits.SendsSecret {
			g.addMistake(mistake)
		}
	}
	if g.scheme.Algorithm == signature.HMACSHA256 || g.scheme.Algorithm == signature.HMACSHA1 {
		g.addLuckySignatures()
	}
}

func (g *grammar) addMistake(mistake signature.Mistake) {
	// These need the secret, so only the one that leaves the rest of the request unsigned is a forgery.
	w := refuse(wrongKey, false)
	if mistake.Name == "body-only" {
		w = refuse(alteredRequest, true)
	}
	g.add(mistake.Name, "a signature in which "+mistake.Description, w, func(d *draft, _ step) bool {
		i := slices.IndexFunc(d.keys.mistakes, func(m signature.Mistake) bool { return m.Name == mistake.Name })
		if i >= 0 {
			d.sign = func(r *signature.Request) error { return d.keys.mistakes[i].SignText(r, d.timestamp) }
		}
		return i >= 0
	})
}

// addLuckySignatures looks for genuine signatures that a careless comparison gets wrong.
func (g *grammar) addLuckySignatures() {
	if len(g.traits.SignedPaths) > 0 {
		return
	}
	lucky := func(name, says string, looks func(string) bool) *mutation {
		t := g.always("signature-"+name, "a right signature that "+says, accept(genuineRequest, true), func(d *draft) { d.lucky = looks })
		t.looks = looks
		return t
	}
	if g.scheme.Encoding == signature.Base64 {
		lucky("with-plus", "holds a plus sign", func(value string) bool { return strings.Contains(value, "+") })
		lucky("with-slash", "holds a slash", func(value string) bool { return strings.Contains(value, "/") })
	}
	lucky("leading-zero", "starts with a zero byte", func(value string) bool {
		raw, err := g.scheme.Encoding.Decode(value)
		return err == nil && len(raw) > 0 && raw[0] == 0
	}).costly = true
}

// rewriteValue adds a mutation that changes the text of the signature.
func (g *grammar) rewriteValue(name, says string, w want, change func(string, step) string) *mutation {
	return g.rewrite(name, says, w, func(d *draft) *string { return &d.main.Value }, change)
}

// onBytes turns a change of the signature's bytes into one of its text.
func (g *grammar) onBytes(change func(raw []byte, n int) []byte) func(string, step) string {
	return func(value string, s step) string {
		if g.traits.SendsSecret && len(value) > 1 {
			return strings.ToValidUTF8(string(change([]byte(value), s.n)), "?")
		}
		head, encoding := "", g.scheme.Encoding
		if g.scheme.Algorithm == signature.JWSRS256 || g.traits.JWT {
			head, encoding = value[:strings.LastIndex(value, ".")+1], signature.Base64URL
		}
		raw, err := encoding.Decode(value[len(head):])
		if err != nil || len(raw) < 2 {
			return value
		}
		return head + encoding.Encode(change(raw, s.n))
	}
}

// addValues damages the signature, and then respells it.
func (g *grammar) addValues() {
	g.begin(onEntries, "value")
	wrong, partial, missing := refuse(wrongSignature, true), refuse(partialSignature, true), refuse(missingSignature, true)
	// Lenient parsers of DER ignore damage to its framing, and bytes after its end.
	framing, extended := 0, partial
	if g.scheme.Algorithm == signature.ECDSAP256DER {
		framing, extended = 48, either
	}
	damage := func(name, says string, w want, change func([]byte, int) []byte) *mutation {
		return g.rewriteValue(name, says, w, g.onBytes(change))
	}
	flip := func(raw []byte, at ...int) []byte {
		for _, i := range at {
			raw[i] ^= 1
		}
		return raw
	}
	damage("bit-flipped", "one bit of the signature flipped", wrong, func(raw []byte, n int) []byte {
		return flip(raw, framing+n%(len(raw)-framing))
	}).numbered = true
	damage("last-bit-flipped", "the signature's last bit flipped", wrong, func(raw []byte, _ int) []byte { return flip(raw, len(raw)-1) })
	damage("two-bits-flipped", "two errors in the signature that cancel out in an XOR", wrong, func(raw []byte, _ int) []byte {
		return flip(raw, len(raw)-1, len(raw)-2)
	})
	damage("bytes-reversed", "the signature's bytes in reverse", wrong, func(raw []byte, _ int) []byte { slices.Reverse(raw); return raw })
	damage("truncated", "only the start of the signature", partial, func(raw []byte, n int) []byte { return raw[:1+n%(len(raw)-1)] }).numbered = true
	damage("first-half", "the first half of the signature", partial, func(raw []byte, _ int) []byte { return raw[:len(raw)/2] })
	damage("second-half", "the second half of the signature", partial, func(raw []byte, _ int) []byte { return raw[len(raw)/2:] })
	damage("last-byte-dropped", "the signature's last byte dropped", partial, func(raw []byte, _ int) []byte { return raw[:len(raw)-1] })
	damage("extended", "a byte added to the signature", extended, func(raw []byte, _ int) []byte { return append(raw, '0') })
	damage("preceded", "three bytes put before the signature", partial, func(raw []byte, _ int) []byte { return append([]byte("000"), raw...) })
	damage("repeated", "the signature repeated many times", extended, func(raw []byte, _ int) []byte { return bytes.Repeat(raw, 2+2000/len(raw)) })
	g.rewriteValue("value-empty", "an empty signature", missing, becomes(""))
	g.rewriteValue("value-undefined", `the signature "undefined"`, wrong, becomes("undefined"))
	g.rewriteValue("value-garbage", "a signature that cannot be decoded", wrong, through(func(value string) string { return strings.Repeat("!", len(value)) }))
	g.rewriteValue("value-pattern", `the signature ".*"`, wrong, becomes(".*"))
	g.rewriteValue("value-odd-length", "a signature one character short", partial, through(func(value string) string {
		value = strings.TrimRight(value, "=")
		return value[:max(len(value), 1)-1]
	}))
	g.rewriteValue("value-non-ascii", "a non-ASCII character in the signature", wrong, through(func(value string) string { return "é" + value[min(1, len(value)):] }))
	g.addEncodedValues()
}

func (g *grammar) addEncodedValues() {
	wrong := refuse(wrongSignature, true)
	switch {
	case g.traits.SendsSecret:
		g.rewriteValue("value-case-changed", "the secret in upper case", wrong, through(strings.ToUpper))
		return
	case g.scheme.Algorithm == signature.JWSRS256, g.traits.JWT:
		g.addJWSForgeries()
		return
	}
	g.rewriteValue("value-zero", "a signature of zeros", wrong, g.onBytes(func(raw []byte, _ int) []byte { return make([]byte, len(raw)) }))
	isHex := g.scheme.Encoding == signature.Hex || g.scheme.Encoding == signature.HexUpper
	if isHex {
		g.rewriteValue("value-extra-digit", "half a byte added to the signature", either, wrapped("", "0"))
	} else {
		g.rewriteValue("value-case-changed", "the base64 signature in lower case", wrong, through(strings.ToLower))
		// Node's and Python's decoders stop at the padding.
		g.rewriteValue("value-after-padding", "text after the signature's padding", refuse(partialSignature, false), wrapped("", "AAAA"))
	}

	g.begin(onEntries, "value spelling")
	other := signature.Hex
	if isHex {
		other = signature.Base64
		g.rewriteValue("upper-case-hex", "the signature in upper case", either, through(strings.ToUpper))
		g.rewriteValue("hex-with-0x", "0x before the signature", either, wrapped("0x", ""))
	} else {
		g.rewriteValue("unpadded", "the signature's padding removed", either, through(func(value string) string { return strings.TrimRight(value, "=") }))
		g.rewriteValue("url-safe", "the signature in URL-safe base64", either, through(strings.NewReplacer("+", "-", "/", "_").Replace))
	}
	g.rewriteValue("other-encoding", "the signature in "+string(other), either, through(func(value string) string {
		if raw, err := g.scheme.Encoding.Decode(value); err == nil {
			return other.Encode(raw)
		}
		return value
	}))
	g.rewriteValue("value-quoted", "quotes around the signature", either, wrapped(`"`, `"`))
	g.rewriteValue("value-with-junk", "punctuation after the signature", either, wrapped("", "!!"))
	g.rewriteValue("value-with-equals", `"=" after the signature`, either, wrapped("", "="))
}

func (g *grammar) addJWSForgeries() {
	forge := func(algorithm string, sign func(input []byte) []byte) {
		g.always("alg-"+strings.ToLower(algorithm), "a JWS whose algorithm is "+algorithm, refuse(wrongKey, true), func(d *draft) {
			if _, rest, _ := strings.Cut(d.main.Value, "."); g.traits.JWT {
				claims, _, _ := strings.Cut(rest, ".")
				input := signature.Base64URL.Encode(fmt.Appendf(nil, `{"alg":%q,"kid":%q,"typ":"JWT"}`, algorithm, g.scheme.KeyID)) + "." + claims
				d.main.Value = input + "." + signature.Base64URL.Encode(sign([]byte(input)))
				return
			}
			header := signature.Base64URL.Encode([]byte(`{"alg":"` + algorithm + `","b64":false,"crit":["b64"]}`))
			d.main.Value = header + ".." + signature.Base64URL.Encode(sign(append([]byte(header+"."), d.request.Body...)))
		})
	}
	forge("none", func([]byte) []byte { return nil })
	forge("HS256", func(input []byte) []byte {
		mac := hmac.New(sha256.New, []byte(g.own.Verifying))
		mac.Write(input)
		return mac.Sum(nil)
	})
}
