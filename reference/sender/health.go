package sender

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// observe keeps an endpoint's health up to date with an attempt's outcome, and
// reports whether that disabled it. It writes only when the health changes.
func (s *Sender) observe(ctx context.Context, r *record, status int, failed bool) (disabled bool) {
	var change func(*record)
	switch {
	case errors.Is(ctx.Err(), context.Canceled): // we are stopping, which says nothing of the endpoint
	case !failed && !r.FailingSince.IsZero():
		change = func(r *record) { r.FailingSince = time.Time{} }
	case !failed:
	case status == http.StatusGone:
		return s.disable(ctx, r.ID, "it answered 410 Gone")
	case !r.FailingSince.IsZero() && time.Since(r.FailingSince) > s.config.DisableAfter:
		return s.disable(ctx, r.ID, fmt.Sprintf("every attempt has failed since %s", r.FailingSince.Format(time.RFC3339)))
	case r.FailingSince.IsZero() && time.Since(r.Updated) > s.config.DisableAfter/1000:
		// The pause since the last write keeps a flapping endpoint from costing one per attempt.
		change = func(r *record) { r.FailingSince = time.Now().UTC() }
	}
	if change != nil {
		s.note(ctx, r.ID, change)
	}
	return false
}

func (s *Sender) disable(ctx context.Context, id, reason string) bool {
	var first bool
	noted := s.note(ctx, id, func(r *record) {
		if first = r.Disabled == ""; first {
			r.Disabled = reason
		}
	})
	if noted && first {
		logger := s.queue.Options().Logger.With("endpoint", id)
		logger.Warn("endpoint disabled", "reason", reason)
		ctx, cancel := afterAttempt(ctx)
		defer cancel()
		if err := s.queue.Raise(ctx, "endpoint_disabled", id, reason); err != nil {
			logger.Error("cannot store an alert", "error", err)
		}
	}
	return noted
}

// note changes an endpoint and reports whether it could. If not, the next attempt will try.
func (s *Sender) note(ctx context.Context, id string, change func(*record)) bool {
	ctx, cancel := afterAttempt(ctx)
	defer cancel()
	_, err := s.endpoints.edit(ctx, id, func(r *record) (*record, error) {
		change(r)
		return r, nil
	})
	if err != nil && !errors.Is(err, ErrNoEndpoint) {
		s.queue.Options().Logger.Warn("cannot record an endpoint's health", "endpoint", id, "error", err)
	}
	return err == nil
}

// afterAttempt gives bookkeeping time of its own, as the attempt may have used up its.
func afterAttempt(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}
