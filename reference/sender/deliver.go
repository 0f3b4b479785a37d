package sender

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/service"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// deliver makes one attempt, with the endpoint's settings as they are now.
func (s *Sender) deliver(ctx context.Context, attempt *queue.Attempt) error {
	<-s.ready
	endpoint, err := s.endpoints.recent(ctx, attempt.Key)
	switch {
	case errors.Is(err, ErrNoEndpoint):
		attempt.Note = "dropped: the endpoint was deleted"
		return nil
	case err != nil:
		return fmt.Errorf("read the endpoint: %w", err)
	case endpoint.Disabled != "":
		return queue.Permanent(fmt.Errorf("the endpoint is disabled: %s", endpoint.Disabled))
	}
	request, err := s.sign(endpoint, attempt)
	if err != nil {
		return queue.Permanent(fmt.Errorf("sign: %w", err))
	}

	status, err := s.poster.Post(ctx, request.URL, request.Headers.HTTP(), request.Body)
	if status != 0 {
		attempt.Note = strconv.Itoa(status)
	}
	if disabled := s.observe(ctx, endpoint, status, err != nil); disabled {
		return queue.Permanent(fmt.Errorf("%w, and the endpoint is now disabled", err))
	}
	refusal, answered := errors.AsType[*service.StatusError](err)
	switch {
	case answered && status == http.StatusTooManyRequests:
		return queue.Throttled(err, refusal.RetryAfter)
	case answered:
		return queue.RetryAfter(err, refusal.RetryAfter)
	}
	return err
}

func (s *Sender) sign(endpoint *record, attempt *queue.Attempt) (*signature.Request, error) {
	p, now := s.config.Provider, time.Now()
	signer, err := endpoint.signerAt(now, p.Signature)
	if err != nil {
		return nil, err
	}
	request := p.Wrap(attempt.ID, attempt.Body).Request(endpoint.URL, attempt.Number)
	request.Headers.Set("Content-Type", "application/json")
	request.Headers.Set("User-Agent", s.config.UserAgent)
	if name := p.Event.Type.Header; name != "" {
		request.Headers.Set(name, string(attempt.Meta))
	}
	return request, signer.Sign(request, now)
}

// signer is kept between attempts, since reading a key costs more than signing with it.
type signer struct {
	*signature.Signer
	keys int // how many it has, which falls as retired ones run out
}

func (r *record) signerAt(now time.Time, scheme *signature.Scheme) (*signature.Signer, error) {
	secrets := r.secrets(now)
	if kept := r.signer.Load(); kept != nil && kept.keys == len(secrets) {
		return kept.Signer, nil
	}
	made, err := signature.NewSigner(scheme, secrets...)
	if err == nil {
		r.signer.Store(&signer{made, len(secrets)})
	}
	return made, err
}
