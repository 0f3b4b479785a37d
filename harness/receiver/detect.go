package receiver

import (
	"cmp"
	"slices"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// likeliest settles a tie between providers that sign alike.
var likeliest = []string{provider.Generic, "stripe", "standard-webhooks", "github", "shopify", "slack"}

// detect finds the provider whose events the target takes. If there is none it leaves generic in place,
// and the baseline then says why.
func (s *Scenario) detect() {
	first := s.Attempt(s.NewEvent(), Variant{})
	if first.Status == 0 && (!first.Connected || first.TimedOut()) {
		return
	}
	found := s.Speaker
	switch {
	case !first.Accepted():
		found = s.findSpeaker((*Scenario).takesEvents)
	case !s.refusesStranger():
		// Some targets answer 2xx when their own signature header is absent, and so to every other provider.
		if found = s.findSpeaker(func(trial *Scenario) bool { return trial.refusesStranger() && trial.takesEvents() }); found == nil {
			s.note("the target answers 2xx to anything, so it is tested as the provider generic; name another with --provider")
		}
	}
	if found != nil {
		s.Speaker = found
		s.note("the target speaks %s; --provider %[1]s skips the search", found.Provider.Name)
	}
}

func (s *Scenario) refusesStranger() bool { return !s.Deliver(s.NewEvent(), s.WrongKey()).Accepted() }

// findSpeaker tries every other provider that suits the key and does not send the secret itself, and
// returns the likeliest that fits.
func (s *Scenario) findSpeaker(fits func(*Scenario) bool) *Speaker {
	candidates := slices.DeleteFunc(provider.All(), func(p *provider.Provider) bool { return p.Signature.Traits().SendsSecret })
	rank := func(p *provider.Provider) uint { return uint(slices.Index(likeliest, p.Name)) } // absent sorts last
	slices.SortStableFunc(candidates, func(a, b *provider.Provider) int { return cmp.Compare(rank(a), rank(b)) })

	accepted := make([]*Speaker, len(candidates))
	s.Parallel(len(candidates), func(i int) {
		speaker, err := newSpeaker(candidates[i], s.keys.Signing, &s.Config, s.contract)
		if err != nil || speaker.Scheme.Traits().SendsSecret {
			return
		}
		if fits(s.speaking(speaker)) {
			accepted[i] = speaker
		}
	})
	return cmp.Or(accepted...)
}

// takesEvents reports whether the target takes a valid event, if need be under another API version.
func (s *Scenario) takesEvents() bool {
	layout := s.Provider.Event
	return s.Deliver(s.NewEvent(), Variant{}).Accepted() || slices.ContainsFunc(layout.APIVersions, func(version string) bool {
		event := s.NewEvent()
		return event.Set(layout.APIVersion, version) && s.Deliver(event, Variant{}).Accepted()
	})
}

// speaking returns the scenario as it would be with another provider or key.
func (s *Scenario) speaking(speaker *Speaker) *Scenario {
	return &Scenario{s.Scene, &Run{
		Settings: s.Settings, Config: s.Config, Speaker: speaker, Policy: s.Policy,
		ctx: s.ctx, values: s.values, clients: s.clients, controls: s.controls, downstream: s.downstream,
	}}
}
