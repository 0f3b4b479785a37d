package receiver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/tokens"
	"github.com/hookgauge/hookgauge/harness/watch"
)

// trail is what leads from a lone event, or from all the events of a play, to their rows and mails.
type trail struct {
	// subject is nil unless the run watches.
	subject *watch.Subject
	cast    outcome.Cast
	// before is what there was once prepare had run.
	before outcome.Snapshot
	// kills is how many there had been when it began.
	kills int64
}

// idsOf lists what may stand for the events in a row, a mail or a call.
func idsOf(events ...*Event) (ids []string) {
	for _, event := range events {
		// What prepare was given counts too, though no event holds it: a mail goes to the user whom it made.
		for _, id := range slices.Concat([]string{event.ID, event.ObjectID}, event.Fresh.Values, slices.Sorted(maps.Values(event.values.IDs))) {
			// An address's @ is often escaped.
			if id, _, _ = strings.Cut(id, "@"); len(id) >= tokens.ShortestID && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// follow gives the events one trail.
func (s *Scenario) follow(events ...*Event) {
	shared := &trail{cast: outcome.Cast{Values: events[0].Fresh.Values, Now: time.Now()}, kills: s.Kills()}
	for _, event := range events {
		event.trail, shared.cast.Events = shared, append(shared.cast.Events, event.ID)
	}
	if s.Watches() {
		for _, event := range events {
			kind, _ := event.Get(s.Provider.Event.Type)
			shared.cast.Types = append(shared.cast.Types, event.Kind(), kind)
		}
		shared.subject = s.watcher.Follow(idsOf(events...)...)
	}
}

// traces returns the rows, mails and calls on the event's trail.
func (s *Scenario) traces(event *Event) (rows []outcome.Row) {
	if event.trail == nil {
		return nil
	}
	if event.trail.subject != nil {
		var err error
		// Several scenarios share a reading, so none of them may cut it short.
		if rows, err = event.trail.subject.Rows(s.RunCtx); err != nil {
			s.Abort(fmt.Errorf("watch: %w", err))
		}
	}
	if s.downstream != nil && s.Config.Downstream != nil {
		for i, call := range s.downstream.effectCalls(event.Calls()) {
			rows = append(rows, outcome.Made(outcome.Call, strconv.Itoa(i), call.Method+" "+call.Path()))
		}
	}
	return rows
}

// snapshotOf takes a snapshot of rows on the event's trail.
func (e *Event) snapshotOf(rows []outcome.Row) outcome.Snapshot {
	if e.trail == nil {
		return outcome.Snapshot{}
	}
	return outcome.Take(e.trail.cast, rows)
}

// own leaves out the rows that have since turned out to be shared.
func (r *Run) own(snapshots ...outcome.Snapshot) []outcome.Snapshot {
	snapshots = slices.Clone(snapshots)
	for i := range snapshots {
		if r.Watches() {
			snapshots[i] = snapshots[i].Without(r.watcher.Shared)
		}
	}
	return snapshots
}

// alone takes what a lone event has done so far for a clean play.
func (s *Scenario) alone(event *Event) *outcome.Clean {
	now := event.snapshotOf(s.traces(event))
	play := s.own(event.trail.before, now)
	return outcome.Learn(s.books, []outcome.Step{{Type: event.Kind()}}, play, play)
}

// watchedCount counts a lone event's effects by its trail.
func (s *Scenario) watchedCount(event *Event) int {
	if event.trail == nil {
		return 0
	}
	clean := s.lone
	if clean == nil {
		clean = s.alone(event)
	}
	now := event.snapshotOf(s.traces(event))
	count := clean.Count(s.own(event.trail.before)[0], now)
	// No app can tie a mail to its commit, so beside other effects a kill may cost or repeat one. The step checks warn of that.
	if mails := now.Count(outcome.Mail); s.Kills() > event.trail.kills && count > mails {
		count += clean.After(1).Count(outcome.Mail) - mails
	}
	if s.lone != nil && !event.related && count > s.Baseline.Once {
		for _, finding := range clean.Repeated(1, now) {
			if finding.Final() {
				event.excess.Store(new(finding.String()))
			}
		}
	}
	return count
}

// controlled returns the answers of the effects and state controls for the events that have been sent.
func (s *Scenario) controlled(events []*Event) (rows []outcome.Row) {
	var objects []string
	for i, event := range events {
		if s.controls.effects == nil || event.attempts.Load() == 0 || !s.Baseline.countsByEvent && slices.Contains(objects, event.ObjectID) {
			continue
		}
		objects = append(objects, event.ObjectID)
		if !s.Baseline.countsByEvent {
			i = slices.IndexFunc(events, func(first *Event) bool { return first.ObjectID == event.ObjectID })
		}
		const most = 1000
		for n := range min(s.Count(event), most) {
			rows = append(rows, outcome.Made(outcome.Effect, fmt.Sprint(i, " ", n), "of "+string(rune('a'+i))))
		}
	}
	if s.controls.state != nil {
		// An object that the app does not know yet has no state.
		result, err := s.controls.state.Run(s.Ctx, events[0].values)
		state := ""
		if err == nil {
			state, _ = result.Text()
		} else if !errors.Is(err, control.ErrFailed) {
			s.must("state", err)
		}
		rows = append(rows, outcome.Made(outcome.State, "", state))
	}
	return rows
}

// watchSummary says what watch found of an event that had no effect.
func (s *Scenario) watchSummary(event *Event) string {
	rows := s.traces(event)
	var tables []string
	for _, row := range rows {
		if !slices.Contains(tables, row.Table) {
			tables = append(tables, row.Table)
		}
	}
	const advice = "if the app acts only for customers that it knows, create them with controls.prepare and a flow's `ids`"
	switch now := event.snapshotOf(rows); {
	case s.books.Failing(now, event.ID) != "":
		return s.books.Failing(now, event.ID)
	case s.books.Waiting(now) != "":
		return fmt.Sprintf("it is still waiting in %s: if a worker takes it from there, start that too, as one of start.processes", s.books.Waiting(now))
	case len(s.watcher.Tables()) == 0 && len(s.sinks) == 0:
		return "watch sees no table: is the database the one that the app uses?"
	case len(tables) == 0:
		return fmt.Sprintf("watch found none of its ids in %d tables; %s", len(s.watcher.Tables()), advice)
	default:
		return fmt.Sprintf("watch found it only in %s, as bookkeeping or unchanged; %s", strings.Join(tables, ", "), advice)
	}
}
