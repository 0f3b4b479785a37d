package sender

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

// Delivery is the record of one event's way to one endpoint.
type Delivery struct {
	// ID is the harness's id of the event, and Text what HOOKGAUGE_TEXT held.
	ID, Text string
	// URL is the endpoint's, and Key the secret or public key that should verify its deliveries.
	URL, Key string
	// Secret is what the sender signs with, which is the Key unless there is a key pair.
	Secret   string
	Attempts []scripted.Call
	// Emitted is when the emit control began, and Returned when it ended, if it has.
	Emitted, Returned time.Time
	// Failure is what the emit control reported. A sender without a queue reports a failed delivery this way.
	Failure error
	// DeadLetters is the last count, or session.Uncounted.
	DeadLetters int
	// Recorded is when the watch ended.
	Recorded time.Time
}

// Delivery returns the event's record as it stands.
func (ev *Event) Delivery() Delivery {
	d := Delivery{
		ID: ev.ID, Text: ev.emission.text, URL: ev.endpoint.URL, Key: ev.keys.Verifying, Secret: ev.keys.Signing, Attempts: ev.Attempts(),
		Emitted: ev.emission.started, DeadLetters: ev.letters, Recorded: time.Now(),
	}
	if ev.emission.hasReturned() {
		d.Returned, d.Failure = ev.emission.ended, ev.emission.err
	}
	return d
}

// Outcome returns the record with all that the sender says about the event: its emit's result and its dead letters.
func (ev *Event) Outcome() Delivery {
	ev.Returned(emitGrace)
	ev.CountDeadLetters()
	return ev.Delivery()
}

// Deliveries returns the record of each event.
func Deliveries(events []*Event) []Delivery {
	deliveries := make([]Delivery, len(events))
	for i, event := range events {
		deliveries[i] = event.Delivery()
	}
	return deliveries
}

// nextOwnEvent waits for a call that carries no event of the harness's, after the first few calls of the endpoint.
func (e *Endpoint) nextOwnEvent(after int, limit time.Duration) Delivery {
	delivery := Delivery{URL: e.URL, Key: e.keys.Verifying, Secret: e.keys.Signing, Emitted: time.Now(), DeadLetters: session.Uncounted}
	session.AwaitCalls(e.scenario.Scene, session.Within(limit), e.inbox.route, func(calls []scripted.Call) bool {
		// Someone who opens the URL in a browser sends no event.
		i := slices.IndexFunc(calls[after:], func(c scripted.Call) bool { return len(c.Body) > 0 && len(e.inbox.idsIn(c)) == 0 })
		if i >= 0 {
			delivery.Attempts = calls[after+i:][:1]
		}
		return i >= 0
	})
	delivery.Recorded = time.Now()
	return delivery
}

// Delivered reports whether some attempt was answered with a success.
func (d Delivery) Delivered() bool { return slices.ContainsFunc(d.Attempts, scripted.Call.Succeeded) }

// GivenUp reports whether the sender says that the event failed, by a dead letter or through its emit.
func (d Delivery) GivenUp() bool { return d.DeadLetters > 0 || d.Failure != nil }

// Delay is the time from the emit to the first attempt, or to the end of the watch if none came.
func (d Delivery) Delay() time.Duration {
	if len(d.Attempts) == 0 {
		return d.Recorded.Sub(d.Emitted)
	}
	return d.Attempts[0].Arrived.Sub(d.Emitted)
}

// Silence is how long the watch went on after the last attempt.
func (d Delivery) Silence() time.Duration {
	if len(d.Attempts) == 0 {
		return backoff.Round(d.Delay())
	}
	return backoff.Round(d.Recorded.Sub(d.Attempts[len(d.Attempts)-1].EndedOrArrived()))
}

// Exchange returns attempt i, counted from 0, as evidence, or nil if there was none.
func (d Delivery) Exchange(i int) *reports.Exchange {
	if i < 0 || i >= len(d.Attempts) {
		return nil
	}
	return new(d.Attempts[i].Exchange())
}

// Request returns attempt i as a verifier at the endpoint's public address would see it.
func (d Delivery) Request(i int) *signature.Request {
	return requestTo(d.URL, d.Attempts[i])
}

func requestTo(endpointURL string, call scripted.Call) *signature.Request {
	address := call.URI
	if endpoint, err := url.Parse(endpointURL); err == nil && strings.HasPrefix(address, "/") {
		address = endpoint.Scheme + "://" + endpoint.Host + call.URI
	}
	return &signature.Request{Method: call.Method, URL: address, Headers: signature.HeadersFrom(call.Header), Body: call.Body}
}
