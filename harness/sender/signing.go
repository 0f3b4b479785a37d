package sender

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Unsigned is the provider of a sender that declares that it signs nothing.
const Unsigned = "none"

// StandardWebhooks is the provider whose specification has rules for senders beyond the signature.
const StandardWebhooks = "standard-webhooks"

// Signing is how the sender signs.
type Signing struct {
	// Name is the provider's, or Unsigned.
	Name string
	// Provider is nil if the sender signs nothing, or nothing that was recognised.
	Provider *provider.Provider
	// Declared is set if the configuration names the provider, and Certain if it does or a signature verified.
	Declared, Certain bool
	// Keyless is set if the sender signs with a key that the harness does not have.
	Keyless bool
	// Unknown names a header that holds a signature of no known scheme, if the configuration names no provider.
	Unknown string
	// Blank names a signature header that holds no signature, if none of them does.
	Blank string

	// keys are the run's own: those of a started sender, and of one that cannot be given any.
	keys signature.Keys
}

func (r *Run) chooseSigning() (err error) {
	s := Signing{Name: Unsigned, Declared: r.Config.Provider != ""}
	if name := r.Config.Provider; name != Unsigned && (name != "" || r.Config.HeaderPrefix != "") {
		if s.Provider, err = provider.LoadForSender(cmp.Or(name, provider.Generic)); err != nil {
			return err
		}
		if s.Provider, err = s.Provider.WithHeaderPrefix(r.Config.HeaderPrefix); err != nil {
			return err
		}
		s.Name, s.Declared = s.Provider.Name, true
	}
	s.Certain = s.Declared
	r.Signing = s
	r.Signing.keys, err = r.newKeys()
	if err == nil && s.Provider != nil {
		_, err = signature.NewVerifier(s.Provider.Signature, r.Signing.keys.Verifying)
	}
	if err != nil {
		return fmt.Errorf("the key does not suit the provider %s: %w", s.Name, err)
	}
	return nil
}

// newKeys returns an endpoint's keys: the configured ones, or else new ones.
func (r *Run) newKeys() (signature.Keys, error) {
	secret, public := r.Config.Secret, r.Config.PublicKey
	switch {
	case secret == "" && public == "":
		return r.generateKeys()
	case public == "" && r.Signing.Provider != nil:
		return r.Signing.Provider.Signature.KeysFor(secret)
	default:
		return signature.Keys{Signing: cmp.Or(secret, token(24)), Verifying: cmp.Or(public, secret)}, nil
	}
}

func (r *Run) generateKeys() (signature.Keys, error) {
	format := r.Signing.Provider
	if format == nil {
		format = provider.MustLoad(StandardWebhooks) // its secrets suit the schemes that take any text, too
	}
	keys, err := format.Signature.GenerateKeys()
	r.Masker.Add(keys.Signing)
	return keys, err
}

// recogniseSigning finds the provider from the first delivery, if the configuration names none.
func (r *Run) recogniseSigning() {
	if r.Signing.Declared {
		return
	}
	first := r.Baseline[0]
	carried := slices.DeleteFunc(provider.Detectable(), func(p *provider.Provider) bool { return len(p.Signature.Signatures(first.Request(0))) == 0 })
	if r.Signing.Unknown, r.Signing.Blank = signatureHeader(first.Attempts[0].Header); len(carried) == 0 || r.Signing.Blank != "" {
		return
	}
	r.Signing.Unknown = ""
	verified := slices.IndexFunc(carried, func(p *provider.Provider) bool { return Signing{Provider: p}.Verify(first, 0, first.Key) == nil })
	found := carried[max(0, verified)]
	r.Signing.Name, r.Signing.Provider, r.Signing.Certain = found.Name, found, verified >= 0
	if r.Signing.Certain {
		r.Note("the sender signs as the provider %s does", found.Name)
	} else {
		r.Note("the sender's headers look like those of the provider %s; name yours with --provider", found.Name)
	}
}

var digest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w+/%-]{16,}`) })

// HoldsDigest reports whether a header's value is long enough for a signature, unlike a bare "sha256=".
func HoldsDigest(value string) bool { return digest().MatchString(value) }

// signatureHeader names a header that looks like a signature's: one that holds one, or else one that is blank.
func signatureHeader(header http.Header) (filled, blank string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		switch lower := strings.ToLower(name); {
		case !strings.Contains(lower, "signature") && !strings.Contains(lower, "hmac"):
		case HoldsDigest(header.Get(name)):
			return name, ""
		default:
			blank = name
		}
	}
	return "", blank
}

// sharesKey reports whether the sender should be signing with a key of the harness's, or is seen to.
func (r *Run) sharesKey() bool {
	c, first := r.Config, r.Baseline[0]
	if c.Secret != "" || c.PublicKey != "" || c.Start != nil || r.Traits.MakesSecrets {
		return true
	}
	for _, given := range []*config.Control{c.Controls.Subscribe, c.Controls.Emit} {
		// A command finds the secret in its environment, which is no use to a sender with one fixed endpoint.
		if given != nil && (given.Mentions(config.Secret) || given.Command != "" && !r.Traits.Fixed) {
			return true
		}
	}
	_, nearly := r.Signing.Provider.Signature.Diagnose(first.Request(0), first.Key)
	return nearly || r.Signing.Verify(first, 0, first.Key) == nil
}

// Verify checks the signature of a delivery's attempt i under the key, whatever the time that it claims.
func (s Signing) Verify(d Delivery, i int, key string) error {
	verifier, err := signature.NewVerifier(s.Provider.Signature, key)
	if err != nil {
		return err
	}
	request := d.Request(i)
	claimed, _ := s.Provider.Signature.SignedAt(request) // Verify reports a malformed time itself
	return verifier.Verify(request, claimed)
}

// RunKey verifies what a sender signs with the secret that it was started with.
func (s Signing) RunKey() string { return s.keys.Verifying }

// greeter answers the provider's handshakes as a receiver with the keys would.
func (s Signing) greeter(endpointURL string, keys signature.Keys) func(scripted.Call) scripted.Reply {
	return func(call scripted.Call) scripted.Reply {
		if s.Provider == nil {
			return scripted.OK()
		}
		verifier, err := signature.NewVerifier(s.Provider.Signature, keys.Verifying)
		if err != nil {
			return scripted.OK()
		}
		answer, err := s.Provider.Answer(requestTo(endpointURL, call), verifier, time.Now())
		if err != nil || answer == nil {
			return scripted.OK()
		}
		return scripted.Reply{Status: answer.Status, Header: answer.Headers.HTTP(), Body: []byte(answer.Body)}
	}
}
