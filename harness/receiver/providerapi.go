package receiver

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/flow/builtin"
	"github.com/hookgauge/hookgauge/harness/flow/stripe"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/standin"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// providerAPI is the part of the downstream that stands in for the provider's own API.
type providerAPI struct {
	api standin.API
	// playing is set once the provider is known.
	playing atomic.Pointer[provider.Provider]
	// asked is the API version of the target's latest call.
	asked atomic.Pointer[string]
}

func (a *providerAPI) answer(call scripted.Call) scripted.Reply {
	p := a.playing.Load()
	if p == nil {
		return scripted.OK()
	}
	if version := call.Header.Get("Stripe-Version"); version != "" {
		a.asked.Store(&version)
	}
	answer, known := a.api.Answer(p, standin.Request{Method: call.Method, Host: call.Host, URI: call.URI, Header: call.Header, Body: call.Body})
	if !known {
		return scripted.OK()
	}
	return scripted.Status(answer.Status).WithBody("application/json", []byte(answer.Body))
}

// redirectProviderAPI keeps an app that is sent whole stories from asking the real provider about them.
func (r *Run) redirectProviderAPI() {
	cfg, hosts := &r.Config, standin.Hosts(r.Provider)
	own := *cmp.Or(cfg.Downstream, &config.Downstream{})
	switch {
	case cfg.Start == nil || cfg.Start.InContainer() || own.Hosts != nil || len(hosts) == 0 || len(r.Flows)+len(cfg.Watch) == 0:
	case cfg.Downstream != nil || len(cfg.Watch) > 0:
		own.Hosts = hosts
		cfg.Downstream = &own
	default:
		// A downstream that nobody declared must not pass for a way to see effects.
		r.APIHosts = hosts
	}
}

// publish lets the target read the events' objects from the API. happened says how many have happened; nil means all.
func (s *Scenario) publish(happened func() int, values map[string]string, events ...*Event) {
	if s.downstream == nil || len(standin.Hosts(s.Provider)) == 0 {
		return
	}
	story := standin.Story{Happened: happened, Values: values}
	for _, event := range events {
		story.Bodies = append(story.Bodies, event.Body)
	}
	s.downstream.playing.Store(s.Provider)
	s.downstream.api.Add(s.Provider, story)
}

// publishAlone comes with a lone event's first delivery, since scenarios change it until then.
func (s *Scenario) publishAlone(event *Event) {
	if event.play != nil || event.attempts.Load() > 0 {
		return
	}
	var values map[string]string
	if len(s.Flows) > 0 {
		values = s.Flows[0].Values
	}
	s.publish(nil, values, event)
}

// chooseVersionAndBaseline gives built-in events an API version that suits the target, unless the user has named one.
func (s *Scenario) chooseVersionAndBaseline() {
	field, named := s.Provider.Event.APIVersion, s.Config.APIVersion
	if named != "" && s.ownSample && len(s.Flows) == 0 {
		s.Samples[0] = withVersion(s.Samples[0], field, named)
	}
	builtIn := slices.IndexFunc(s.Flows, func(f *flow.Flow) bool { return builtin.Claims(f.Name) })
	if named != "" || builtIn < 0 || len(s.Provider.Event.APIVersions) == 0 || !s.HasKey {
		s.chooseBaseline()
		return
	}
	sample := stepOf(s.Flows[builtIn], 0)
	send := func(sample Sample) Delivery {
		return s.Attempt(s.Prepare(s.Track(sample.New())), Variant{disturbed: true})
	}
	answer := send(sample)
	for s.StillBooting(s.Scene, answer.Status) {
		answer = send(sample)
	}
	if answer.Status >= 400 && !send(sample).Accepted() {
		takes := func(version string) bool { return send(withVersion(sample, field, version)).Accepted() }
		if at := slices.IndexFunc(s.Provider.Event.APIVersions, takes); at >= 0 {
			s.useVersion(s.Provider.Event.APIVersions[at], "the target refused the usual one")
		}
	}
	s.chooseBaseline()
	if s.downstream == nil || s.Config.APIVersion != "" {
		return
	}
	// An app is written for the shapes that its SDK asks for.
	if asked := s.downstream.asked.Load(); asked != nil && !stripe.SinceBasil(*asked) {
		s.useVersion(*asked, "the target's calls to the API ask for it")
		s.chooseBaseline()
	}
}

func withVersion(sample Sample, field provider.Field, version string) Sample {
	return sample.edited(func(event *provider.Event) { event.Set(field, version) })
}

// useVersion reads the built-in flows again.
func (s *Scenario) useVersion(version, reason string) {
	cfg := s.Config
	cfg.APIVersion = version
	flows, err := flow.Loader{Provider: s.Provider, Config: &cfg, Tag: s.RunID}.Load()
	if err != nil {
		return // the version is the target's text, and may be none
	}
	for i, f := range flows {
		if builtin.Claims(f.Name) {
			s.Flows[i] = f
		}
	}
	if s.Config.APIVersion = version; s.ownSample {
		s.Samples = []Sample{stepOf(s.Flows[0], 0)}
	}
	s.Note("built-in events carry the API version %s, since %s; receiver.api_version names another", version, reason)
}
