package receiver

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

// Trial is what came of one variant of an event.
type Trial struct {
	Delivery
	Effect Tally
	// Canary is set for requests that the target should refuse or survive.
	Canary CanaryResult
	// Unsettled is set if effects can be seen, but this one's could not be counted.
	Unsettled bool
	// Blocked is set if the variant needed a field of its own, and the target refuses any unknown field.
	Blocked bool
	// Unproven is set if it failed, and valid events did too, so that the failure may not be its own.
	Unproven bool

	event   *Event
	variant Variant
}

// Impossible reports whether it was validly signed, and yet nothing that the provider could send.
func (t Trial) Impossible() bool { return t.variant.Impossible }

// trial delivers the variant until its answer is the target's own. Each try is a fresh event, so that a
// failure does not turn into the 2xx that a duplicate gets.
func (s *Scenario) trial(event *Event, variant Variant) (trial Trial) {
	defer func() { s.health.noteSuspect(trial) }()
	var failures []Delivery
	for {
		delivery := s.repeat(func() Delivery { return s.Attempt(event, variant) }, func(so effort) bool {
			return so.last.Unheard() && s.turnedAway(so)
		})
		if trial = (Trial{Delivery: delivery, event: event, variant: variant}); !trial.Crashed() && !trial.Busy() {
			for _, failure := range failures {
				s.traffic.notePassing(failure)
			}
			return trial
		}
		if trial.Unproven = s.Exited() || s.canSendCanary() && !s.stillWorks(); trial.Unproven {
			return trial
		}
		tries := s.Tries()
		if !trial.Failed() {
			tries = tries/2 + 1 // each costs a wait
		}
		if failures = append(failures, delivery); len(failures) >= tries {
			trial.Unproven = slices.ContainsFunc(failures, Delivery.Unheard)
			return trial
		}
		if event = s.variantEvent(variant); trial.TimedOut() && len(failures) == 1 {
			variant.Options.Timeout *= 2
		}
	}
}

// addedField starts the name of every field that the harness adds to an event.
const addedField = "hookgauge_"

func (s *Scenario) variantEvent(variant Variant) *Event {
	fresh := variant.Event
	if fresh == nil {
		fresh = s.Samples[0].New
	}
	event := s.Prepare(s.Track(fresh()))
	if variant.Edit != nil {
		variant.Edit(event)
	}
	return event
}

// authentic reports whether the reference verifier accepts the variant. That keeps every check honest for
// every scheme: changing what a provider does not sign is no forgery.
func (s *Scenario) authentic(event *Event, variant Variant) bool {
	return s.Signer.Verifier().WithTolerance(s.Policy.Tolerance).Verify(s.request(event, variant, 1), s.Now()) == nil
}

// try delivers each variant, on an event of its own, side by side. It leaves out those that wanted rejects.
func (s *Scenario) try(variants []Variant, wanted func(*Event, Variant) bool) []Trial {
	trials := make([]Trial, len(variants))
	s.Parallel(len(variants), func(i int) {
		if event := s.variantEvent(variants[i]); wanted(event, variants[i]) {
			trials[i] = s.trial(event, variants[i])
		}
	})
	trials = slices.DeleteFunc(trials, func(trial Trial) bool { return trial.event == nil })
	if len(trials) == 0 {
		s.Skip("does not apply to the way that %s signs", s.Provider.Name)
	}
	return trials
}

// SendValid delivers genuine variants, and waits for the effect of each that the target takes.
func (s *Scenario) SendValid(variants ...Variant) []Trial {
	trials := s.try(variants, s.authentic)
	usual := bytes.Count(s.Baseline.event.Body, []byte(addedField))
	s.Parallel(len(trials), func(i int) {
		trial := &trials[i]
		if trial.Accepted() {
			trial.Effect = s.Await(trial.event, 0)
		} else if bytes.Count(trial.event.Body, []byte(addedField)) > usual {
			plain := Variant{What: "an event with a plain added field", Edit: func(e *Event) { e.AddField(addedField+"plain", `"x"`) }}
			trial.Blocked = !s.Deliver(s.variantEvent(plain), plain).Accepted()
		}
	})
	return trials
}

// SendForged delivers variants that must be refused, then a valid event, and counts what the forgeries did.
func (s *Scenario) SendForged(variants ...Variant) []Trial {
	trials := s.try(s.hurried(variants), func(event *Event, variant Variant) bool { return !s.authentic(event, variant) })
	canary := s.settle()
	s.Parallel(len(trials), func(i int) {
		trials[i].Canary, trials[i].Unsettled = canary, s.SeesEffects() && canary.Problem() != ""
		if !trials[i].Unsettled {
			trials[i].Effect = s.Tally(trials[i].event)
		}
	})
	return trials
}

// SendMalformed delivers variants that the target may take or refuse but must survive, then a valid event.
// When it is confirming they go one at a time, so that a crash has one suspect.
func (s *Scenario) SendMalformed(variants ...Variant) (trials []Trial) {
	if !s.Confirming {
		return s.sendMalformed(variants)
	}
	for i := range variants {
		if trials = append(trials, s.sendMalformed(variants[i:i+1])...); s.HasKey && trials[i].Canary.Problem() != "" {
			break
		}
	}
	return trials
}

// A variant that was taken may have killed a worker, so the valid event's effect is awaited too. Where
// effects are slow that is left to the next check that waits for one.
func (s *Scenario) sendMalformed(variants []Variant) []Trial {
	trials := s.try(s.hurried(variants), func(*Event, Variant) bool { return true })
	canary := s.canary(slices.ContainsFunc(trials, Trial.Accepted) && s.Baseline.Lag < 500*time.Millisecond && !s.Sluggish())
	for i := range trials {
		trials[i].Canary = canary
	}
	return trials
}

// SendForgedAlone is SendForged for a target that cannot take a valid event, so that time alone shows what they did.
func (s *Scenario) SendForgedAlone(variants ...Variant) []Trial {
	trials := s.try(s.hurried(variants), func(*Event, Variant) bool { return true })
	s.Parallel(len(trials), func(i int) {
		if trials[i].Accepted() || trials[i].TimedOut() {
			trials[i].Effect = s.Watch(trials[i].event, s.Policy.EffectWithin)
		}
	})
	return trials
}

// hurried shortens the wait for answers that no provider is waiting for.
func (s *Scenario) hurried(variants []Variant) []Variant {
	variants = slices.Clone(variants)
	for i := range variants {
		variants[i].Options.Timeout = cmp.Or(variants[i].Options.Timeout, 2*time.Second+20*s.Baseline.Answer.Elapsed)
	}
	return variants
}
