package receiver

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// Event is one verified event.
type Event struct {
	// ID is the provider's id of the event. A hash stands in for one that is
	// missing, very long or not printable.
	ID string `json:"-"`
	// Key is the same on every run of this event and differs between events. Use it
	// as the idempotency key of whatever the event causes.
	Key  string `json:"key"`
	Type string `json:"type,omitempty"`
	// Headers are Content-Type and the provider's own descriptive headers. Most
	// schemes do not sign them.
	Headers map[string]string `json:"headers,omitempty"`
	// Body is the request's body, or the JSON that its form wraps. An event from a
	// batch gets the batch's envelope around its own item alone.
	Body []byte `json:"-"`
	// Attempt counts from 1.
	Attempt int `json:"-"`
}

// Handler does an event's work. Errors are retried; see [queue.Handler].
type Handler func(ctx context.Context, event Event) error

func (handle Handler) forQueue() queue.Handler {
	if handle == nil {
		return nil
	}
	return func(ctx context.Context, attempt *queue.Attempt) error {
		event := Event{ID: attempt.ID, Body: attempt.Body, Attempt: attempt.Number}
		if err := json.Unmarshal(attempt.Meta, &event); err != nil {
			return queue.Permanent(fmt.Errorf("the stored event is damaged: %w", err))
		}
		return handle(ctx, event)
	}
}

func (e Event) job(dedup []string) queue.Job {
	meta, _ := json.Marshal(e) // strings always marshal
	return queue.Job{ID: e.ID, Dedup: dedup, Meta: meta, Body: e.Body}
}
