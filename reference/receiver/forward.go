package receiver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/goccy/go-json"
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
		return service.Advise(err)
	}, nil
}

// Print returns a handler that writes each event to w as one line of JSON. On Linux, an event
// that goes into a pipe or a socket is done only once the reader has taken it out.
func Print(w io.Writer) Handler {
	var mu sync.Mutex
	unread := unreadIn(w)
	return func(ctx context.Context, event Event) error {
		details, err := json.Marshal(event)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(ctx.Err(), context.Canceled) {
			return ctx.Err()
		}
		if _, err = w.Write(append(service.WithPayload(details, event.Body), '\n')); err != nil || unread == nil {
			return err
		}
		// The timeout does not end the wait: another attempt would only put a second copy in the pipe.
		for wait := 10 * time.Microsecond; !errors.Is(ctx.Err(), context.Canceled); wait = min(2*wait, 20*time.Millisecond) {
			if left, err := unread(); err != nil || !left {
				return err
			}
			time.Sleep(wait)
		}
		return ctx.Err()
	}
}
