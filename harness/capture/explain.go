package capture

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Verdict is what is found out about a captured request.
type Verdict struct {
	Provider *provider.Provider
	// Err is nil if the request verifies.
	Err error
	// Cause names the mistake behind Err, or else says what was ruled out.
	Cause string
}

// Lines says whether the request is valid, and if not, why. They may hold outside text.
func (v Verdict) Lines() []string {
	if v.Err == nil {
		return []string{"valid: " + v.Provider.Name}
	}
	lines := []string{fmt.Sprintf("invalid: %s: %v", v.Provider.Name, v.Err)}
	if v.Cause != "" {
		lines = append(lines, "cause: "+v.Cause)
	}
	return lines
}

// Explain verifies r with a secret or public key, and names the mistake if it does not verify.
// With a nil p it finds the provider from the request. The error is for a key or a request that
// cannot be tried at all.
func Explain(p *provider.Provider, key string, r *signature.Request, now time.Time) (Verdict, error) {
	if p == nil {
		return explainAny(key, r, now)
	}
	verdict, _, err := explain(p, key, r, now)
	if err != nil || !errors.Is(verdict.Err, signature.ErrMissing) {
		return verdict, err
	}
	if other, err := explainAny(key, r, now); err == nil && other.Provider.Name != p.Name {
		verdict.Cause = fmt.Sprintf("the request carries the signature of %s: try --provider %[1]s", other.Provider.Name)
	}
	return verdict, nil
}

func explainAny(key string, r *signature.Request, now time.Time) (Verdict, error) {
	candidates := provider.SignersOf(r)
	if len(candidates) == 0 {
		return Verdict{}, errors.New("the request carries no built-in provider's signature: give --provider")
	}
	var best Verdict
	var failure error
	for _, p := range candidates {
		verdict, settled, err := explain(p, key, r, now)
		if settled {
			return verdict, nil
		}
		best, failure = cmp.Or(best, verdict), cmp.Or(failure, err)
	}
	if best.Provider == nil {
		return best, failure
	}
	return best, nil
}

// explain also reports whether the verdict is settled: the request verifies, or the cause is known.
func explain(p *provider.Provider, key string, r *signature.Request, now time.Time) (verdict Verdict, settled bool, err error) {
	verdict.Provider = p
	verifier, keyErr := signature.NewVerifier(p.Signature, key)
	if verdict.Err = keyErr; keyErr == nil {
		if verdict.Err = verifier.Verify(r, now); verdict.Err == nil {
			return verdict, true, nil
		}
	}
	if mistake, ok := p.Signature.Diagnose(r, key); ok {
		verdict.Cause = fmt.Sprintf("%s (%s)", mistake.Description, mistake.Name)
		return verdict, true, nil
	}
	switch {
	case keyErr != nil:
		return Verdict{}, false, fmt.Errorf("%s: %w", p.Name, keyErr)
	case errors.Is(verdict.Err, signature.ErrStale), errors.Is(verdict.Err, signature.ErrFuture):
		at, _ := p.Signature.SignedAt(r)
		verdict.Cause = fmt.Sprintf("the signature itself is right; to judge the request as of its arrival, add --at %d", at.Unix())
		return verdict, true, nil
	case errors.Is(verdict.Err, signature.ErrMismatch):
		verdict.Cause = mismatchCause(p, r)
	}
	return verdict, false, nil
}

func mismatchCause(p *provider.Provider, r *signature.Request) string {
	if length, err := strconv.Atoi(r.Headers.Get("Content-Length")); err == nil && length != len(r.Body) {
		return fmt.Sprintf("the body has %d bytes and Content-Length says %d, so it changed after it was sent: capture the raw bytes", len(r.Body), length)
	}
	suspects := []string{"the secret is not the sender's", "the body changed on the way"}
	if p.Signature.Traits().SignsURL {
		suspects = append(suspects, "the sender was given another URL (set it with --url)")
	}
	return "none of the usual mistakes explains it, so " + strings.Join(suspects, ", or ")
}
