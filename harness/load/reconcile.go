package load

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

const (
	// followedAtOnce events are followed from the start, and as many again are spread over the run.
	followedAtOnce = 10_000
	lookers        = 4
	lookAgain      = 100 * time.Millisecond
)

// followed is an event whose effects will be looked up.
type followed struct {
	event            *receiver.Event
	forged, accepted bool
	effects          int
}

// sample is the bounded set of followed events.
type sample struct {
	mu     sync.Mutex
	events []*followed
}

// follow adds the event to the sample, or returns nil if that is full for now.
func (g *generator) follow(what kind, event *provider.Event, elapsed time.Duration) *followed {
	if !g.Scenario.SeesEffects() {
		return nil
	}
	g.sample.mu.Lock()
	defer g.sample.mu.Unlock()
	if float64(len(g.sample.events)) >= followedAtOnce*(1+elapsed.Seconds()/g.Duration.Seconds()) {
		return nil
	}
	// Only the ids are needed later, so the body is not kept.
	f := &followed{event: g.Scenario.Track(&provider.Event{ID: event.ID, ObjectID: event.ObjectID}), forged: what == forgery}
	g.sample.events = append(g.sample.events, f)
	return f
}

// findings are the ids of the events whose effects were wrong.
type findings struct {
	// totals is nil if effects were not looked up.
	totals                *reports.Reconciliation
	lost, doubled, obeyed []string
	// droppedForgeries got a 2xx and had no effect.
	droppedForgeries int
}

// reconcile waits for the target to work off its backlog, and then counts each followed event's effects.
func (g *generator) reconcile() findings {
	events := slices.DeleteFunc(g.sample.events, func(f *followed) bool { return !f.accepted && !f.forged })
	// A slow control leaves time for only some, and those must be a fair sample.
	rand.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	events = g.look(events, time.Now().Add(g.MaxWait/4))
	g.drain(events)
	g.Scenario.Settle()
	g.look(events, time.Time{})

	once := max(g.Scenario.Baseline.Once, 1)
	found := findings{totals: &reports.Reconciliation{}}
	for _, f := range events {
		switch {
		case f.forged && f.effects > 0:
			found.obeyed = append(found.obeyed, f.event.ID)
		case f.forged && f.accepted:
			found.droppedForgeries++
		case f.forged:
		case f.effects == 0:
			found.lost = append(found.lost, f.event.ID)
		default:
			found.totals.Processed++
			if f.effects > once {
				found.doubled = append(found.doubled, f.event.ID)
			}
		}
	}
	found.totals.Lost, found.totals.Doubled = len(found.lost), len(found.doubled)
	found.totals.Checked = found.totals.Processed + found.totals.Lost
	return found
}

// drain waits until no effect is owed, or none has appeared for as long as one may take.
func (g *generator) drain(events []*followed) {
	patience := g.Scenario.Policy.EffectWithin + g.Scenario.Policy.RetryTime(1)
	began := time.Now()
	owed := slices.Clone(events)
	for progress := began; ; {
		before := len(owed)
		owed = slices.DeleteFunc(owed, func(f *followed) bool { return f.forged || f.effects > 0 })
		if len(owed) < before {
			progress = time.Now()
		}
		switch {
		case len(owed) == 0, time.Since(progress) > patience:
			return
		case progress.Sub(began) > g.MaxWait:
			g.Scenario.GiveUp("after %v the target was still working off %d events; raise --max-wait or lower --rate", g.MaxWait, len(owed))
		}
		g.Progress(fmt.Sprintf("waiting for the effects of %d events", len(owed)))
		g.Scenario.Sleep(lookAgain)
		g.look(owed, time.Time{})
	}
}

// look counts the effects of events, in order until the deadline if there is one, and returns those it reached.
func (g *generator) look(events []*followed, deadline time.Time) []*followed {
	var next atomic.Int64
	g.Scenario.Parallel(lookers, func(int) {
		for deadline.IsZero() || time.Now().Before(deadline) {
			i := int(next.Add(1)) - 1
			if i >= len(events) {
				return
			}
			if i%100 == 99 {
				g.Progress(fmt.Sprintf("looking up effects: %d of %d", i+1, len(events)))
			}
			events[i].effects = g.Scenario.Count(events[i].event)
		}
	})
	return events[:min(int(next.Load()), len(events))]
}
