package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/retryafter"
)

const (
	// DialTimeout ends a connection attempt that has outlived its request.
	DialTimeout = 30 * time.Second
	// replyLimit is how much of a reply's body is read to keep the connection.
	replyLimit = 64 << 10
	// replyPatience is how long that may take. The status has decided by then.
	replyPatience = 250 * time.Millisecond
)

// Poster makes POSTs that follow no redirect, and whose cost no reply can raise.
type Poster struct{ Transport *http.Transport }

// NewPoster returns a poster that keeps up to idle connections to each host. It
// takes its proxy from the environment.
func NewPoster(idle int) Poster {
	return Poster{&http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: DialTimeout}).DialContext,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           max(idle, 1024),
		MaxIdleConnsPerHost:    idle,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxResponseHeaderBytes: replyLimit,
		// A connection can go silent and stay open; with HTTP/2 all requests share it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	}}
}

// StatusError is a reply outside 2xx.
type StatusError struct {
	Status     int
	RetryAfter time.Duration // 0 unless the reply asked for a wait
}

func (e *StatusError) Error() string {
	if e.Status/100 == 3 {
		return fmt.Sprintf("answered %d, and redirects are not followed", e.Status)
	}
	return fmt.Sprintf("answered %d", e.Status)
}

// Post sends body and returns the reply's status, with a [*StatusError] unless it
// is 2xx. No error holds the URL's path, query or credentials.
func (p Poster) Post(ctx context.Context, target string, header http.Header, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("malformed URL")
	}
	request.Header = header
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	reply, err := p.Transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return 0, errors.New("no answer in time")
	}
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.ContentLength != 0 {
		defer time.AfterFunc(replyPatience, func() { _ = reply.Body.Close() }).Stop()
		_, _ = io.CopyN(io.Discard, reply.Body, replyLimit)
	}
	if reply.StatusCode/100 != 2 {
		return reply.StatusCode, &StatusError{reply.StatusCode, retryafter.Wait(reply.Header, time.Now())}
	}
	return reply.StatusCode, nil
}

// ParseURL accepts an absolute http or https URL. Its errors do not repeat the
// URL, which may hold credentials.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, errors.New("want a URL such as https://example.com/path")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("want a port from 1 to 65535")
	}
	return parsed, nil
}

// AlertTo returns a [queue.Options.Alert] that posts each alert to a URL, as JSON.
func AlertTo(target string) (func(context.Context, queue.Alert) error, error) {
	if _, err := ParseURL(target); err != nil {
		return nil, err
	}
	poster := NewPoster(4)
	return func(ctx context.Context, alert queue.Alert) error {
		body, err := json.Marshal(alert)
		if err == nil {
			_, err = poster.Post(ctx, target, http.Header{"Content-Type": {"application/json"}}, body)
		}
		return err
	}, nil
}

// Advise turns an error of [Poster.Post] into one that tells a queue how long to wait,
// and whether the destination may have more than it can take.
func Advise(err error) error {
	refusal, answered := errors.AsType[*StatusError](err)
	if !answered {
		return queue.Overloaded(err)
	}
	switch refusal.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		err = queue.Overloaded(err)
	}
	return queue.RetryAfter(err, refusal.RetryAfter)
}
