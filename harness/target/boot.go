package target

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// doubtfulBoot is how long a status that may just as well mean a wrong path or a broken handler is waited out.
const doubtfulBoot = 10 * time.Second

// boot is what is known of a target that answers before it is ready.
type boot struct {
	mu sync.Mutex
	// answered is when the target first answered at all. It is zero once the target has been seen to work.
	answered time.Time
	// lasts is how long after that it was last seen booting.
	lasts time.Duration
	// rootIsDown is set if the probe's path was still unavailable when the target worked.
	rootIsDown bool
}

func unavailable(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// StillBooting reports whether a target that has only just started may give this status to a good request.
// If so, it waits a little, and the caller tries again. With start.ready there is no such doubt.
func (t *Target) StillBooting(ctx context.Context, status int) bool {
	limit := t.settings.ReadyWithin.Or(doubtfulBoot)
	switch {
	case t.settings.Ready != "", status != http.StatusNotFound && status < http.StatusInternalServerError, !t.Alive():
		return false
	case unavailable(status):
		limit = t.settings.ReadyLimit()
	}
	t.boot.mu.Lock()
	since := time.Since(t.boot.answered)
	if since < limit {
		t.boot.lasts = since
	} else if !t.boot.answered.IsZero() {
		t.boot.lasts = 0 // that status is its answer for good, and a restart need not wait for another
	}
	t.boot.mu.Unlock()
	return since < limit && sleep(ctx, min(50*time.Millisecond+since/10, time.Second/2))
}

// Booted notes that the target has been seen to work.
func (t *Target) Booted(ctx context.Context) {
	t.boot.mu.Lock()
	defer t.boot.mu.Unlock()
	booting := !t.boot.answered.IsZero()
	if t.boot.answered = (time.Time{}); booting && t.boot.lasts > 0 {
		status, _ := t.probe(t.replicas[0], false).send(ctx)
		t.boot.rootIsDown = unavailable(status)
	}
}

// awaitBoot gives a restarted target, which answers already, as long as it needed the first time, and more.
func (t *Target) awaitBoot(ctx context.Context, limit time.Duration) {
	t.boot.mu.Lock()
	lasts, rootIsDown := t.boot.lasts, t.boot.rootIsDown
	t.boot.mu.Unlock()
	if lasts == 0 || !sleep(ctx, lasts*3/2+time.Second/2) || rootIsDown {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, r := range t.replicas {
		_ = Poll(ctx, func() bool { // a target that stays unavailable is for the checks to judge
			status, _ := t.probe(r, false).send(ctx)
			return !unavailable(status)
		})
	}
}

func sleep(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
