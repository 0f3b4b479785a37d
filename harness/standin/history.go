package standin

import (
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// history is the events that bear on a call: those that have happened, oldest first, and those still to come.
type history struct {
	past, future []gjson.Result
	values       map[string]string
}

func historyOf(p *provider.Provider, stories []Story) (h history) {
	for _, story := range stories {
		happened := len(story.Bodies)
		if story.Happened != nil {
			happened = story.Happened()
		}
		for i, body := range story.Bodies {
			if i < happened {
				h.past = append(h.past, parse(body))
			} else {
				h.future = append(h.future, parse(body))
			}
		}
		if story.Values != nil {
			h.values = story.Values
		}
	}
	// Lone events about one object are stories of their own, made in any order.
	if field := p.Event.Time; len(stories) > 1 {
		when := func(event gjson.Result) time.Time {
			at, _ := field.Unit.Parse(event.Get(field.Path).String())
			return at
		}
		slices.SortStableFunc(h.past, func(a, b gjson.Result) int { return when(a).Compare(when(b)) })
	}
	return h
}

// parse reads a JSON body, or a form as an object.
func parse(body []byte) gjson.Result {
	if value := gjson.ParseBytes(body); value.IsObject() {
		return value
	}
	form, _ := url.ParseQuery(string(body)) // keeps the fields that it can read
	object := "{}"
	for name := range form {
		object = jsondata.Set(object, gjson.Escape(name), jsondata.Quote(form.Get(name)))
	}
	return gjson.Parse(object)
}

// newestFirst lists what has happened, newest first, and then what is to come. An object that an event names
// exists already, in the first state that it is going to show.
func (h history) newestFirst() []gjson.Result {
	events := slices.Clone(h.past)
	slices.Reverse(events)
	return append(events, h.future...)
}

// find returns the present state of the object at path whose key has the given value.
func (h history) find(path, key, value string) (gjson.Result, bool) {
	for _, event := range h.newestFirst() {
		if object := event.Get(path); value != "" && object.Get(key).String() == value {
			return object, true
		}
	}
	return gjson.Result{}, false
}
