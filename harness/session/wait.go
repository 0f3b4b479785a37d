package session

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
)

// Pulse is when something last happened. The zero value is never. It is safe for concurrent use.
type Pulse struct{ last atomic.Pointer[time.Time] }

// Beat notes that it happens now.
func (p *Pulse) Beat() { p.last.Store(new(time.Now())) }

// Last is when it last happened.
func (p *Pulse) Last() time.Time {
	if last := p.last.Load(); last != nil {
		return *last
	}
	return time.Time{}
}

// Idle is the time since then.
func (p *Pulse) Idle() time.Duration { return time.Since(p.Last()) }

// Deadline says when a wait runs out. It is asked again at that time, and may have moved on.
type Deadline func() time.Time

// At is a deadline that stays where it is.
func At(end time.Time) Deadline { return func() time.Time { return end } }

// Within is a deadline that lies so far from now.
func Within(limit time.Duration) Deadline { return At(time.Now().Add(limit)) }

// While moves the deadline on to linger after the pulse's latest beat, by at most atMost. What is awaited
// may be queued behind the work that the pulse shows.
func (d Deadline) While(pulse *Pulse, linger, atMost time.Duration) Deadline {
	return func() time.Time {
		end := d()
		return end.Add(min(max(pulse.Last().Add(linger).Sub(end), 0), atMost))
	}
}

// Unless makes the deadline run out soon after the wait has become moot.
func (d Deadline) Unless(moot func() bool) Deadline {
	const soon = 100 * time.Millisecond
	return func() time.Time {
		if moot() {
			return time.Time{}
		}
		return slices.MinFunc([]time.Time{d(), time.Now().Add(soon)}, time.Time.Compare)
	}
}

// Await is every wait of every role. It calls block, which waits for something until its context ends,
// for as long as the deadline moves on, as it does when hookgauge itself is paused.
// It reports whether the thing came, and ends an interrupted scenario.
func Await(sc *scene.Scene, deadline Deadline, block func(context.Context) bool) bool {
	began := time.Now()
	extended := func() time.Time { return deadline().Add(sc.PausedSince(began)) }
	for {
		end := extended()
		ctx, cancel := context.WithDeadline(sc.Ctx, end)
		came := block(ctx)
		cancel()
		if err := sc.Ctx.Err(); err != nil {
			sc.Abort(err)
		}
		if came || !extended().After(end) {
			return came
		}
	}
}

// AwaitCalls waits until done holds for the route's calls.
func AwaitCalls(sc *scene.Scene, deadline Deadline, route *scripted.Route, done func([]scripted.Call) bool) bool {
	return Await(sc, deadline, func(ctx context.Context) bool {
		_, held := route.Wait(ctx, done)
		return held
	})
}

// Poll asks done, ever less often, until it holds. It asks once more after the deadline.
func Poll(sc *scene.Scene, deadline Deadline, gap time.Duration, done func() bool) bool {
	const longestGap = 500 * time.Millisecond
	return Await(sc, deadline, func(ctx context.Context) bool {
		for ; ; gap = min(gap*3/2, longestGap) {
			over := ctx.Err() != nil
			if held := done(); held || over {
				return held
			}
			select {
			case <-time.After(gap):
			case <-ctx.Done():
			}
		}
	})
}
