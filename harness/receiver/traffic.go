package receiver

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	shortestGap = 5 * time.Millisecond
	// A gap doubles while it is shorter than boldStep, and then grows by a quarter.
	boldStep   = 100 * time.Millisecond
	longestGap = 2 * time.Second
)

// traffic is what the answers say about the target as a whole, and not about one request: that it limits
// its rate, is away, or fails now and then. It spaces requests out to suit a limit.
type traffic struct {
	// provoked is set while hookgauge itself causes the failures, which then say nothing about the target.
	provoked atomic.Bool

	mu sync.Mutex
	// limited is set once a plain valid event has been throttled. Until then a 429 or 503 may be about one request.
	limited      bool
	gap, widest  time.Duration
	widened      time.Time
	streak       int
	next         time.Time
	waiting      []chan struct{}
	dispensing   bool
	awaySince    time.Time
	gone         bool
	answers      int
	passingFault map[string]int
}

// awaitTurn returns when the next request may leave. The newest goes first, so that a scenario which has
// begun is not kept waiting between its steps.
func (t *traffic) awaitTurn(ctx context.Context) {
	t.mu.Lock()
	if t.gap == 0 {
		t.mu.Unlock()
		return
	}
	turn := make(chan struct{})
	if t.waiting = append(t.waiting, turn); !t.dispensing {
		t.dispensing = true
		go t.dispense()
	}
	t.mu.Unlock()
	select {
	case <-turn:
	case <-ctx.Done():
	}
}

func (t *traffic) dispense() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.waiting) > 0 {
		if wait := time.Until(t.next); wait > 0 {
			t.mu.Unlock()
			time.Sleep(wait)
			t.mu.Lock()
		}
		last := len(t.waiting) - 1
		close(t.waiting[last])
		t.waiting, t.next = t.waiting[:last], time.Now().Add(t.gap)
	}
	t.dispensing = false
}

func (d Delivery) throttled() bool {
	return d.Status == http.StatusTooManyRequests || d.Status == http.StatusServiceUnavailable
}

// learn takes in an answer. A target that has taken nothing for hopeless is no longer spared.
func (t *traffic) learn(last Delivery, hopeless time.Duration) {
	if t.provoked.Load() && (last.Crashed() || last.Busy()) && last.Status != http.StatusTooManyRequests {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answers++
	if !last.Crashed() && !last.Busy() {
		// The gap shrinks ever faster, so that it is soon gone where the cause was a redeploy.
		t.streak, t.awaySince = t.streak+1, time.Time{}
		if t.gap -= t.gap * time.Duration(min(t.streak, 50)) / 100; t.gap < shortestGap {
			t.gap = 0
		}
		return
	}
	if (last.plain || !last.Connected) && t.awaySince.IsZero() {
		t.awaySince = last.Began
	}
	t.gone = t.gone || !last.Connected || last.plain && last.Status == http.StatusBadGateway
	t.limited = t.limited || last.plain && last.throttled()
	switch {
	case !t.awaySince.IsZero() && time.Since(t.awaySince) > hopeless:
		t.gap = 0
	// Requests that were under way together tell of one excess.
	case t.limited && last.calm && last.throttled() && last.Began.After(t.widened):
		t.gap, t.streak, t.widened = min(max(t.gap+max(t.gap/4, min(t.gap, boldStep)), 2*shortestGap), longestGap), 0, time.Now()
		t.widest = max(t.widest, t.gap)
	}
}

// weather is a reading of the traffic.
type weather struct {
	limited, noisy bool
	gap            time.Duration
	// away is how long the target has taken nothing, not even a plain valid event.
	away time.Duration
}

func (t *traffic) weather() weather {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := weather{limited: t.limited, noisy: len(t.passingFault) > 0, gap: t.gap}
	if !t.awaySince.IsZero() {
		now.away = time.Since(t.awaySince)
	}
	return now
}

// wasGone reports whether the target's port has been dead, or a gateway has said so, since it was last asked.
func (t *traffic) wasGone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	gone := t.gone
	t.gone = false
	return gone
}

// restarted forgets what was learnt of a life that hookgauge has ended.
func (t *traffic) restarted() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.gone, t.awaySince = false, time.Time{}
}

// notePassing counts a failure that did not come again when the request was repeated.
func (t *traffic) notePassing(failure Delivery) {
	if failure.Unheard() || t.provoked.Load() {
		return
	}
	what := failure.String()
	if failure.Status == 0 {
		what = "gave no answer"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.passingFault == nil {
		t.passingFault = map[string]int{}
	}
	t.passingFault[what]++
}

func (t *traffic) notes() (notes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, what := range slices.Sorted(maps.Keys(t.passingFault)) {
		notes = append(notes, fmt.Sprintf("The target %s to %d of %d requests, and not when they were repeated. No check was decided by those; each costs a real event a retry.",
			what, t.passingFault[what], t.answers))
	}
	if t.widest > 0 {
		notes = append(notes, fmt.Sprintf("The target turned valid events away with 429 or 503, so the run slowed down, at most to a request every %v.", t.widest.Round(time.Millisecond)))
	}
	return notes
}

func (t *traffic) noneWaiting() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.waiting) == 0
}
