package scripted

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/reports"
)

// Call is one request and what became of it. Its Header and Body are shared: do not change them.
type Call struct {
	// Arrived is when the request's headers had been read.
	Arrived time.Time
	// Answered is when the reply began, or the connection was cut in its place. It is zero until then.
	Answered time.Time
	// HungUp is when the caller closed the connection, if this was the last call on it.
	HungUp time.Time
	// Abandoned is set when the caller hung up before any reply began.
	Abandoned bool
	// Connection numbers the server's connections from 1.
	Connection int

	Method string
	// URI is the request target as it was sent, with its query.
	URI     string
	Host    string
	Header  http.Header
	Framing Framing
	// Body holds at most 32 MiB; Size counts all that was read.
	Body []byte
	Size int

	// Reply is the reply chosen; once a held call is released, the one that it was released with.
	Reply Reply
	// Taken counts the body bytes that an [Endless] reply has got rid of.
	Taken int64
}

// Framing is how a request marked the end of its body.
type Framing struct {
	Chunked bool
	// Declared is the Content-Length, or -1 if there was none.
	Declared int64
	// Short is set when the body stopped before its declared end.
	Short bool
	// Surplus is set when bytes that start no request followed the body.
	Surplus bool
}

// AheadHeader says by how many milliseconds the clock of a Worker is ahead, since delays were skipped for it.
const AheadHeader = "Hookgauge-Ahead"

// Ahead is how far the caller's clock is ahead of the real one.
func (c Call) Ahead() time.Duration {
	ahead, _ := time.ParseDuration(c.Header.Get(AheadHeader) + "ms") // most callers send none
	return ahead
}

// Path is the URI without its query.
func (c Call) Path() string {
	path, _, _ := strings.Cut(c.URI, "?")
	return path
}

// Succeeded reports whether a whole 2xx answer was given while the caller was still there.
func (c Call) Succeeded() bool { return !c.Answered.IsZero() && c.Reply.Success() }

// Pending reports whether the caller still waits for a reply to begin.
func (c Call) Pending() bool { return c.Answered.IsZero() && !c.Abandoned }

// Ended is when the call was over for the caller: the answer, or the hang-up if no answer or an
// unending one was given. It is zero while the call lasts.
func (c Call) Ended() time.Time {
	if c.Answered.IsZero() || c.Reply.Mode == Dripping {
		return c.HungUp
	}
	return c.Answered
}

// EndedOrArrived is [Call.Ended], or the arrival of a call that still lasts.
func (c Call) EndedOrArrived() time.Time { return cmp.Or(c.Ended(), c.Arrived) }

// Mentions reports whether the token is in the URL, a header or the body.
func (c Call) Mentions(token string) bool {
	return bytes.Contains(c.Body, []byte(token)) || bytes.Contains(c.head(), []byte(token))
}

func (c Call) head() []byte {
	head := []byte(c.URI)
	for _, values := range c.Header {
		for _, value := range values {
			head = append(append(head, '\n'), value...)
		}
	}
	return head
}

// String describes the call for a timeline, such as "POST /charges got 503".
func (c Call) String() string {
	text := c.Method + " " + c.URI + " got " + c.Reply.String()
	if c.Abandoned {
		text += "; the caller hung up after " + c.HungUp.Sub(c.Arrived).Round(time.Millisecond).String()
	}
	return text
}

// Exchange returns the call as evidence for a report. Nothing in it is masked yet, so the bodies
// are whole: a secret that was cut in two could no longer be found.
func (c Call) Exchange() reports.Exchange {
	exchange := reports.Exchange{Request: message(c.Method+" "+c.URI, c.Header, c.Body, c.Size)}
	if ended := c.Ended(); !ended.IsZero() {
		exchange.Seconds = ended.Sub(c.Arrived).Seconds()
	}
	switch {
	case c.Abandoned:
		exchange.Error = "the caller hung up before an answer"
	case c.Answered.IsZero() || c.Reply.Status == 0:
		exchange.Error = "the script gave " + c.Reply.String()
	default:
		response := message(c.Reply.statusLine(), c.Reply.Header, c.Reply.Body, len(c.Reply.Body))
		exchange.Response = &response
	}
	return exchange
}

func message(line string, header http.Header, body []byte, size int) reports.Message {
	m := reports.Message{Line: line, Body: string(body), Size: size}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			m.Headers = append(m.Headers, name+": "+value)
		}
	}
	return m
}
