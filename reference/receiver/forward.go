package receiver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/service"
)

// Forward returns a handler that posts each event's body to a URL, with the
// event's headers, Idempotency-Key, X-Event-Id, X-Event-Type, X-Event-Attempt
// and any extra headers. Every answer outside 2xx is retried.
func Forward(target string, extra http.Header) (Handler, error) {
	if _, err := service.ParseURL(target); err != nil {
		return nil, err
	}
	poster := service.NewPoster(queue.DefaultWorkers)
	return func(ctx context.Context, event Event) error {
		header := make(http.Header, len(event.Headers)+len(extra)+4)
		for name, value := range event.Headers {
			header.Set(name, value)
		}
		header.Set("Idempotency-Key", event.Key)
		header.Set("X-Event-Id", event.ID)
		header.Set("X-Event-Attempt", strconv.Itoa(event.Attempt))
		if event.Type != "" && len(event.Type) <= 255 && httpguts.ValidHeaderFieldValue(event.Type) {
			header.Set("X-Event-Type", event.Type)
		}
		for name, values := range extra {
			header[http.CanonicalHeaderKey(name)] = values
		}
		_, err := poster.Post(ctx, target, header, event.Body)
		if refusal, ok := errors.AsType[*service.StatusError](err); ok {
			return queue.RetryAfter(err, refusal.RetryAfter)
		}
		return err
	}, nil
}

// Print returns a handler that writes each event to w as one line of JSON.
func Print(w io.Writer) Handler {
	var mu sync.Mutex
	return func(_ context.Context, event Event) error {
		details, err := json.Marshal(event)
		if err != nil {
			return err
		}
		line := append(service.WithPayload(details, event.Body), '\n')
		mu.Lock()
		defer mu.Unlock()
		_, err = w.Write(line)
		return err
	}
}
