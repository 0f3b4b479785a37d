package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

// Answer is a request and what came of it.
type Answer struct {
	Request *signature.Request
	// Status is 0 if no answer began.
	Status int
	Header http.Header
	Body   []byte
	// Err says why there was no answer or, with a Status, why it did not end.
	Err error
	// Connected is set once a connection stood, and SentWhole if all of the request left before the end.
	Connected, SentWhole bool
	Began                time.Time
	Elapsed              time.Duration

	head    []byte
	timeout time.Duration
}

// Accepted reports a 2xx.
func (a Answer) Accepted() bool { return a.Status/100 == 2 }

// Busy reports a status that says nothing about the request: 429, or 502 to 504.
func (a Answer) Busy() bool {
	return a.Status == http.StatusTooManyRequests || a.Status >= http.StatusBadGateway && a.Status <= http.StatusGatewayTimeout
}

// Unheard reports that the request may never have reached the app: no connection stood, or the answer is Busy.
func (a Answer) Unheard() bool { return !a.Connected || a.Busy() }

// Crashed reports a 5xx, or no answer at all.
func (a Answer) Crashed() bool { return a.Status == 0 || a.Status >= http.StatusInternalServerError }

// TimedOut reports that the answer did not begin, or did not end, in time.
func (a Answer) TimedOut() bool { return errors.Is(a.Err, context.DeadlineExceeded) }

// RetryAfter is the wait that the answer asks for, and whether it asks for one.
func (a Answer) RetryAfter() (time.Duration, bool) {
	value := a.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	return max(time.Until(date), 0), err == nil
}

// String reads like "answered 400" or "reset the connection", to be followed by "to an event that...".
func (a Answer) String() string {
	if a.Status != 0 {
		return "answered " + strconv.Itoa(a.Status)
	}
	return "gave no answer (" + a.Problem() + ")"
}

// Problem words Err for people.
func (a Answer) Problem() string {
	if certificate, is := errors.AsType[*tls.CertificateVerificationError](a.Err); is {
		return certificate.Err.Error() + "; a private CA goes in --ca-file"
	}
	if lookup, is := errors.AsType[*net.DNSError](a.Err); is {
		return "cannot look up " + lookup.Name + ": " + lookup.Err
	}
	switch {
	case a.Err == nil:
		return ""
	case a.TimedOut():
		return fmt.Sprintf("timed out after %v", a.timeout.Round(time.Millisecond))
	case errors.Is(a.Err, context.Canceled):
		return "hookgauge hung up"
	case errors.Is(a.Err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(a.Err, syscall.ECONNRESET):
		return "connection reset"
	case errors.Is(a.Err, io.EOF), errors.Is(a.Err, io.ErrUnexpectedEOF):
		return "connection closed"
	case errors.As(a.Err, new(tls.RecordHeaderError)):
		return "it does not speak TLS; try http://"
	default:
		return fmt.Sprintf("%.200s", a.Err)
	}
}

// Exchange returns the answer as evidence for a report. Nothing in it is masked yet.
func (a Answer) Exchange() *reports.Exchange {
	if a.head == nil {
		return nil
	}
	const kept = 8 << 10
	message := func(line string, headers []string, body []byte) *reports.Message {
		return &reports.Message{Line: line, Headers: headers, Body: string(body[:min(len(body), kept)]), Size: len(body)}
	}
	head := strings.Split(strings.TrimSuffix(string(a.head), "\r\n\r\n"), "\r\n")
	exchange := &reports.Exchange{
		Request: *message(strings.TrimSuffix(head[0], " HTTP/1.1"), head[1:], a.Request.Body),
		Error:   a.Problem(), Seconds: a.Elapsed.Seconds(),
	}
	if a.Status != 0 {
		const mostHeaders = 50
		var headers []string
		for _, name := range slices.Sorted(maps.Keys(a.Header)) {
			headers = append(headers, name+": "+strings.Join(a.Header[name], ", "))
		}
		exchange.Response = message(fmt.Sprintf("%d %s", a.Status, http.StatusText(a.Status)), headers[:min(len(headers), mostHeaders)], a.Body)
	}
	return exchange
}
