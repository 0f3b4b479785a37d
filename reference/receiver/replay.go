package receiver

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// signedContent is a hash of what the signature covers, where the event's id is outside it
// and so could be changed on a captured request. It is "" where the id is signed.
func (rc *Receiver) signedContent(r *signature.Request) string {
	p := rc.config.Provider
	if p.Signature.SignedID(r.Headers) != "" {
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
		writeForm(signed, string(r.Body))
	default:
		signed.Write(r.Body)
	}
	if _, query, found := strings.Cut(r.URL, "?"); found && rc.traits.SignsURL {
		writeForm(signed, query)
	}
	return hex.EncodeToString(signed.Sum(nil))
}

// writeForm leaves out all that a signature of a form does not fix: spelling, order, repeats,
// and where a name ends and its value begins.
func writeForm(w io.Writer, form string) {
	fields, _ := url.ParseQuery(form) // what it cannot read is left out, which only merges more
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(fields[name]))) {
			fmt.Fprint(w, name, value)
		}
	}
}

// labels are the headers that tell the app what an event is and whose: its type, shop or account.
func (rc *Receiver) labels(r *signature.Request) string {
	labels := make([]byte, 0, 128)
	for _, name := range rc.labelHeaders {
		labels = strconv.AppendQuote(labels, r.Headers.Get(name))
	}
	return string(labels)
}

// enqueue stores a request's events. One that repeats an earlier event's id or signed content,
// but is not the same event, is either a doctored copy or a genuine twin, and nothing here can
// tell which. It is held for an operator.
func (rc *Receiver) enqueue(ctx context.Context, arrivals []arrival) error {
	for len(arrivals) > 0 {
		jobs := make([]queue.Job, len(arrivals))
		for i, a := range arrivals {
			jobs[i] = a.job(a.names, a.fingerprint)
		}
		_, err := rc.queue.Enqueue(ctx, jobs...)
		conflict, found := errors.AsType[*queue.ConflictError](err)
		if !found {
			return err
		}
		var copies, others []arrival
		for i, a := range arrivals {
			if _, isCopy := slices.BinarySearch(conflict.Jobs, i); isCopy {
				copies = append(copies, a)
			} else {
				others = append(others, a)
			}
		}
		if err := rc.hold(ctx, copies); err != nil {
			return err
		}
		arrivals = others
	}
	return nil
}

func (rc *Receiver) hold(ctx context.Context, copies []arrival) error {
	rc.refusals.WithLabelValues("replay").Add(float64(len(copies)))
	if rc.config.MergeIdentical {
		return nil
	}
	jobs := make([]queue.Job, len(copies))
	for i, a := range copies {
		name := "held " + a.names[len(a.names)-1] + a.fingerprint
		// Once released, it must not look to the app like the event whose id it may have.
		sum := sha256.Sum256([]byte(name))
		a.Key = printable(fmt.Sprintf("%s~%x", a.Key, sum[:6]))
		jobs[i] = a.job([]string{name}, "")
	}
	group := copies[0].names[len(copies[0].names)-1]
	reason := fmt.Sprintf("held as a possible replay: an earlier event had its signed content or its id, and what is not signed differs. "+
		"Redrive it by its id if the provider did send it. It came as %q, with %q", copies[0].Type, copies[0].Headers)
	_, err := rc.queue.Hold(ctx, rc.config.Queue.Name+" "+group, reason, jobs...)
	return err
}
