package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// Why a request is refused. Every error of [Verifier.Verify] wraps one of these, and none holds
// a secret or the expected signature. Only an authentic request is stale or from the future.
var (
	ErrMissing   = errors.New("signature missing")
	ErrMalformed = errors.New("signature malformed")
	ErrMismatch  = errors.New("signature does not match")
	ErrStale     = errors.New("signed too long ago")
	ErrFuture    = errors.New("signed in the future")
)

// MaxSignatures is the most signatures that one request may list. Each can cost a public-key
// operation, before the sender is known.
const MaxSignatures = 32

var errTooMany = fmt.Errorf("%w: more than %d signatures", ErrMalformed, MaxSignatures)

// Verifier checks requests against a scheme. It is safe for concurrent use.
type Verifier struct {
	forms     []*form
	tolerance time.Duration
}

// NewVerifier returns a verifier that accepts a signature by any of keys: secrets or public keys,
// as the provider shows them. It refuses an empty one with [ErrEmptySecret].
func NewVerifier(s *Scheme, keys ...string) (*Verifier, error) {
	forms, err := s.bind(keys, (*Scheme).verifyingKeys)
	if err != nil {
		return nil, err
	}
	return &Verifier{forms, s.Tolerance}, nil
}

// WithTolerance returns a verifier with another replay window. Zero keeps the present one.
func (v *Verifier) WithTolerance(tolerance time.Duration) *Verifier {
	if tolerance <= 0 {
		return v
	}
	return &Verifier{v.forms, tolerance}
}

// Verify returns nil if r is authentic and was signed within the tolerance of now.
func (v *Verifier) Verify(r *Request, now time.Time) error {
	signed, err := v.authenticate(r)
	switch {
	case err != nil:
		return err
	case !signed.expires.IsZero() && now.After(signed.expires):
		return fmt.Errorf("%w: it expired %v ago", ErrStale, now.Sub(signed.expires).Round(time.Second))
	case !signed.timed:
	case now.Sub(signed.at) > v.tolerance:
		return fmt.Errorf("%w: %v old, and the tolerance is %v", ErrStale, now.Sub(signed.at).Round(time.Second), v.tolerance)
	case signed.at.Sub(now) > v.tolerance:
		return fmt.Errorf("%w: %v ahead, and the tolerance is %v", ErrFuture, signed.at.Sub(now).Round(time.Second), v.tolerance)
	}
	return nil
}

// validity is what an authentic signature says about time.
type validity struct {
	timed       bool
	at, expires time.Time
}

func (v *Verifier) authenticate(r *Request) (validity, error) {
	memory, _ := scratches.Get().(*scratch)
	defer scratches.Put(memory)
	var failure error
	for _, f := range v.forms {
		signed, err := f.authenticate(r, memory)
		if err == nil {
			return signed, nil
		}
		if failure == nil || progress(err) > progress(failure) {
			failure = err
		}
	}
	return validity{}, failure
}

// progress ranks errors by how far verification got, to report the form that the sender meant.
func progress(err error) int {
	return slices.IndexFunc([]error{ErrMissing, ErrMalformed, ErrMismatch}, func(kind error) bool { return errors.Is(err, kind) })
}

func (f *form) authenticate(r *Request, memory *scratch) (validity, error) {
	switch {
	case f.isMessage():
		return f.authenticateMessage(r, memory)
	case f.Algorithm.isJWT():
		return f.authenticateJWT(r)
	case f.Path != "" && !json.Valid(r.Body):
		return validity{}, fmt.Errorf("%w: the body, which should carry it, is not JSON", ErrMalformed)
	case f.Each != "":
		return validity{}, f.authenticateItems(r, memory)
	}
	signed, err := f.authenticateList(r, memory)
	if err != nil && f.URL.PortOptional && withoutPort(r.URL) != r.URL {
		return f.authenticateList(&Request{r.Method, withoutPort(r.URL), r.Headers, r.Body}, memory)
	}
	return signed, err
}

