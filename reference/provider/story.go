package provider

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Stories is what a provider's events say about each other.
type Stories struct {
	// Objects are further paths of the object's id, for events that have none at event.object_id.
	Objects []string `yaml:"objects"`
	// Unique are the paths of other values that no two real events share, and that an app may therefore hold unique.
	Unique []string `yaml:"unique"`
	// Kind is the path that names the kind of an event's object, and Prefixes start the ids of each kind.
	Kind     string            `yaml:"kind"`
	Prefixes map[string]string `yaml:"prefixes"`
	// Payments are the types of the events that say that money has arrived.
	Payments []string `yaml:"payments"`
	// PaymentIDs are paths. Two payment events that share a value at any of them are about one payment.
	PaymentIDs []string `yaml:"payment_ids"`
	Unpaid     Unpaid   `yaml:"unpaid"`
}

// Unpaid says how an event of a payment's type tells that the money has not arrived yet.
type Unpaid struct {
	// Path has the value Is, in place of Paid.
	Path string `yaml:"path"`
	Is   string `yaml:"is"`
	Paid string `yaml:"paid"`
	// When lists the values, by path, without which paid and unpaid may rightly do the same.
	When map[string]string `yaml:"when"`
}

// Freshness says which of the samples' values are made anew, beyond the ids of the events and of their objects.
type Freshness struct {
	// Named are texts or numbers in the samples, by name. A sample may also write ${HOOKGAUGE_ID_NAME}.
	Named map[string]string
	// References are the other ids of the provider's shapes, such as a customer's. Prices and products stay.
	References bool
	// Mail is every mail address.
	Mail bool
	// Kept are values that stay, whatever they look like.
	Kept []string
	// Tag is put into every fresh id whose form has room for it.
	Tag string
}

// Story is the samples of events that belong together, in their true order. It is safe for concurrent use.
type Story struct {
	provider *Provider
	fresh    Freshness
	steps    []*Template
	values   []value
	// byText finds a value by the text that stands for it in the samples, and named by its name.
	byText, named map[string]int
	// loose are the texts that are also found inside other text.
	loose []string
	// object is the value of ${HOOKGAUGE_OBJECT_ID}.
	object int
}

// value is something that is fresh each time a story is told, and the same wherever it recurs.
type value struct {
	shape, name string
	// perEvent is set if it also differs between two events about one object.
	perEvent bool
}

// Telling is one story with fresh values.
type Telling struct {
	Events []*Event
	Fresh
}

// Fresh is the values that were made for one telling.
type Fresh struct {
	// Values are in the same order for every telling of a story.
	Values []string
	// Named has the named ones, by their names in upper case.
	Named map[string]string
}

// SampleError says which of a story's samples is unusable.
type SampleError struct {
	Index int
	Err   error
}

func (e *SampleError) Error() string { return e.Err.Error() }
func (e *SampleError) Unwrap() error { return e.Err }

// Story prepares JSON or form samples; a nil one is the provider's own. An error about one is a *SampleError.
func (p *Provider) Story(samples [][]byte, fresh Freshness) (*Story, error) {
	s := &Story{provider: p, fresh: fresh, byText: map[string]int{}, named: map[string]int{}, object: -1}
	for _, name := range slices.Sorted(maps.Keys(fresh.Named)) {
		text := fresh.Named[name]
		at := s.add(text, shapeOfValue(text))
		s.named[strings.ToUpper(name)], s.values[at].name = at, strings.ToLower(name)
		if len(text) >= distinctive {
			s.loose = append(s.loose, text)
		}
	}
	texts := make([]document, len(samples))
	for i, sample := range samples {
		step, text, err := s.newStep(sample)
		if err != nil {
			return nil, &SampleError{i, err}
		}
		s.steps, texts[i] = append(s.steps, step), text
	}
	// Only now are all the values known that a sample may share with a later one.
	for i, step := range s.steps {
		if err := step.compile(texts[i]); err != nil {
			return nil, &SampleError{i, err}
		}
	}
	return s, nil
}

// add makes a text of the samples a fresh value, unless it is one already.
func (s *Story) add(text, shape string) int {
	at, known := s.byText[text]
	if !known {
		at = len(s.values)
		s.values, s.byText[text] = append(s.values, value{shape: shape}), at
	}
	return at
}

