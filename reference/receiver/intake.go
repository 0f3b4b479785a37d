package receiver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/signature"
)

var errBatchTooLarge = errors.New("the batch holds too many events for its size")

// jobs makes a job of each event in a verified request.
func (rc *Receiver) jobs(r *signature.Request) ([]queue.Job, error) {
	events := rc.config.Provider.Identify(r)
	bodies, err := rc.bodies(r, events)
	if err != nil {
		return nil, err
	}
	headers := map[string]string{}
	for _, name := range rc.headers {
		if value := r.Headers.Get(name); value != "" {
			headers[name] = value
		}
	}
	if r.IsForm() && len(events) > 0 && json.Valid(bodies[0]) {
		headers["Content-Type"] = "application/json"
	}
	replay := rc.replayName(r)

	jobs := make([]queue.Job, len(events))
	for i, received := range events {
		dedup := []string{"event " + received.Key}
		if replay != "" {
			dedup = append(dedup, replay+strconv.Itoa(i))
		}
		event := Event{ID: printable(received.ID), Key: printable(received.Key), Type: received.Type, Headers: headers, Body: bodies[i]}
		jobs[i] = event.job(dedup)
	}
	return jobs, nil
}

// bodies gives each event of a batch the batch's envelope, which may say whose
// event it is, so that consumers see the provider's usual shape.
func (rc *Receiver) bodies(r *signature.Request, events []provider.Received) ([][]byte, error) {
	var before, after []byte
	if path := rc.config.Provider.Event.Batch; path != "" {
		if items := gjson.GetBytes(r.Body, path); items.IsArray() {
			if len(events) == 1 {
				return [][]byte{r.Body}, nil
			}
			start := items.Index + bytes.IndexByte(r.Body[items.Index:], '[')
			before = r.Body[:start+1]
			after = slices.Concat([]byte("]"), r.Body[start+len(items.Raw):])
		}
	}
	if before == nil && len(events) == 1 {
		return [][]byte{events[0].Body}, nil
	}
	const rowSize = 200
	if int64(len(events))*int64(rowSize+len(before)+len(after)) > 4*max(rc.config.MaxBody, DefaultMaxBody) {
		return nil, errBatchTooLarge
	}
	bodies := make([][]byte, len(events))
	for i, event := range events {
		bodies[i] = slices.Concat(before, event.Body, after)
	}
	return bodies, nil
}

// replayName names what the signature covers, where the event's id is outside it
// and so could be changed on a captured request. It is "" where the id is signed,
// or where distinct events could share the name: with no signed time, unless
// MergeIdentical accepts that.
func (rc *Receiver) replayName(r *signature.Request) string {
	p := rc.config.Provider
	if !rc.traits.SignsTimestamp && !rc.config.MergeIdentical || p.Signature.SignedID(r.Headers) != "" {
		return ""
	}
	if path := p.Event.ID.Path; path != "" && (slices.Contains(rc.traits.SignedPaths, path) ||
		rc.traits.SignsBody && gjson.GetBytes(r.Body, path).String() != "") {
		return ""
	}
	signed := sha256.New()
	timestamp, _ := p.Signature.TimestampText(r)
	fmt.Fprintf(signed, "%q", timestamp)
	switch {
	case len(rc.traits.SignedPaths) > 0:
		for _, path := range rc.traits.SignedPaths {
			fmt.Fprintf(signed, "%q", gjson.GetBytes(r.Body, path).String())
		}
	case rc.traits.SignsForm && r.IsForm():
		fields, _ := url.ParseQuery(string(r.Body)) // the verifier has read it
		signed.Write([]byte(fields.Encode()))
	default:
		signed.Write(r.Body)
	}
	return fmt.Sprintf("signed %x ", signed.Sum(nil))
}

// printable returns an id that is fit for a header, a log and an index.
func printable(id string) string {
	if len(id) <= 255 && !strings.ContainsFunc(id, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return id
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
}

// describingHeaders lists the headers worth keeping with an event. Others may
// hold a signature, the secret itself or a gateway's credentials.
func describingHeaders(p *provider.Provider) []string {
	names := []string{"Content-Type", p.Event.Type.Header, p.Event.Time.Header, p.Event.APIVersion.Header}
	for _, header := range p.Delivery.Headers {
		names = append(names, header.Name)
	}
	for i, name := range names {
		names[i] = http.CanonicalHeaderKey(name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "" || name == "User-Agent" || name == "Authorization"
	})
}
