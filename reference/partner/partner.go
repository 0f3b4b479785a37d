// Package partner is an [http.RoundTripper] for calling someone else's API: every attempt has a
// timeout, only safe calls are retried, and the caller keeps within a connection cap and a rate.
//
// Make one [Transport] for each partner and set of credentials, and share it: its limits hold
// for all the calls that go through it.
package partner

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// KeyHeader carries a write's idempotency key. A POST or PATCH that has one is retried as a read
// is, so set it only for an API that honours it. Derive it from the id of the event being handled,
// and the write happens once even if the event comes twice.
const KeyHeader = "Idempotency-Key"

// Config is a policy for calls. A zero field takes the value of [Defaults].
type Config struct {
	// Timeout limits one attempt, from dialling to the end of the answer's body. Time spent
	// waiting for a connection or for the rate limit is bounded by the request's context alone.
	Timeout time.Duration
	// Attempts counts the first one too.
	Attempts int
	// First is the step after the first attempt. Each step is twice the last, up to Max,
	// and each wait is from half its step to one and a half times.
	First, Max time.Duration
	// MaxRetryAfter is the longest Retry-After that is sat out. An answer that asks for more goes to the caller.
	MaxRetryAfter time.Duration
	// MaxConnections is the most calls in progress at once.
	MaxConnections int
	// Rate is the most attempts a second, evenly spaced. By default there is no limit.
	Rate float64
	// Cache, if set, keeps answers to GET for their max-age.
	Cache Cache
	// Token, if set, fetches a new bearer token, as clientcredentials.Config.Token does. It is
	// called when there is none, or the last has expired or been refused, and never twice at once.
	Token func(context.Context) (*oauth2.Token, error)
	// Base makes the attempts. The default is a copy of [http.DefaultTransport].
	Base http.RoundTripper
}

// Defaults returns the values that zero fields take.
func Defaults() Config {
	return Config{
		Timeout: 10 * time.Second, Attempts: 3, First: 500 * time.Millisecond, Max: 30 * time.Second,
		MaxRetryAfter: time.Minute, MaxConnections: 6,
	}
}

// Transport applies a [Config] to requests. It is safe for concurrent use.
// As with any transport, close the body of each answer: until then the call counts as in progress.
type Transport struct {
	config      Config
	connections *semaphore.Weighted
	limiter     *rate.Limiter
	refreshing  *semaphore.Weighted // guards token
	token       *oauth2.Token
}

// New returns a transport with the policy.
func New(c Config) (*Transport, error) {
	if min(c.Timeout, c.First, c.Max, c.MaxRetryAfter) < 0 || min(c.Attempts, c.MaxConnections) < 0 || c.Rate < 0 || math.IsNaN(c.Rate) {
		return nil, errors.New("partner: no duration, count or rate of the policy may be negative")
	}
	d := Defaults()
	c.Timeout, c.Attempts, c.First = cmp.Or(c.Timeout, d.Timeout), cmp.Or(c.Attempts, d.Attempts), cmp.Or(c.First, d.First)
	c.Max, c.MaxRetryAfter = cmp.Or(c.Max, max(d.Max, c.First)), cmp.Or(c.MaxRetryAfter, d.MaxRetryAfter)
	c.MaxConnections = cmp.Or(c.MaxConnections, d.MaxConnections)
	if c.Base == nil {
		c.Base = pooled(c.MaxConnections)
	}
	return &Transport{
		config:      c,
		connections: semaphore.NewWeighted(int64(c.MaxConnections)),
		limiter:     rate.NewLimiter(cmp.Or(rate.Limit(c.Rate), rate.Inf), 1),
		refreshing:  semaphore.NewWeighted(1),
	}, nil
}

func pooled(connections int) http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	own := standard.Clone()
	own.MaxConnsPerHost, own.MaxIdleConnsPerHost = connections, connections
	return own
}

// RoundTrip implements [http.RoundTripper]. When the attempts are spent, it returns the last answer or error.
// A request with a body is repeated only if it has GetBody, which [http.NewRequest] sets for bytes and strings.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.config.Cache != nil {
		return t.cached(request)
	}
	return t.retried(request)
}
