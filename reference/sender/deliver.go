package sender

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/service"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// pacedBytes is how much of large bodies each core is given at once.
const pacedBytes = 2 << 20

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
		return queue.Parked(fmt.Errorf("the endpoint is disabled: %s", endpoint.Disabled))
	}
	defer s.pace(ctx, len(attempt.Body))()
	request, err := s.sign(endpoint, attempt)
	if err != nil {
		return queue.Permanent(fmt.Errorf("sign: %w", err))
	}

	status, err := s.post(ctx, request)
	if status != 0 {
		attempt.Note = strconv.Itoa(status)
	}
	if disabled := s.observe(ctx, endpoint, attempt.Number, status, err != nil); disabled {
		return queue.Permanent(fmt.Errorf("%w, and the endpoint is now disabled", err))
	}
	if refusal, answered := errors.AsType[*service.StatusError](err); answered && status == http.StatusTooManyRequests {
		return queue.Throttled(err, refusal.RetryAfter)
	}
	return service.Advise(err)
}

// pace lets only a few large bodies be hashed and copied at once, since hundreds would leave no core for anything else.
// A delivery gives up its place when it is done, or after a moment, so that a slow endpoint holds up no other.
func (s *Sender) pace(ctx context.Context, size int) (done func()) {
	const small, moment = 64 << 10, 10 * time.Millisecond
	if size <= small {
		return func() {}
	}
	weight := int64(min(size, pacedBytes))
	_ = s.pacing.Acquire(context.WithoutCancel(ctx), weight) // only an ended context fails it
	leave := sync.OnceFunc(func() { s.pacing.Release(weight) })
	timer := time.AfterFunc(moment, leave)
	return func() {
		timer.Stop()
		leave()
	}
}

func (s *Sender) post(ctx context.Context, request *signature.Request) (status int, err error) {
	if s.egress != nil {
		if ctx, err = s.egress.plan(ctx, request.URL); err != nil {
			return 0, err
		}
	}
	return s.poster.Post(ctx, request.URL, request.Headers.HTTP(), request.Body)
}

// changesBody reports whether a provider's attempts each have a body of their own.
func changesBody(p *provider.Provider) bool {
	return len(p.Delivery.AttemptFields) > 0 || p.Signature.Traits().InBody
}

func (s *Sender) sign(endpoint *record, attempt *queue.Attempt) (*signature.Request, error) {
	p, now := s.config.Provider, time.Now()
	signer, err := endpoint.signerAt(now, p.Signature)
	if err != nil {
		return nil, err
	}
	var request *signature.Request
	if len(p.Delivery.AttemptFields) > 0 {
		request = p.Wrap(attempt.ID, attempt.Body).Request(endpoint.URL, attempt.Number)
	} else { // Request would copy the body, which a whole fan-out shares
		request = p.Wrap(attempt.ID, nil).Request(endpoint.URL, attempt.Number)
		request.Body = attempt.Body
	}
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
