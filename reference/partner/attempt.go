package partner

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// attempt makes one call, within the limits and the timeout.
func (t *Transport) attempt(request *http.Request) (*http.Response, error) {
	if err := t.connections.Acquire(request.Context(), 1); err != nil {
		return nil, abandon(request, err)
	}
	// The rate comes second: calls that passed it and then queued for a connection could leave in a burst.
	if err := t.limiter.Wait(request.Context()); err != nil {
		t.connections.Release(1)
		return nil, abandon(request, err)
	}
	ctx, cancel := context.WithTimeout(request.Context(), t.config.Timeout)
	end := sync.OnceFunc(func() { cancel(); t.connections.Release(1) })
	// The timeout also frees the place of a call whose body nobody closes.
	context.AfterFunc(ctx, end)

	response, err := t.config.Base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		end()
		return nil, err
	}
	response.Body = &endingBody{response.Body, end}
	return response, nil
}

// endingBody ends its attempt when it has been read or closed.
type endingBody struct {
	io.ReadCloser
	end func()
}

func (b *endingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.end()
	}
	return n, err
}

func (b *endingBody) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}
