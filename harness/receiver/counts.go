package receiver

import (
	"cmp"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/scripted"
)

// counts keeps a count from going backwards, as one does that is read in turn from replicas that lag.
type counts struct {
	unsteady atomic.Bool
	// lost counts plain valid events that had no effect, though a later one did.
	lost atomic.Int32
	// losing is set once such events were awaited in full.
	losing atomic.Bool
	// losingInBursts is the same for events that came all at once.
	losingInBursts atomic.Bool
	// lostAlone is set once a loss at a restart has been confirmed.
	lostAlone atomic.Bool
	early     atomic.Pointer[EarlyEvent]
}

type reading struct {
	count int
	// life is the number of kills before it. A kill may really undo an effect.
	life int64
}

// atLeastAsBefore returns the highest count that the event has had.
func (s *Scenario) atLeastAsBefore(event *Event, count func() int) int {
	// Loaded first, so that a read which another has overtaken is not taken for a fall.
	before := *cmp.Or(event.highest.Load(), &reading{})
	now := reading{count(), s.Kills()}
	if now.life != before.life || now.count >= before.count {
		event.highest.Store(&now)
		return now.count
	}
	if !s.counts.unsteady.Swap(true) {
		s.Note("An event's count of effects fell from %d to %d, as if read from a replica that lags. The run kept each event's highest count, and waited effect_within before it believed a low one.",
			before.count, now.count)
	}
	return before.count
}

// MayLoseEvents reports whether a valid event has had no effect while a later one had.
func (r *Run) MayLoseEvents() bool { return r.counts.lost.Load() > 0 }

// NoteLosses remembers if any of these undisturbed events was lost. Those that came calmly show that the target
// needs no crash to lose one.
func (r *Run) NoteLosses(accounts []Account, calm bool) []Account {
	if slices.ContainsFunc(accounts, Account.lost) {
		r.counts.lost.Add(1)
		r.counts.losing.CompareAndSwap(false, calm)
		r.counts.losingInBursts.CompareAndSwap(false, !calm)
	}
	return accounts
}

// LossesRecur reports whether events were lost both in a burst and calmly, so that each confirms the other.
func (r *Run) LossesRecur() bool { return r.counts.losing.Load() && r.counts.losingInBursts.Load() }

func (a Account) lost() bool { return a.Effect.missing() && !a.Effect.Dead }

// EarlyEvent is one of the first events of the run that had its effect.
type EarlyEvent struct {
	*Event
	// Taken is how many events the target had acknowledged by then.
	Taken int
}

// Early returns such an event, and makes one if there is none yet.
func (s *Scenario) Early() EarlyEvent {
	if s.counts.early.Load() == nil || s.Confirming {
		event := s.NewEvent()
		s.Acknowledged(event)
		s.Await(event, 0)
		return EarlyEvent{event, s.Taken()}
	}
	return *s.counts.early.Load()
}

// learnRhythm completes the calibration of effects, whose slowest wait so far is given.
func (s *Scenario) learnRhythm(slowest time.Duration) {
	if s.Baseline.Once > 1 {
		slowest = max(slowest, s.discountFirstCalls())
	}
	if s.Baseline.Span = slowest; slowest > 250*time.Millisecond {
		s.measurePace()
	}
}

// rereadFresh reads a count that has only just risen, which is when a replica that lags shows.
func (s *Scenario) rereadFresh(event *Event) {
	const reads, quick = 4, 100 * time.Millisecond
	for i, began := 0, time.Now(); i < reads && (i < 1 || time.Since(began) < quick); i++ {
		s.Count(event)
	}
}

// discountFirstCalls leaves out of an event's effects what only the first one caused, such as fetching a token.
// It returns how long a later event took to have them all, if it did.
func (s *Scenario) discountFirstCalls() time.Duration {
	first, later := s.Baseline.event, s.NewEvent()
	if !s.Deliver(later, plainEvent).Accepted() {
		return 0
	}
	tally := s.Watch(later, s.Policy.EffectWithin)
	if tally.Count == 0 {
		return 0
	}
	s.settle()
	count := s.Count(later)
	if count >= s.Baseline.Once {
		return tally.Waited
	}
	var incidental []string
	for _, call := range first.Calls() {
		if !slices.ContainsFunc(later.Calls(), func(other scripted.Call) bool { return shapeOf(other) == shapeOf(call) }) {
			incidental = append(incidental, shapeOf(call))
			s.Note("Only the first event caused %s, so that call counts as no effect.", shapeOf(call))
		}
	}
	if s.downstream != nil {
		s.downstream.incidental.Store(&incidental)
	}
	s.Baseline.event, s.Baseline.Once = later, count
	return 0
}

var idSegment = regexp.MustCompile(`/[^/]*\d[^/]*\d[^/]*`)

// shapeOf is a call's method and path, less the ids.
func shapeOf(call scripted.Call) string {
	return call.Method + " " + idSegment.ReplaceAllString(call.Path(), "/*")
}

func (d *downstream) isIncidental(call scripted.Call) bool {
	shapes := d.incidental.Load()
	return shapes != nil && slices.Contains(*shapes, shapeOf(call))
}
