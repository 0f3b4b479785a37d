package receiver

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/session"
)

// headStart is how long the likelier samples have to show an effect before the others are tried too.
const headStart = 1500 * time.Millisecond

// attempt is one sample that was sent alone.
type attempt struct {
	Sample
	event *Event
	// worked is set if it had an effect, and stored if the only one was that the app kept it.
	worked, stored bool
	// rows are what it had at the last look.
	rows []outcome.Row
}

// chooseBaseline puts first the sample that the checks of a lone event will use: the first that the target takes
// and, where that can be seen, acts on. If there is none, the baseline then says why.
func (s *Scenario) chooseBaseline() {
	rounds := s.candidates(s.countsByWatch() || len(s.Config.Flows) > 0)
	if !s.HasKey || !s.Watches() && len(slices.Concat(rounds...)) < 2 {
		return
	}
	for booting := s.Started(); booting; {
		booting = s.StillBooting(s.Scene, s.Attempt(s.Prepare(s.Track(rounds[0][0].New())), Variant{disturbed: true}).Status)
	}
	probe := s.sendProbe(rounds[0][0])
	var tried []*attempt
	first := func(fits func(*attempt) bool) int { return slices.IndexFunc(tried, fits) }
	worked := func(a *attempt) bool { return a.worked }
	began := time.Now()
	for round, samples := range rounds {
		tried = append(tried, s.sendAlone(samples)...)
		patience := headStart
		if s.countsByWatch() {
			patience += headStart / 2
		}
		if round == len(rounds)-1 {
			patience = max(patience, s.EffectPatience()-time.Since(began))
		}
		session.Poll(s.Scene, session.Within(patience), 10*time.Millisecond, func() bool {
			waiting := s.lookAt(tried, probe)
			return len(tried) == 0 || first(worked) >= 0 || !waiting && time.Since(began) > 2*headStart && first(func(a *attempt) bool { return a.stored }) >= 0
		})
		if first(worked) > 0 && s.SeesEffects() {
			s.Sleep(200*time.Millisecond + time.Since(began)/4) // an earlier sample may be a little slower
			s.lookAt(tried, probe)
		}
		if first(worked) >= 0 {
			break
		}
	}
	if len(tried) > 0 {
		chosen := first(worked)
		if chosen < 0 {
			chosen = max(first(func(a *attempt) bool { return a.stored }), 0)
		}
		s.adopt(tried[chosen].Sample)
	}
	s.Baseline.probe, s.Baseline.tried = probe, len(tried)
}

// abridgeBaseline puts a short form of a large sample in its place, if the target treats the two alike. The checks
// of a lone event make hundreds of events from it, and keep them all.
func (s *Scenario) abridgeBaseline() {
	short := s.Samples[0]
	if short.abridged == nil {
		return
	}
	if short.Template = short.abridged(); short.Template == nil {
		return
	}
	if s.HasKey && !s.treatsLikeBaseline(short) {
		s.Note("The target did not treat a short form of %s as it does the whole, so every check sent the whole. A smaller sample takes less memory and time.", short.Name)
		return
	}
	whole, before := s.Samples[0], s.Baseline
	s.Samples[0] = short
	if s.sendBaseline(); s.HasKey && !s.Baseline.Answer.Accepted() {
		s.Samples[0], s.Baseline = whole, before
		return
	}
	s.Note("%s is large, so the checks of a lone event sent it with its long lists and texts cut short.", short.Name)
}

func (s *Scenario) treatsLikeBaseline(sample Sample) bool {
	tried := append(s.sendAlone([]Sample{sample}), &attempt{event: s.Baseline.event})
	if len(tried) < 2 {
		return false
	}
	other, baseline := tried[0], tried[1]
	session.Poll(s.Scene, session.Within(s.EffectPatience()), 10*time.Millisecond, func() bool {
		s.lookAt(tried, s.Baseline.probe)
		return other.worked && baseline.worked
	})
	return other.worked == baseline.worked && other.stored == baseline.stored
}

