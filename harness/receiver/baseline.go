package receiver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Baseline is how the target treats a plain valid event. Every check differs from it in one way.
type Baseline struct {
	Answer Delivery
	// Once is how many effects it had. Lag is how long after the answer the first came, and Span the last.
	Once      int
	Lag, Span time.Duration
	// CallsDownstream is set if it made the target call the downstream, CallsWrite if any such call was an
	// effect, and CallsNameEvent if all of those held the event's id rather than only its object's.
	CallsDownstream, CallsWrite, CallsNameEvent bool
	// Unverified is set if the target also acts on an event signed with a stranger's key.
	Unverified bool
	// Skew is how far the target's clock is ahead of this machine's.
	Skew time.Duration

	event *Event
	// probe is an event of an unknown type, and tried counts the samples that the target took before one was chosen.
	probe *Event
	tried int
	// countsByEvent is set if the effects control reads the event's id, and not only its object's.
	countsByEvent bool
}

// calibrate finds the provider and the baseline, or says why there is none.
func (r *Run) calibrate(own *scene.Scene) {
	s := &Scenario{own, r}
	if r.Config.Provider == "" && r.Config.HeaderPrefix == "" && r.HasKey {
		s.detect()
		r.Policy = r.newPolicy()
	}
	s.chooseVersionAndBaseline()
	if err := s.addLoneFlows(s.Watches()); err != nil {
		s.Abort(err)
	}
	s.takeBaseline()
	s.abridgeBaseline()
	if r.SeesEffects() {
		s.calibrateEffects()
	}
	s.checkFlows()
	if r.HasKey {
		s.fitConnections(s.tryWrongKey)
	}
	s.calibrateAdvance()
}

func (s *Scenario) takeBaseline() {
	for s.sendBaseline(); s.StillBooting(s.Scene, s.Baseline.Answer.Status); {
		s.sendBaseline()
	}
	s.allowForClock()
	answer := s.Baseline.Answer
	s.noteSpeed(answer)
	switch {
	case answer.Accepted() && answer.Err != nil:
		s.Abort(fmt.Errorf("%s %s to a valid event, but never finished the answer: %s", s.Client(), answer.Answer, answer.Problem()))
	case answer.Accepted(), !s.HasKey && answer.Status >= 400:
	case answer.Status == 0:
		s.Abort(fmt.Errorf("cannot reach %s: %s", s.Client(), answer.Problem()))
	case s.HasKey && s.adaptSample():
		s.sendBaseline()
	default:
		s.Abort(fmt.Errorf("%s %s to %s: %s", s.Client(), answer.Answer, s.baselineName(), s.diagnose(answer)))
	}
}

func (s *Scenario) sendBaseline() {
	event := s.NewEvent()
	s.DeadLetters(event) // which shows that the control works
	s.Baseline.event, s.Baseline.Answer = event, s.Deliver(event, plainEvent)
}

// adaptSample looks for a form of the sample that the target takes, where the refusal is no reason to end
// the run, and keeps the one that it finds.
func (s *Scenario) adaptSample() bool {
	sample := s.Samples[0]
	adopt := func(edit func(*provider.Event)) bool {
		s.Samples[0], s.everyEvent = sample.edited(edit), edit
		if s.Deliver(s.NewEvent(), Variant{}).Accepted() {
			return true
		}
		s.Samples[0], s.everyEvent = sample, nil
		return false
	}
	if sample.Name != "" {
		return gjson.ValidBytes(s.Baseline.event.Body) && adopt(func(event *provider.Event) {
			event.Body = signature.EscapeNonASCII(Spelling{}.Apply(event.Body))
		})
	}
	field := s.Provider.Event.APIVersion
	return slices.ContainsFunc(s.Provider.Event.APIVersions, func(version string) bool {
		adopted := adopt(func(event *provider.Event) { event.Set(field, version) })
		if adopted {
			s.Note("events carry %s %s, since the target refused the sample's", field.Path, version)
		}
		return adopted
	})
}