func (f *form) authenticateItems(r *Request, memory *scratch) error {
	if err := checkUnambiguous(r.Body, f.Each); err != nil {
		return err
	}
	err := fmt.Errorf("%w: no items in %s", ErrMissing, f.Each)
	if items := gjson.GetBytes(r.Body, f.Each); items.IsArray() {
		single := f.forItem()
		items.ForEach(func(_, item gjson.Result) bool {
			_, err = single.authenticateList(&Request{r.Method, r.URL, r.Headers, []byte(item.Raw)}, memory)
			return err == nil
		})
	}
	return err
}

// forItem returns the form that signs one item of a batch as if it were the body.
func (f *form) forItem() *form {
	scheme := *f.Scheme
	scheme.Each = ""
	return &form{&scheme, f.parts, f.keys}
}

func (f *form) authenticateList(r *Request, memory *scratch) (validity, error) {
	list, _ := f.list(r)
	if list == "" {
		return validity{}, fmt.Errorf("%w: no %s", ErrMissing, f.place())
	}
	values, err := f.values(make([]string, 0, 4), list)
	if err != nil {
		return validity{}, err
	}
	timestamp, hasTimestamp := f.timestampIn(r, list)
	signed := validity{timed: f.Timestamp.Unit != ""}
	if signed.timed && !hasTimestamp {
		return signed, fmt.Errorf("%w: no timestamp", ErrMissing)
	}
	if signed.timed {
		if signed.at, err = f.Timestamp.Unit.Parse(timestamp); err != nil {
			return signed, err
		}
	}
	if err := f.checkCovered(r); err != nil {
		return signed, err
	}
	c, err := f.render(memory.content[:0], r, timestamp)
	if err == nil && !f.matches(c, values, memory) {
		err = ErrMismatch
	}
	return signed, err
}

// values appends the signatures in list that have the form's version.
func (f *form) values(values []string, list string) ([]string, error) {
	for list != "" && len(values) <= MaxSignatures {
		var entry Entry
		if entry, list = f.next(list); entry.Version == f.Version {
			values = append(values, entry.Value)
		}
	}
	switch {
	case len(values) == 0:
		return nil, fmt.Errorf("%w: no %s signature in %s", ErrMalformed, f.Version, f.place())
	case len(values) > MaxSignatures:
		return nil, errTooMany
	}
	return values, nil
}

// checkCovered refuses a request in which what is signed is not what an application would read.
func (f *form) checkCovered(r *Request) error {
	for _, p := range f.parts {
		if p.kind == partID && r.Headers.Get(f.IDHeader) == "" {
			return fmt.Errorf("%w: no header %s", ErrMissing, f.IDHeader)
		}
		for _, path := range p.paths() {
			if err := checkUnambiguous(r.Body, path); err != nil {
				return err
			}
		}
	}
	for path, want := range f.Fields {
		if got, _ := getJSON(r.Body, path); got != want {
			return fmt.Errorf("%w: %s is %.80q, and the scheme wants %q", ErrMalformed, path, got, want)
		}
	}
	return f.URL.checkBodyHash(r)
}

// ChallengeMAC returns the hex HMAC-SHA256 of challenge under the first secret, as Zoom's
// handshake asks. That is a signature of any text, so give it only to a verified request.
func (v *Verifier) ChallengeMAC(challenge string) string {
	return Hex.Encode(hmacSHA256(v.forms[0].keys[0].secret, challenge))
}

// EndpointProof answers the challenge of Standard Webhooks endpoint verification with the first
// key. It uses a derived key, so it is safe to give to anyone.
func (v *Verifier) EndpointProof(challenge string) string {
	f := v.forms[0]
	material := f.keys[0].secret
	if public, ok := f.keys[0].public.(ed25519.PublicKey); ok {
		material = slices.Concat([]byte(public), []byte("."+f.EndpointID))
	}
	return f.Version + "," + Base64.Encode(hmacSHA256(hmacSHA256(material, "wev-v1"), challenge))
}

func hmacSHA256(secret []byte, text string) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
