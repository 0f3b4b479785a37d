package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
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
	namedPlaceholder    = "${HOOKGAUGE_ID_"
)

// carrierField is added to a sample that has no other place for the event id, which must be in
// the body for a downstream call to be matched to its event.
const carrierField = "hookgauge_event_id"

// Template makes events from a sample. It is safe for concurrent use.
type Template struct {
	provider *Provider
	story    *Story
	parts    []part
	size     int
	form     bool
	// standIn is the event id in place of its placeholder, and unique has the keys of the provider's unique values.
	standIn string
	unique  []string
	// object is the index of the object's id among the story's values.
	object int
	// sampled is that id as the sample has it.
	sampled string
	// happened is the sample's own time, or zero.
	happened time.Time
	// batched says that the sample holds several events. Only the first gets fresh ids, so only it is sent.
	batched bool
	// idPath and objectPath are set where no part does the work.
	idPath, objectPath string
	// timeless spares a search of the whole body for a time that the sample lacks.
	timeless bool
}

// Template prepares a JSON or form sample; nil means the provider's own. Events differ from the sample
// only in their ids, their mail addresses and their times, each of which keeps its form. The object id goes
// where its placeholder stands, or else where the provider keeps it and wherever else it recurs.
func (p *Provider) Template(sample []byte) (*Template, error) {
	story, err := p.Story([][]byte{sample}, Freshness{Mail: true})
	if err != nil {
		return nil, err
	}
	return story.Step(0), nil
}

// newStep finds where a sample has its ids, and returns it well formed.
func (s *Story) newStep(sample []byte) (*Template, document, error) {
	p := s.provider
	if sample == nil {
		sample = []byte(p.Event.Sample)
	}
	text := string(decodeText(sample))
	trimmed := strings.TrimSpace(text)
	t := &Template{provider: p, story: s, standIn: newID(p.Event.ID.Shape)}
	if t.form = !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "["); t.form {
		text = trimmed
	}
	objectShape := p.objectShape(text)
	filled, err := s.fillPlaceholders(text, t.standIn, objectShape)
	trial := document{[]byte(filled), t.form}
	if err = cmp.Or(err, trial.check()); err != nil {
		return nil, trial, err
	}
	t.batched = !t.form && p.Event.Batch != "" && gjson.GetBytes(trial.bytes, p.Event.Batch).Get("#").Int() > 1
	if t.object, t.sampled = s.object, ObjectIDPlaceholder; !strings.Contains(text, ObjectIDPlaceholder) {
		t.findObject(trial, objectShape)
	}
	old, hasID := trial.get(p.Event.ID.Path)
	switch {
	case old == t.standIn:
	case hasID, p.Event.ID.Path != "" && !p.Event.ID.Informal && !t.form && t.fitsBatch(trial):
		t.idPath = p.Event.ID.Path
	case strings.Contains(text, EventIDPlaceholder):
	case strings.HasPrefix(trimmed, "["):
		t.idPath = "0." + carrierField
	default:
		t.idPath = carrierField
	}
	t.discover(trial)
	return t, trial, nil
}

func (t *Template) findObject(sample document, fallback string) {
	s, p := t.story, t.provider
	for _, path := range append([]string{p.Event.ObjectID.Path}, p.Stories.Objects...) {
		if old, ok := sample.get(path); ok && old != "" {
			t.objectPath, t.sampled, t.object = path, old, s.add(old, shapeLike(old, fallback))
			return
		}
	}
	t.sampled, t.object, s.values = "", len(s.values), append(s.values, value{shape: fallback})
}

// SampledObject is the id, or the placeholder, that the sample itself has for its object. It is empty if there is none.
func (t *Template) SampledObject() string { return t.sampled }

func (t *Template) compile(sample document) error {
	t.size = len(sample.bytes)
	t.split(sample)
	trial := t.New()
	if !bytes.Contains(trial.Body, []byte(trial.ID)) {
		return fmt.Errorf("the sample has no place for the event id: put %s in it", EventIDPlaceholder)
	}
	t.timeless = !trial.SetTime(time.Now()) || t.timeIsOfObject() && len(t.story.steps) > 1
	return nil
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

// NewEventID returns a fresh event id in the provider's shape.
func (p *Provider) NewEventID() string { return newID(p.Event.ID.Shape) }

// NewObjectID returns a fresh object id in the sample's shape.
func (t *Template) NewObjectID() string {
	return drawID(t.story.values[t.object].shape, t.story.fresh.Tag, nil)
}

// New returns a fresh event, about a fresh object, that happened now.
func (t *Template) New() *Event { return t.About(t.NewObjectID()) }

// About returns a fresh event about the given object.
func (t *Template) About(objectID string) *Event {
	return t.With(t.story.newEventID(), objectID, time.Now())
}

// With returns the event with the given ids, which happened at the given time. The ids replace
// placeholders as they are, so they must need no escaping.
func (t *Template) With(id, objectID string, at time.Time) *Event {
	fresh := Fresh{Values: []string{objectID}}
	if len(t.story.values) > 1 {
		fresh = t.story.freshValues(id, objectID)
		fresh.Values[t.object] = objectID
	}
	return t.render(id, t.story.withNames(fresh), moment{happened: at, shift: at.Sub(t.happened)})
}

func (t *Template) render(id string, fresh Fresh, at moment) *Event {
	e, objectID := t.provider.Wrap(id, t.fill(id, fresh.Values, at)), fresh.Values[t.object]
	e.ObjectID, e.Fresh = objectID, fresh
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
		e.SetTime(at.happened)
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