func (s *Scenario) calibrateEffects() {
	event := s.Baseline.event
	s.awaitEffectsControl()
	var tally, later Tally
	s.Parallel(2, func(i int) {
		if i == 0 {
			tally = s.Watch(event, s.EffectPatience())
			s.rereadFresh(event)
		} else {
			later = s.settle().Effect // by then the baseline has had all of its effects
		}
	})
	if tally.Count == 0 {
		s.Abort(s.noEffect(event, tally))
	}
	// Asked only now, since a control that counts everyone's effects also gives 0 for an empty table.
	if count := s.Count(s.untracked(s.Samples[0].New())); count != 0 {
		s.Abort(fmt.Errorf("the effects control counts %d for an event that was never sent; it must count only ${HOOKGAUGE_EVENT_ID}'s effects", count))
	}
	s.Baseline.Lag, s.Baseline.Once = tally.Waited, tally.Count
	if s.countsByWatch() {
		// The first readings of large tables are slow, which is no lag of the target's.
		s.Baseline.Lag = max(tally.Waited-s.watcher.Slowest(), tally.Waited/3)
	}
	s.Policy.EffectWithin = s.Policy.Declared.EffectWithin.Or(max(defaultEffectWithin, 3*tally.Waited).Round(100 * time.Millisecond))
	s.learnBaseline()
	s.Baseline.Once = max(s.Count(event), 1)

	s.learnRhythm(max(tally.Waited, later.Waited))

	event = s.Baseline.event
	calls := event.Calls()
	if s.Config.Downstream == nil || len(calls) == 0 {
		return
	}
	s.Baseline.CallsDownstream = true
	s.Baseline.CallsWrite = slices.ContainsFunc(calls, s.downstream.isEffect)
	s.Baseline.CallsNameEvent = !slices.ContainsFunc(calls, func(call scripted.Call) bool { return s.isWork(call) && !call.Mentions(event.ID) })
}

// awaitEffectsControl bears with a control that fails at first, since many apps create their file or table
// with the first effect.
func (s *Scenario) awaitEffectsControl() {
	if s.controls.effects == nil {
		return
	}
	var err error
	event := s.Baseline.event
	s.poll(event.lastSent(), s.Policy.EffectWithin, func() bool {
		_, err = s.controls.effects.Count(s.Ctx, event.values)
		return err == nil
	})
	if err != nil {
		s.must("effects", fmt.Errorf("%w, even after the target %s to %s", err, s.Baseline.Answer.Answer, s.baselineName()))
	}
}

func (s *Scenario) noEffect(event *Event, tally Tally) error {
	causes := []string{fmt.Sprintf("the target %s to %s, which had no effect in %v", s.Baseline.Answer.Answer, s.baselineName(), tally.Waited.Round(time.Second/10))}
	if s.controls.effects != nil {
		causes = append(causes, fmt.Sprintf("the effects control (%s) counts 0", s.controls.effects))
	}
	if s.Baseline.tried > 1 {
		causes = append([]string{fmt.Sprintf("no handler was seen to do anything, for any of %d events sent alone", s.Baseline.tried)}, causes...)
	}
	if s.countsByWatch() {
		causes = append(causes, s.watchSummary(event))
	}
	if s.Config.Downstream != nil && (!s.countsByWatch() || len(event.Calls()) > 0) {
		causes = append(causes, s.downstream.summary(event.Calls()))
	}
	if s.Samples[0].Name == "" {
		causes = append(causes, "if the app ignores this type or made-up events, "+s.sampleHint())
	}
	if s.Config.Provider == "" && s.Provider.Name == provider.Generic {
		causes = append(causes, "if it expects another provider, say --provider")
	}
	return errors.New(strings.Join(causes, "; "))
}

// tryWrongKey tells one cause, a target that verifies nothing, from the twenty checks that it would fail.
func (s *Scenario) tryWrongKey() {
	event := s.NewEvent()
	forged := s.hurried([]Variant{s.WrongKey()})[0]
	if !s.Deliver(event, forged).Accepted() {
		return
	}
	if s.SeesEffects() {
		s.Settle()
	}
	tally := s.Tally(event)
	s.Baseline.Unverified = !tally.Visible || tally.Count > 0
}

// WrongKey is the plainest forgery.
func (s *FakeProvider) WrongKey() Variant {
	return SignedBy("an event signed with the wrong key", s.WrongKeySigner)
}

// SignedBy is an event that another signer has signed.
func SignedBy(what string, signer *signature.Signer) Variant {
	return Variant{What: what, Sign: func(request *signature.Request) error { return signer.Sign(request, time.Now()) }}
}
