package partner

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/hookgauge/hookgauge/reference/retryafter"
)

func (t *Transport) retried(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	steps := backoff.ExponentialBackOff{InitialInterval: t.config.First, Multiplier: 2, MaxInterval: t.config.Max, RandomizationFactor: 0.5}
	for attempt := 1; ; attempt++ {
		response, err := t.authorized(request)
		if attempt == t.config.Attempts || ctx.Err() != nil || !worthRetrying(request, response, err) {
			return response, err
		}
		var asked time.Duration
		if err == nil {
			asked = retryafter.Wait(response.Header, time.Now())
		}
		wait := max(steps.NextBackOff(), asked)
		// The last answer tells the caller more than a deadline's error would.
		if deadline, set := ctx.Deadline(); asked > t.config.MaxRetryAfter || set && time.Until(deadline) < wait {
			return response, err
		}
		again, rewound := rewind(request)
		if !rewound {
			return response, err
		}
		discard(response)
		if err := sleep(ctx, wait); err != nil {
			return nil, abandon(again, err)
		}
		request = again
	}
}

func worthRetrying(request *http.Request, response *http.Response, err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, ErrNoToken) {
		return false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return true // nothing was sent
	}
	if err != nil {
		return idempotent(request)
	}
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		return true // turned away before any work
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return idempotent(request)
	default:
		return false
	}
}

func idempotent(request *http.Request) bool {
	return safe(request) || request.Method == http.MethodPut || request.Method == http.MethodDelete || request.Header.Get(KeyHeader) != ""
}

func safe(request *http.Request) bool {
	return request.Method == "" || request.Method == http.MethodGet || request.Method == http.MethodHead || request.Method == http.MethodOptions
}

// rewind returns a copy of a request that has been sent, with its body unread.
func rewind(request *http.Request) (*http.Request, bool) {
	if request.Body == nil || request.Body == http.NoBody {
		return request, true
	}
	if request.GetBody == nil {
		return nil, false
	}
	body, err := request.GetBody()
	again := request.WithContext(request.Context())
	again.Body = body
	return again, err == nil
}

// discard drops an answer, and keeps its connection if the body is short.
func discard(response *http.Response) {
	if response != nil {
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
		_ = response.Body.Close()
	}
}

// abandon closes the body of a request that will not be sent, as a RoundTripper must.
func abandon(request *http.Request, err error) error {
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
