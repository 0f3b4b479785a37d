package receiver

import (
	"slices"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
)

// sluggishPace is the time for each event beyond which the run sends a target fewer.
const sluggishPace = 250 * time.Millisecond

// backlog follows the run's own events through the target's queue, so that no wait runs out behind them.
type backlog struct {
	// pace is how long the target's workers take for each event, if that is long enough to matter.
	pace time.Duration

	mu sync.Mutex
	// pending are the acknowledged deliveries that came after the latest event known to be done.
	pending []queued
	taken   int
	// front is when that one was acknowledged, and moved when it was seen to be done.
	front, moved time.Time

	looking sync.Mutex
	looked  time.Time
}

type queued struct {
	event *Event
	acked time.Time
	// duplicate is set if it may take a worker's time, and will have no effect to show for it.
	duplicate bool
}

func (b *backlog) add(event *Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	duplicate := event.Acked()
	if b.pending = append(b.pending, queued{event, time.Now(), duplicate}); !duplicate {
		b.taken++
	}
}

// clearedBy is when the workers should be through with what was acknowledged by since. It is zero if they are.
func (b *backlog) clearedBy(since time.Time, linger time.Duration) time.Time {
	pending, front, moved := b.state()
	if front.After(since) {
		return time.Time{}
	}
	ahead := slices.IndexFunc(pending, func(q queued) bool { return q.acked.After(since) })
	if ahead < 0 {
		ahead = len(pending)
	}
	if ahead > 0 && b.pace > 0 && pending[0].acked.After(moved) {
		moved = pending[0].acked
	}
	return moved.Add(linger + time.Duration(ahead)*b.pace*3/2)
}

func (b *backlog) done(event *Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.pending, func(q queued) bool { return q.event == event && !q.duplicate }); i >= 0 {
		b.front, b.moved, b.pending = b.pending[i].acked, time.Now(), slices.Clone(b.pending[i+1:]) // which lets the earlier ones go
	}
}

func (b *backlog) state() (pending []queued, front, moved time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pending, b.front, b.moved
}

// Taken is how many events the target has acknowledged.
func (r *Run) Taken() int {
	r.backlog.mu.Lock()
	defer r.backlog.mu.Unlock()
	return r.backlog.taken
}

// lookAtBacklog finds out how far the target has got with events that no scenario is watching.
func (s *Scenario) lookAtBacklog() {
	// Some events rightly have no effect, so a few that are not done do not mark the front.
	const mostIdle, fresh = 16, 200 * time.Millisecond
	b := &s.backlog
	b.looking.Lock()
	defer b.looking.Unlock()
	if time.Since(b.looked) < fresh {
		return
	}
	pending, _, _ := b.state()
	// A control that fails here fails for the scenario's own count too.
	scene.Solo(s.Ctx, func(own *scene.Scene) {
		quiet := &Scenario{own, s.Run}
		for i, idle := 0, 0; i < len(pending) && idle < mostIdle; i++ {
			if pending[i].duplicate {
				continue
			}
			if idle++; quiet.Count(pending[i].event) > 0 {
				b.done(pending[i].event)
				idle = 0
			}
		}
	})
	b.looked = time.Now()
}

// deadline moves on while other events have their effects, since this one may be queued behind them. It
// has no bound for as long as those are events that came before it.
func (s *Scenario) deadline(since time.Time, within time.Duration) session.Deadline {
	linger := max(min(within, s.Policy.EffectWithin), 3*s.backlog.pace)
	usual := session.At(since.Add(within)).While(&s.Progress, linger, max(s.MaxWait-within, 0))
	return func() time.Time {
		end := usual()
		if time.Now().Before(end) {
			return end
		}
		if _, front, _ := s.backlog.state(); !front.After(since) {
			s.lookAtBacklog()
		}
		if cleared := s.backlog.clearedBy(since, linger); cleared.After(end) {
			return cleared
		}
		return end
	}
}

// measurePace times a few events that are sent together. Workers that take them in turn finish them apart.
func (s *Scenario) measurePace() {
	if s.backlog.pace = paceOf(s.finishTogether); !s.Sluggish() || s.traffic.weather().limited {
		s.backlog.pace = 0
		return
	}
	s.Note("The target works about one event every %v, so the run sent it fewer, and waited behind its own backlog.", s.backlog.pace.Round(100*time.Millisecond))
}

// paceOf is the time between the ends of events that are sent together. A few that end in bunches may only have met
// two rounds of a poller, which takes many as quickly as few.
func paceOf(finish func(count int) []time.Time) (pace time.Duration) {
	for _, count := range []int{4, 12} {
		done := finish(count)
		if len(done) < 2 {
			break
		}
		pace = done[len(done)-1].Sub(done[0]) / time.Duration(len(done)-1)
		bunched := false
		for i := range done[1:] {
			bunched = bunched || done[i+1].Sub(done[i]) < pace/3
		}
		if pace <= sluggishPace || !bunched {
			break
		}
	}
	return pace
}

// finishTogether sends events at once, and returns when they had their effects, in order.
func (s *Scenario) finishTogether(count int) []time.Time {
	done := make([]time.Time, count)
	s.Parallel(count, func(i int) {
		event := s.NewEvent()
		if !s.traffic.weather().limited && s.Deliver(event, plainEvent).Accepted() && s.Watch(event, s.EffectPatience()).Count > 0 {
			done[i] = time.Now()
		}
	})
	return slices.SortedFunc(slices.Values(slices.DeleteFunc(done, time.Time.IsZero)), time.Time.Compare)
}
