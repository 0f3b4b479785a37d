package receiver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Sample is an event to make others from.
type Sample struct {
	*provider.Template
	// Name is its file's name, or empty for the provider's own.
	Name string
	// Edit, if set, is applied to every event made from it.
	Edit func(*provider.Event)

	// step is the sample as the user gave it, fresh says which of its values are made anew, and flow is the flow that
	// starts with it, if any.
	step  flow.Step
	fresh provider.Freshness
	flow  *flow.Flow
	// abridged makes a smaller Template, if the sample is large.
	abridged func() *provider.Template
}

// About returns a fresh event about the object.
func (s Sample) About(objectID string) *provider.Event {
	event := s.Template.About(objectID)
	if s.Edit != nil {
		s.Edit(event)
	}
	return event
}

// New returns a fresh event about a fresh object.
func (s Sample) New() *provider.Event { return s.About(s.NewObjectID()) }

// edited is the sample with one more edit, after its own.
func (s Sample) edited(then func(*provider.Event)) Sample {
	first := s.Edit
	s.Edit = func(event *provider.Event) {
		if first != nil {
			first(event)
		}
		then(event)
	}
	return s
}

// readSamples reads `event` and `flows`. Until the baseline is chosen, a flow's first event stands in for `event`.
func (s *FakeProvider) readSamples(cfg *config.Receiver, tag string) (err error) {
	p, kind := s.Provider, config.HeaderList(cfg.Headers).Get(s.Provider.Event.Type.Header)
	if s.Flows, err = (flow.Loader{Provider: p, Config: cfg, Tag: tag}).Load(); err != nil {
		return err
	}
	fresh := provider.Freshness{Named: map[string]string{}, Mail: true, Tag: tag}
	for _, f := range slices.Backward(s.Flows) {
		maps.Copy(fresh.Named, f.IDs)
	}
	s.ownSample = cfg.Event == ""
	steps := []flow.Step{{}}
	if kind != "" {
		steps[0].Headers = signature.Headers{{Name: p.Event.Type.Header, Value: kind}}
	}
	names := []string{""}
	if cfg.Event != "" {
		saved, err := capture.Read(cfg.Event)
		if err != nil {
			return err
		}
		events, err := capture.Events(p, saved, kind)
		if err != nil {
			return err
		}
		steps, names = nil, nil
		for _, event := range events {
			steps, names = append(steps, flow.Step{Place: event.Place, Headers: event.Headers, Sample: event.Body}), append(names, event.Name)
		}
	}
	for i, step := range steps {
		sample, err := s.newSample(names[i], step, fresh)
		if err != nil {
			return fmt.Errorf("%s: %w", step.Place, err)
		}
		if err := flow.RefuseLive(p, cfg, sample.Template, step.Place); err != nil && cfg.Event != "" {
			return err
		}
		s.Samples = append(s.Samples, sample)
	}
	if s.ownSample && len(s.Flows) > 0 {
		if s.spare = nil; s.Flows[0].Inferred {
			s.spare = s.Samples
		}
		s.Samples = []Sample{stepOf(s.Flows[0], 0)}
	}
	return nil
}

// newSample makes a flow of one step.
func (s *FakeProvider) newSample(name string, step flow.Step, fresh provider.Freshness) (Sample, error) {
	lone, err := flow.New(s.Provider, cmp.Or(name, "the sample"), []flow.Step{step}, fresh)
	if err != nil {
		return Sample{}, err
	}
	sample := stepOf(lone, 0)
	sample.Name, sample.fresh, sample.flow = name, fresh, lone
	return sample, nil
}

func stepOf(f *flow.Flow, step int) Sample {
	own := f.Steps[step]
	return Sample{
		Template: f.Template(step), Name: f.StepName(step) + " of " + f.Name, Edit: withHeaders(own.Headers), step: own,
		abridged: func() *provider.Template { return f.Abridged(step) },
	}
}

// refreshed is the sample with more, or fewer, of its values made anew.
func (s *FakeProvider) refreshed(sample Sample, references, mail bool) Sample {
	if sample.flow == nil || sample.Template != sample.flow.Template(0) {
		return sample // a contract has made it up
	}
	fresh := sample.fresh
	fresh.References, fresh.Mail = references, mail
	if other, err := s.newSample(sample.Name, sample.step, fresh); err == nil && len(other.New().Fresh.Values) != len(sample.New().Fresh.Values) {
		return other
	}
	return sample
}

// candidates lists the samples that could be the baseline, in rounds, the likeliest first. An app may know only the
// customer or the address in the user's sample, so those stay as they are in the later rounds.
func (s *FakeProvider) candidates(wholly bool) (rounds [][]Sample) {
	if s.ownSample && len(s.Flows) > 0 {
		rounds = make([][]Sample, 2)
		for _, f := range s.Flows {
			for step := range f.Steps {
				round := min(step/2, 1)
				rounds[round] = append(rounds[round], stepOf(f, step))
			}
		}
		for _, sample := range s.spare {
			rounds[1] = append(rounds[1], s.refreshed(sample, wholly, true))
		}
		return slices.DeleteFunc(rounds, func(round []Sample) bool { return len(round) == 0 })
	}
	var seen []int
	for _, level := range [][2]bool{{wholly, true}, {false, true}, {false, false}} {
		var round []Sample
		size := 0
		for _, sample := range s.Samples {
			round = append(round, s.refreshed(sample, level[0], level[1]))
			size += len(round[len(round)-1].New().Fresh.Values)
		}
		if !slices.Contains(seen, size) {
			rounds, seen = append(rounds, round), append(seen, size)
		}
	}
	return rounds
}

// adopt makes the sample the baseline, and the others as fresh as it is.
func (s *FakeProvider) adopt(chosen Sample) {
	others := slices.DeleteFunc(s.Samples, func(other Sample) bool { return s.ownSample || other.Name == chosen.Name })
	s.Samples = []Sample{chosen}
	for _, other := range others {
		s.Samples = append(s.Samples, s.refreshed(other, chosen.fresh.References, chosen.fresh.Mail))
	}
}

// addLoneFlows makes each of the user's samples a flow, where that shows more than the checks of a lone event do.
// Those that tell of one object's life are also played together.
func (s *FakeProvider) addLoneFlows(watched bool) error {
	var lone []*flow.Flow
	for _, sample := range s.Samples {
		if sample.flow != nil && (len(s.Samples) > 1 || watched && (len(s.Flows) == 0 || s.ownSample)) {
			lone = append(lone, sample.flow)
		}
	}
	lives, err := flow.Lifecycles(lone, s.Samples[0].fresh)
	s.Flows = slices.Concat(s.Flows, lone, lives)
	return err
}

// BaselineFlow is the baseline as a flow of one step, or nil if it is part of a longer one.
func (s *FakeProvider) BaselineFlow() *flow.Flow { return s.Samples[0].flow }

// withSpareIDs adds a fresh value for each id that only other flows name, since one prepare control serves them all.
func (s *FakeProvider) withSpareIDs(named map[string]string) map[string]string {
	all := named
	for _, f := range s.Flows {
		for name := range f.IDs {
			if _, has := all[strings.ToUpper(name)]; !has {
				all = maps.Clone(f.Template(0).New().Fresh.Named)
				maps.Copy(all, named)
				named = all
			}
		}
	}
	return all
}

func withHeaders(headers signature.Headers) func(*provider.Event) {
	if len(headers) == 0 {
		return nil
	}
	return func(event *provider.Event) {
		for _, header := range headers {
			event.Headers.Set(header.Name, header.Value)
		}
	}
}
