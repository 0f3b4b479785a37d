package receiver

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// Scenario is one performance against the receiver. Its methods are safe for concurrent use.
type Scenario struct {
	*scene.Scene
	*Run
}

// Enter begins a scenario. It revives a started target that has died, and gives up on any other.
func (r *Run) Enter(s *scene.Scene) *Scenario {
	scenario := &Scenario{s, r}
	if r.reconfigured.Swap(false) {
		scenario.Restart()
	}
	if outage := scenario.checkHealth(); outage != nil {
		s.GiveUp("the target no longer works: %s", outage)
	}
	return scenario
}

// Event is an event of one scenario, and what the downstream knows of it.
type Event struct {
	*provider.Event
	values control.Values

	attempts atomic.Int32

	mu         sync.Mutex
	deliveries []Delivery
	// owedSince is when its latest delivery ended, or something else gave the target a new chance.
	owedSince time.Time

	// play is nil for a lone event.
	play  *Play
	trail *trail
	// excess says what watch has seen it do too often.
	excess  atomic.Pointer[string]
	highest atomic.Pointer[reading]

	route *scripted.Route
	fault *atomic.Pointer[fault]
	// inherited counts the effects that earlier events left on a route that they share.
	inherited int
	// related is set if its object is not new, so that it may rightly do less than the baseline did.
	related bool
}

// NewEvent returns a fresh event about a fresh object, which the target has been told to expect.
func (s *Scenario) NewEvent() *Event { return s.Prepare(s.Track(s.Samples[0].New())) }

// NewEventAbout returns another event about an earlier one's object.
func (s *Scenario) NewEventAbout(earlier *Event) *Event {
	fresh := s.Samples[0].About(earlier.ObjectID)
	event := s.untracked(fresh)
	if s.Watches() && earlier.trail != nil {
		earlier.trail.subject.Add(idsOf(event)...)
	}
	if earlier.route == nil || s.Baseline.CallsNameEvent {
		event = s.Track(fresh)
	} else {
		// Calls name only the object, so the events can be told apart only by taking turns.
		event.route, event.inherited = earlier.route, s.downstream.effects(earlier.route.Calls())
	}
	if event.trail == nil {
		s.follow(event)
	}
	if event.related = true; s.Watches() && earlier.trail != nil {
		event.trail.subject = earlier.trail.subject
		event.trail.before = event.snapshotOf(s.traces(event))
	}
	return event
}

func (s *Scenario) untracked(fresh *provider.Event) *Event {
	event := &Event{Event: fresh, fault: new(atomic.Pointer[fault]), values: s.Values, owedSince: time.Now()}
	event.values.EventID, event.values.ObjectID, event.values.IDs = fresh.ID, fresh.ObjectID, s.withSpareIDs(fresh.Fresh.Named)
	return event
}

// Track makes the downstream follow an event, without running the prepare control.
func (s *Scenario) Track(fresh *provider.Event) *Event {
	event := s.untracked(fresh)
	s.track(event)
	return event
}

// track gives the events one trail, and one route at the downstream.
func (s *Scenario) track(events ...*Event) {
	s.follow(events...)
	if s.downstream == nil {
		return
	}
	event := events[0]
	match := scripted.Match{Event: event.ID, Object: event.ObjectID, Others: idsOf(events...)}
	// A route lasts as long as the run, and must keep neither the event nor its scene in memory.
	r, values, armed := s.Run, event.values, event.fault
	route := s.downstream.server.Route(match, func(call scripted.Call, nth int) scripted.Reply {
		if nth == 1 {
			r.Progress.Beat()
		}
		healthy := r.downstream.healthy(call, values)
		if fault := armed.Load(); fault != nil && r.isWork(call) {
			return (*fault)(healthy)
		}
		return healthy
	})
	for _, each := range events {
		each.route = route
	}
	s.Defer(func() {
		event.Heal()
		for _, call := range event.route.Calls() {
			s.LogAt(call.Arrived, reports.Call, "for %s the target called the downstream: %s", event.ID, call)
		}
	})
}

// Prepare runs the user's prepare control for the event, if there is one.
func (s *Scenario) Prepare(event *Event) *Event {
	if s.controls.prepare != nil {
		s.runControl("prepare", s.controls.prepare, event)
		// An event that came before its object may have its effect at any moment.
		if s.Watches() && event.play == nil && event.trail != nil && event.attempts.Load() == 0 {
			event.trail.before = event.snapshotOf(s.traces(event))
		}
	}
	return event
}

// Redrive puts the event's dead letter back to work.
func (s *Scenario) Redrive(event *Event) {
	s.RedriveDeadLetter(s.Scene, event.values)
	event.OweFromNow()
}

// State reads what the target holds about the event's object.
func (s *Scenario) State(event *Event) string {
	state, err := s.runControl("state", s.controls.state, event).Text()
	s.must("state", err)
	s.Log(reports.Control, "the state of %s is %.200q", event.ObjectID, state)
	return state
}

// DeadLetters counts the event's dead letters; with no such control there are none to see.
func (s *Scenario) DeadLetters(event *Event) int {
	return max(s.CountDeadLetters(s.Scene, event.values), 0)
}

// AwaitDeadLetter is DeadLetters for an event that should become one.
func (s *Scenario) AwaitDeadLetter(event *Event) int {
	return max(s.Session.AwaitDeadLetter(s.Scene, event.values, s.deadline(time.Now(), s.EffectPatience())), 0)
}

func (s *Scenario) runControl(name string, given *control.Control, event *Event) control.Result {
	result, err := given.Run(s.Ctx, event.values)
	s.must(name, err)
	return result
}

// must ends the scenario if a control broke. The target's death breaks controls too, so its health is in doubt.
func (s *Scenario) must(name string, err error) {
	if err != nil {
		s.health.doubt.Store(true)
		s.Abort(fmt.Errorf("the %s control is broken: %w", name, err))
	}
}

func (e *Event) note(delivery Delivery) Delivery {
	if sent := delivery.Request; sent != nil && bytes.Equal(sent.Body, e.Body) {
		sent.Body = e.Body // a run keeps thousands of deliveries
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.deliveries, e.owedSince = append(e.deliveries, delivery), time.Now()
	return delivery
}

// Deliveries returns every delivery of the event so far.
func (e *Event) Deliveries() []Delivery {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.deliveries)
}

// Acked reports whether the target has answered 2xx to any delivery of the event.
func (e *Event) Acked() bool { return slices.ContainsFunc(e.Deliveries(), Delivery.Accepted) }

// OweFromNow starts the wait for the event's effect afresh, as after a restart.
func (e *Event) OweFromNow() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.owedSince = time.Now()
}

func (e *Event) lastSent() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.owedSince
}

// SkipAttempt makes the event's next delivery a retry, as if the first had never arrived.
func (e *Event) SkipAttempt() { e.attempts.Add(1) }
