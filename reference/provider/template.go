package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// The placeholders of a sample event.
const (
	EventIDPlaceholder  = "${HOOKGAUGE_EVENT_ID}"
	ObjectIDPlaceholder = "${HOOKGAUGE_OBJECT_ID}"
)

// carrierField is added to a sample that has no other place for the event id, which must be in
// the body for a downstream call to be matched to its event.
const carrierField = "hookgauge_event_id"

// Template makes events from a sample. It is safe for concurrent use.
type Template struct {
	provider    *Provider
	sample      string
	form        bool
	objectShape string
	// batched says that the sample holds several events. Only the first gets fresh ids, so only it is sent.
	batched bool
	// idPath and objectPath are set where no placeholder does the work.
	idPath, objectPath string
	// timeless spares a search of the whole body for a time that the sample lacks.
	timeless bool
}

// Template prepares a JSON or form sample; nil means the provider's own. Events differ from the
// sample only in their ids and time. The object id goes where its placeholder stands, or else
// where the provider keeps it.
func (p *Provider) Template(sample []byte) (*Template, error) {
	if sample == nil {
		sample = []byte(p.Event.Sample)
	}
	t := &Template{provider: p, sample: string(decodeText(sample)), objectShape: p.Event.ObjectID.Shape}
	trimmed := strings.TrimSpace(t.sample)
	if t.form = !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "["); t.form {
		t.sample = trimmed
	}
	id := newID(p.Event.ID.Shape)
	trial := document{t.fill(id, newID(t.objectShape)), t.form}
	if err := trial.check(); err != nil {
		return nil, err
	}
	t.batched = !t.form && p.Event.Batch != "" && gjson.GetBytes(trial.bytes, p.Event.Batch).Get("#").Int() > 1
	if old, ok := trial.get(p.Event.ObjectID.Path); ok && !strings.Contains(t.sample, ObjectIDPlaceholder) {
		t.objectPath, t.objectShape = p.Event.ObjectID.Path, shapeLike(old, t.objectShape)
	}
	old, hasID := trial.get(p.Event.ID.Path)
	switch {
	case old == id:
	case hasID, p.Event.ID.Path != "" && !p.Event.ID.Informal && !t.form && t.fitsBatch(trial):
		t.idPath = p.Event.ID.Path
	case strings.Contains(t.sample, EventIDPlaceholder):
	case strings.HasPrefix(trimmed, "["):
		t.idPath = "0." + carrierField
	default:
		t.idPath = carrierField
	}
	if !bytes.Contains(t.With(id, "1", time.Now()).Body, []byte(id)) {
		return nil, fmt.Errorf("the sample has no place for the event id: put %s in it", EventIDPlaceholder)
	}
	t.timeless = !t.New().SetTime(time.Now())
	return t, nil
}

// fitsBatch reports whether the sample has the provider's array of events, if there is one.
func (t *Template) fitsBatch(sample document) bool {
	batch := t.provider.Event.Batch
	return batch == "" || gjson.GetBytes(sample.bytes, batch).IsArray()
}

func (d document) check() error {
	if !d.form {
		var syntax *json.SyntaxError
		if err := json.Unmarshal(d.bytes, new(json.RawMessage)); errors.As(err, &syntax) {
			return fmt.Errorf("the sample is not valid JSON: line %d: %w", 1+bytes.Count(d.bytes[:syntax.Offset], []byte("\n")), err)
		}
		return nil
	}
	if _, err := url.ParseQuery(string(d.bytes)); err != nil || !bytes.Contains(d.bytes, []byte("=")) || bytes.ContainsAny(d.bytes, "\n<") {
		return errors.New("the sample is not a JSON object, a JSON array or a URL-encoded form")
	}
	return nil
}

func (t *Template) fill(id, objectID string) []byte {
	// One pass into one buffer, since a load run does this for every request.
	body := make([]byte, 0, len(t.sample)+2*(len(id)+len(objectID)))
	for rest := t.sample; rest != ""; {
		length := 1
		switch {
		case strings.HasPrefix(rest, EventIDPlaceholder):
			body, length = append(body, id...), len(EventIDPlaceholder)
		case strings.HasPrefix(rest, ObjectIDPlaceholder):
			body, length = append(body, objectID...), len(ObjectIDPlaceholder)
		default:
			plain, _, _ := strings.Cut(rest[1:], "$")
			length += len(plain)
			body = append(body, rest[:length]...)
		}
		rest = rest[length:]
	}
	return slices.Clip(body)
}

// NewEventID returns a fresh event id in the provider's shape.
func (p *Provider) NewEventID() string { return newID(p.Event.ID.Shape) }

// NewObjectID returns a fresh object id in the sample's shape.
func (t *Template) NewObjectID() string { return newID(t.objectShape) }

// New returns a fresh event, about a fresh object, that happened now.
func (t *Template) New() *Event { return t.About(t.NewObjectID()) }

// About returns a fresh event about the given object.
func (t *Template) About(objectID string) *Event {
	return t.With(t.provider.NewEventID(), objectID, time.Now())
}

// With returns the event with the given ids, which happened at the given time. The ids replace
// placeholders as they are, so they must need no escaping.
func (t *Template) With(id, objectID string, at time.Time) *Event {
	e := t.provider.Wrap(id, t.fill(id, objectID))
	e.ObjectID = objectID
	if t.form {
		e.Headers.Set("Content-Type", signature.FormType)
	} else if e.IsForm() {
		e.Headers.Set("Content-Type", "application/json")
	}
	if t.objectPath != "" {
		e.Body = e.document().set(t.objectPath, objectID)
	}
	if t.idPath != "" {
		e.Body = e.document().set(t.idPath, id)
	}
	if t.batched {
		e.Body = t.joinItems(e)
	}
	if !t.timeless {
		e.SetTime(at)
	}
	return e
}

// Batch returns one event that delivers all of events, under the ids of the first.
func (t *Template) Batch(events ...*Event) (*Event, error) {
	path := t.provider.Event.Batch
	if path == "" || len(events) == 0 || !t.fitsBatch(events[0].document()) {
		return nil, fmt.Errorf("%s events of this kind do not come in batches", t.provider.Title)
	}
	batch := events[0].Clone()
	batch.Body = t.joinItems(events...)
	return batch, nil
}

// joinItems returns the first event's body with the first item of each event as its batch.
func (t *Template) joinItems(events ...*Event) []byte {
	path := t.provider.Event.Batch
	items := make([]string, len(events))
	for i, e := range events {
		items[i] = gjson.GetBytes(e.Body, path).Get("0").Raw
	}
	array := []byte("[" + strings.Join(items, ",") + "]")
	if path == wholeBody {
		return array
	}
	joined, _ := sjson.SetRawBytes(events[0].Body, path, array) // the path leads to an array
	return joined
}

const wholeBody = "@this"
