package conformance

import (
	"cmp"
	"context"
	"net/http"
	"testing"

	"github.com/hookgauge/hookgauge/harness/config"
	harness "github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/sender"
)

// Sender is a webhook sender to be judged. Each function is the control of its name, and is called from many goroutines.
type Sender struct {
	// Handler, if set, serves the reference sender's API, and takes the place of the functions.
	Handler http.Handler
	// Subscribe registers an endpoint and returns its id. It is nil if each event names its own URL.
	Subscribe   func(url, secret string) (endpointID string, err error)
	Unsubscribe func(endpointID string) error
	// Emit has the sender send one event.
	Emit func(context.Context, Event) error
	// DeadLetters, if set, counts one event's dead letters, which unlocks the effects tier.
	DeadLetters func(eventID string) int
	Redrive     func(eventID string) error
	// Provider says how the sender signs. By default that is recognised from a delivery.
	Provider string
	// Config holds any further setting of the sender section, such as its policy.
	Config  config.Sender
	Options check.Options
}

// Event is what a sender is asked to send. Its payload must carry ID and Text.
type Event struct {
	ID, Text string
	// EndpointID is what Subscribe returned for EndpointURL, which verifies with Secret.
	EndpointID, EndpointURL, Secret string
}

// Test runs each check as a subtest. It fails t, with the report as the terminal shows it, unless the verdict is a pass.
func (s Sender) Test(t testing.TB) *reports.Report {
	t.Helper()
	var started servers
	defer started.close()
	return s.plan(&started).Test(t)
}

// Specs adds the checks to a Ginkgo suite, one spec for each. Call it where you would call Describe.
func (s Sender) Specs() bool { return s.plan(new(servers)).Specs() }

func (s Sender) plan(started *servers) check.Plan {
	cfg := s.Config
	controls := &cfg.Controls
	if cfg.Provider = cmp.Or(s.Provider, cfg.Provider); s.Handler != nil {
		cfg.URL = config.Template(started.serve(s.Handler))
	}
	if s.Subscribe != nil {
		controls.Subscribe = started.control("subscribe", func(r *http.Request) (string, error) {
			id, err := s.Subscribe(r.FormValue(config.EndpointURL), r.FormValue(config.Secret))
			return jsondata.Quote(id), err
		}, config.EndpointURL, config.Secret)
	}
	if s.Emit != nil {
		values := []string{config.EventID, config.Text, config.EndpointURL, config.Secret}
		if controls.Subscribe != nil || cfg.URL != "" {
			values = append(values, config.EndpointID)
		}
		controls.Emit = started.control("emit", func(r *http.Request) (string, error) {
			return "", s.Emit(r.Context(), Event{
				ID: r.FormValue(config.EventID), Text: r.FormValue(config.Text),
				EndpointID: r.FormValue(config.EndpointID), EndpointURL: r.FormValue(config.EndpointURL), Secret: r.FormValue(config.Secret),
			})
		}, values...)
	}
	controls.Unsubscribe = started.action("unsubscribe", s.Unsubscribe, config.EndpointID, controls.Unsubscribe)
	controls.DeadLetters = started.counter("dead-letters", s.DeadLetters, controls.DeadLetters)
	controls.Redrive = started.action("redrive", s.Redrive, config.EventID, controls.Redrive)
	return sender.Plan(harness.Options{Config: cfg}, s.Options)
}
