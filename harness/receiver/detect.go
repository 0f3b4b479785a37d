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
	found := s.Speaker
	if first.Status == 0 && (!first.Connected || first.TimedOut()) {
		return
	}
	if !first.Accepted() {
		if found = s.findSpeaker(); found == nil {
			return
		}
	}
	trial := s.speaking(found)
	if trial.Attempt(trial.NewEvent(), found.WrongKey()).Accepted() && found.Provider.Name == provider.Generic {
		s.note("the target answers 2xx to anything, so it is tested as the provider generic; name another with --provider")
		return
	}
	s.Speaker = found
	s.note("the target speaks %s; --provider %[1]s skips the search", found.Provider.Name)
}

// findSpeaker tries every other provider that suits the key and does not send the secret itself.
func (s *Scenario) findSpeaker() *Speaker {
	candidates := slices.DeleteFunc(provider.All(), func(p *provider.Provider) bool { return p.Signature.Traits().SendsSecret })
	rank := func(p *provider.Provider) uint { return uint(slices.Index(likeliest, p.Name)) } // absent sorts last
	slices.SortStableFunc(candidates, func(a, b *provider.Provider) int { return cmp.Compare(rank(a), rank(b)) })

	accepted := make([]*Speaker, len(candidates))
	s.Parallel(len(candidates), func(i int) {
		speaker, err := newSpeaker(candidates[i], s.keys.Signing, &s.Config, s.contract)
		if err != nil || speaker.Scheme.Traits().SendsSecret {
			return
		}
		if trial := s.speaking(speaker); trial.Deliver(trial.NewEvent(), Variant{}).Accepted() || trial.adaptsTo(speaker) {
			accepted[i] = speaker
		}
	})
	return cmp.Or(accepted...)
}

// adaptsTo reports whether the target takes the speaker's events under another API version.
func (s *Scenario) adaptsTo(speaker *Speaker) bool {
	layout := speaker.Provider.Event
	return slices.ContainsFunc(layout.APIVersions, func(version string) bool {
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
