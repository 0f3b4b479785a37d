// Package flow reads flows, the events that a provider sends for one story, and says in which ways their
// delivery can be disturbed. It sends nothing.
package flow

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Flow is the events of one story, in their true order. It is safe for concurrent use.
type Flow struct {
	// Name is a built-in flow's name, or a file's.
	Name, Title string
	// Named is set if the user asked for the flow, and so expects it to have an effect.
	Named bool
	// Inferred is set if hookgauge only tries it, so that the app may never get such events.
	Inferred bool
	Origin   config.Origin
	Steps    []Step
	// IDs are the texts of the samples that the flow names, by their names.
	IDs map[string]string
	// Expect holds at the end of every play of the whole flow.
	Expect map[string]config.Expected
	// Values are the named texts that stay, such as its price.
	Values map[string]string

	// Text is its file.
	Text []byte

	provider *provider.Provider
	story    *provider.Story
	fresh    provider.Freshness
}

// Step is one event of a flow.
type Step struct {
	outcome.Step
	// Expect holds after it in a clean play.
	Expect map[string]config.Expected
	Beside *config.Control
	// Place says where its sample is.
	Place   string
	Headers signature.Headers
	Sample  []byte
}

// New makes a flow of the steps' samples.
func New(p *provider.Provider, name string, steps []Step, fresh provider.Freshness) (*Flow, error) {
	samples := make([][]byte, len(steps))
	for i, step := range steps {
		samples[i] = step.Sample
	}
	story, err := p.Story(samples, fresh)
	if err != nil {
		return nil, err
	}
	f := &Flow{Name: name, Steps: steps, IDs: fresh.Named, provider: p, story: story, fresh: fresh}
	for i, event := range f.Tell(time.Now(), false).Events {
		steps[i].Type = event.Kind()
		if steps[i].Type == "" {
			steps[i].Type = steps[i].Place
		}
		paid, _ := f.paymentStatus(event)
		steps[i].Payment = slices.Contains(p.Stories.Payments, event.Kind()) && paid
	}
	return f, nil
}

// Template makes lone events from a step's sample. They still need its Headers.
func (f *Flow) Template(step int) *provider.Template { return f.story.Step(step) }

// Tell returns the events with fresh values; see [provider.Story.Tell].
func (f *Flow) Tell(now time.Time, tied bool) provider.Telling {
	telling := f.story.Tell(now, tied)
	for i, event := range telling.Events {
		for _, header := range f.Steps[i].Headers {
			event.Headers.Set(header.Name, header.Value)
		}
	}
	return telling
}

// paymentStatus reports whether the event leaves a payment made, and whether it is one that could say either.
func (f *Flow) paymentStatus(event *provider.Event) (paid, open bool) {
	unpaid := f.provider.Stories.Unpaid
	status, stated := event.Get(provider.Field{Path: unpaid.Path})
	open = stated && (status == unpaid.Is || status == unpaid.Paid) && slices.Contains(f.provider.Stories.Payments, event.Kind())
	for path, want := range unpaid.When {
		value, _ := event.Get(provider.Field{Path: path})
		open = open && value == want
	}
	return !stated || status != unpaid.Is, open
}

// Checkouts lists the steps that may come before their money does. A step that follows a payment cannot.
func (f *Flow) Checkouts() (steps []int) {
	for i, event := range f.Tell(time.Now(), false).Events {
		if _, open := f.paymentStatus(event); open {
			return []int{i}
		}
		if f.Steps[i].Payment {
			break
		}
	}
	return nil
}

// SetPaid makes an event of one of the Checkouts say that its money has come, or has not.
func (f *Flow) SetPaid(event *provider.Event, paid bool) {
	unpaid := f.provider.Stories.Unpaid
	event.Set(provider.Field{Path: unpaid.Path}, map[bool]string{true: unpaid.Paid, false: unpaid.Is}[paid])
}

// OnePayment lists the pairs of steps that tell of the same payment.
func (f *Flow) OnePayment() (pairs [][2]int) {
	events := f.Tell(time.Now(), false).Events
	ids := make([][]string, len(events))
	for i, event := range events {
		for _, path := range f.provider.Stories.PaymentIDs {
			if id, _ := event.Get(provider.Field{Path: path}); id != "" && id != "null" && f.Steps[i].Payment {
				ids[i] = append(ids[i], id)
			}
		}
		for earlier := range i {
			if slices.ContainsFunc(ids[i], func(id string) bool { return slices.Contains(ids[earlier], id) }) {
				pairs = append(pairs, [2]int{earlier, i})
			}
		}
	}
	return pairs
}

// Successive lists the steps that the next one follows with news of the same object.
func (f *Flow) Successive() (steps []int) {
	events := f.Tell(time.Now(), false).Events
	for i := range len(events) - 1 {
		if events[i].ObjectID == events[i+1].ObjectID {
			steps = append(steps, i)
		}
	}
	return steps
}
