// Package scene runs scenarios side by side and keeps the timeline of each.
// A scenario acts and records; it never judges.
package scene

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/reports"
)

// Settings are the choices of the command line that shape scenarios in every role.
type Settings struct {
	Seed        uint64
	Slow        bool
	MaxWait     time.Duration
	AllowRemote bool
	// Masker knows the run's secrets.
	Masker *mask.Masker
}

// maxSteps bounds a timeline, so that a flood does not fill the report.
const maxSteps = 200

// Scene is one performance of a scenario. Its methods are safe for concurrent use.
type Scene struct {
	// Ctx ends when the scenario is over or the run is interrupted.
	Ctx context.Context
	// Confirming is set when the scenario is being repeated alone.
	Confirming bool
	// Tell says how far a long scenario has got, to whoever waits for it.
	Tell func(news string)

	began      time.Time
	barrier    *barrier
	stage      Stage
	crashed    atomic.Bool
	background sync.WaitGroup

	mu       sync.Mutex
	steps    []reports.Step
	cleanups []func()
	// stops are how the acts in the background ended.
	stops []*Stop
}

// Alone reports whether no other scenario runs beside it.
func (s *Scene) Alone() bool { return !s.stage.shared() }

// Log adds a step to the timeline.
func (s *Scene) Log(kind reports.StepKind, format string, args ...any) {
	s.LogAt(time.Now(), kind, format, args...)
}

// LogAt adds a step that happened at another time.
func (s *Scene) LogAt(at time.Time, kind reports.StepKind, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.steps) < maxSteps {
		s.steps = append(s.steps, reports.Step{At: at.Sub(s.began).Seconds(), Kind: kind, Text: fmt.Sprintf(format, args...)})
	}
}

// Defer runs cleanup when the scenario ends, however it ends, last in first out. Ctx may be over by then.
func (s *Scene) Defer(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Sleep waits, and ends the scenario if the run is interrupted.
func (s *Scene) Sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.Ctx.Done():
	}
	if err := s.Ctx.Err(); err != nil {
		s.Abort(err)
	}
}

// Go runs act in the background. The scenario waits for it after its cleanups, one of which must end it.
// If act ends the scenario, that counts then.
func (s *Scene) Go(act func()) {
	s.background.Go(func() {
		stop := catch(act)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stops = append(s.stops, stop)
	})
}

// Parallel calls act for 0 to n-1 side by side and waits for all. If one ends the scenario, so does Parallel.
func (s *Scene) Parallel(n int, act func(i int)) {
	stops := make([]*Stop, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { stops[i] = catch(func() { act(i) }) })
	}
	all.Wait()
	s.Follow(gravest(stops))
}

// InLanes is Parallel with at most so many calls under way at once, which begin in order.
func (s *Scene) InLanes(lanes, n int, act func(i int)) {
	var next atomic.Int64
	s.Parallel(min(lanes, n), func(int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			act(i)
		}
	})
}

func (s *Scene) finish() []reports.Step {
	s.mu.Lock()
	cleanups := s.cleanups
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		_ = catch(cleanup) // what the scenario saw stands, whatever becomes of tidying up
	}
	s.background.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	steps := slices.Clone(s.steps)
	slices.SortStableFunc(steps, func(a, b reports.Step) int { return cmp.Compare(a.At, b.At) })
	return steps
}