// sendAlone returns the samples that the target took.
func (s *Scenario) sendAlone(samples []Sample) []*attempt {
	const lanes = 4
	tried := make([]*attempt, len(samples))
	s.InLanes(lanes, len(samples), func(i int) {
		if event := s.Prepare(s.Track(samples[i].New())); s.Deliver(event, Variant{disturbed: true}).Accepted() {
			tried[i] = &attempt{Sample: samples[i], event: event}
		}
	})
	return slices.DeleteFunc(tried, func(a *attempt) bool { return a == nil })
}

// lookAt notes which attempts have had an effect, and reports whether any still has work stored.
func (s *Scenario) lookAt(tried []*attempt, probe *Event) (waiting bool) {
	s.readProbe(probe)
	rows := make([][]outcome.Row, len(tried))
	s.Parallel(len(tried), func(i int) { rows[i] = s.traces(tried[i].event) })
	for i, a := range tried {
		s.noteFleeting(a, rows[i])
	}
	var anyWaits atomic.Bool
	s.Parallel(len(tried), func(i int) {
		switch a := tried[i]; {
		case a.worked && !s.countsByWatch():
		case !s.SeesEffects():
			a.worked = true
		case s.controls.effects != nil:
			count, _ := s.controls.effects.Count(s.Ctx, a.event.values) // the baseline reports a control that stays broken
			a.worked = count > 0
		default:
			clean := s.alone(a.event)
			a.stored = clean.Count(clean.After(0), clean.After(1)) > 0
			a.worked = a.stored && !clean.OnlyStores() && (clean.Solid(0) || time.Since(a.event.lastSent()) > headStart)
			anyWaits.CompareAndSwap(false, s.books.Waiting(clean.After(1)) != "")
		}
	})
	return anyWaits.Load()
}

// noteFleeting learns the tables from which the attempt's rows have gone again with no further event.
func (s *Scenario) noteFleeting(a *attempt, now []outcome.Row) {
	has := func(rows []outcome.Row, table string) bool {
		return slices.ContainsFunc(rows, func(row outcome.Row) bool { return row.Table == table })
	}
	for _, row := range a.rows {
		if !has(now, row.Table) && !has(a.event.trail.before.Rows(), row.Table) && !s.watcher.Shared(row) && !slices.Contains(s.books.Fleeting, row.Table) {
			s.books.Fleeting = append(s.books.Fleeting, row.Table)
		}
	}
	a.rows = now
}

// sendProbe sends an event that no handler knows, so that whatever it leaves behind is bookkeeping.
func (s *Scenario) sendProbe(like Sample) *Event {
	fresh := like.New()
	if !s.Watches() || !fresh.SetType("hookgauge.unknown") {
		return nil
	}
	if action := s.Provider.Event.Action; action.Exists() {
		if _, stated := fresh.Get(action); stated {
			fresh.Set(action, "hookgauge_unknown")
		}
	}
	probe := s.Prepare(s.Track(fresh))
	s.Attempt(probe, Variant{What: "an event of an unknown type", disturbed: true})
	return probe
}

func (s *Scenario) readProbe(probe *Event) {
	if probe != nil {
		s.books.Probe = probe.snapshotOf(s.traces(probe))
	}
}

// learnBaseline makes the baseline, whose work is over, the measure of every lone event.
func (s *Scenario) learnBaseline() {
	event := s.Baseline.event
	if s.controls.effects != nil && len(s.Flows) > 0 {
		other := event.values
		other.EventID = s.Provider.NewEventID()
		count, _ := s.controls.effects.Count(s.Ctx, other) // one that fails for an unknown event reads its id too
		s.Baseline.countsByEvent = count == 0
	}
	if !s.Watches() {
		return
	}
	s.readProbe(s.Baseline.probe)
	// Work that follows the first effect, such as a mail from a second job, shows as stored until it is done.
	var now outcome.Snapshot
	session.Poll(s.Scene, session.Within(headStart), 20*time.Millisecond, func() bool {
		now = event.snapshotOf(s.traces(event))
		return s.books.Waiting(now) == ""
	})
	play := s.own(event.trail.before, now)
	s.books.Resting = play[1]
	s.lone = outcome.Learn(s.books, []outcome.Step{{Type: event.Kind()}}, play, play)
	s.books.Works = !s.lone.OnlyStores() || s.controls.effects != nil
}