// standIn returns a text that stands for a value wherever a placeholder did.
func (s *Story) standIn(at int) string {
	text := newID(s.values[at].shape)
	s.byText[text], s.loose = at, append(s.loose, text)
	return text
}

// fillPlaceholders makes a sample well formed.
func (s *Story) fillPlaceholders(sample, eventID, objectShape string) (string, error) {
	if strings.Contains(sample, ObjectIDPlaceholder) {
		if s.object < 0 {
			s.object, s.values = len(s.values), append(s.values, value{shape: objectShape})
		}
		sample = strings.ReplaceAll(sample, ObjectIDPlaceholder, s.standIn(s.object))
	}
	for name, at := range s.named {
		if placeholder := namedPlaceholder + name + "}"; strings.Contains(sample, placeholder) {
			sample = strings.ReplaceAll(sample, placeholder, s.standIn(at))
		}
	}
	if _, rest, found := strings.Cut(sample, namedPlaceholder); found {
		name, _, _ := strings.Cut(rest, "}")
		return "", fmt.Errorf("the sample holds %s%.40s}, and the flow's ids name no such value", namedPlaceholder, name)
	}
	return strings.ReplaceAll(sample, EventIDPlaceholder, eventID), nil
}

// Step is the template of one of the samples. Each of its events is part of a telling of its own.
func (s *Story) Step(i int) *Template { return s.steps[i] }

// Tell returns every event with fresh values. The last happened at now, and each other one at least a
// second before the next; or, if tied, all of them in that same second, a millisecond apart.
func (s *Story) Tell(now time.Time, tied bool) Telling {
	values := make([]string, len(s.values))
	for i, v := range s.values {
		values[i] = drawID(v.shape, s.fresh.Tag, nil)
	}
	telling := Telling{Fresh: s.withNames(Fresh{Values: values})}
	times := make([]time.Time, len(s.steps))
	first := slices.IndexFunc(s.steps, func(step *Template) bool { return !step.happened.IsZero() })
	for i, step := range s.steps {
		if times[i] = step.happened; i == 0 && first >= 0 {
			times[i] = s.steps[first].happened
		}
		if i > 0 && times[i].Unix() <= times[i-1].Unix() {
			times[i] = times[i-1].Add(time.Second)
		}
	}
	last := times[len(times)-1]
	for i, step := range s.steps {
		at := moment{happened: now.Add(times[i].Sub(last)), shift: now.Sub(last)}
		if tied {
			at.happened = now.Truncate(time.Second).Add(time.Duration(i) * time.Millisecond)
		}
		telling.Events = append(telling.Events, step.render(s.newEventID(), telling.Fresh, at))
	}
	return telling
}

func (s *Story) newEventID() string { return drawID(s.provider.Event.ID.Shape, s.fresh.Tag, nil) }

// freshValues derives the values from the ids, so that the same ids always give the same event.
func (s *Story) freshValues(eventID, objectID string) Fresh {
	fresh := Fresh{Values: make([]string, len(s.values))}
	var ofEvent, ofObject *rand.Rand
	for i, v := range s.values {
		source, seed := &ofObject, objectID
		if v.perEvent {
			source, seed = &ofEvent, "event "+eventID
		}
		if *source == nil {
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(seed)) // a hash takes everything
			*source = rand.New(rand.NewPCG(hash.Sum64(), 0))
		}
		fresh.Values[i] = drawID(v.shape, s.fresh.Tag, *source)
	}
	return s.withNames(fresh)
}

func (s *Story) withNames(fresh Fresh) Fresh {
	for name, at := range s.named {
		if fresh.Named == nil {
			fresh.Named = map[string]string{}
		}
		fresh.Named[name] = fresh.Values[at]
	}
	return fresh
}

// objectShape is the shape of an id of the sample's kind of object, for a sample that shows none.
func (p *Provider) objectShape(sample string) string {
	kind, _ := document{bytes: []byte(strings.ReplaceAll(sample, ObjectIDPlaceholder, "0"))}.get(p.Stories.Kind)
	if prefix := p.Stories.Prefixes[kind]; prefix != "" {
		return prefix + "{alnum:24}"
	}
	return cmp.Or(p.Event.ObjectID.Shape, uuidShape)
}
