package queue

import (
	"context"
	"math/rand/v2"
	"time"
)

const renewalGap = 20 * time.Millisecond

func (b *batch) leaseEnd() micros { return b.now + b.options.Lease.Microseconds() }

func (b *batch) renewal(r *row) *change {
	renewal := &change{row: r, to: r.state}
	renewal.to.due = b.leaseEnd()
	return renewal
}

func (b *batch) renewLeases(ctx context.Context) error {
	if b.now < b.renewAt {
		return nil
	}
	for r, run := range b.running {
		if run.renewAt <= b.now {
			b.renewals = append(b.renewals, b.renewal(r))
		}
	}
	return b.apply(ctx, b.renewals)
}

// renewIfSlow ends a transaction that took long, so that it commits no lease that has run out meanwhile.
func (b *batch) renewIfSlow(ctx context.Context) error {
	now := b.db.now()
	if now-b.now < b.options.Lease.Microseconds()/4 {
		return nil
	}
	b.now, b.renewals = now, b.renewals[:0]
	for r := range b.running {
		b.renewals = append(b.renewals, b.renewal(r))
	}
	return b.apply(ctx, append(column(b.claimed, b.renewal), b.renewals...))
}

// guardLeases keeps renewing the leases from outside while the loop is held up in a
// transaction. The loop must call stop before it changes what is running.
func (l *loop) guardLeases(ctx context.Context) (stop func()) {
	if len(l.running)+len(l.finished) == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	timer := time.AfterFunc(l.options.Lease/4, func() {
		defer close(ended)
		held := column(l.finished, func(r result) *row { return r.row })
		for r := range l.running {
			held = append(held, r)
		}
		for again := true; again; again = pause(ctx, l.options.Lease/4) {
			if err := l.db.engine.prolong(ctx, held, l.db.now()+l.options.Lease.Microseconds()); err != nil {
				l.options.Logger.Debug("cannot renew leases", "error", err)
			}
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-ended
		}
	}
}

// nextRenewal is random, so that thousands of jobs that began together do not hold
// up one commit with their renewals.
func (b *batch) nextRenewal() micros {
	lease := b.options.Lease.Microseconds()
	return b.now + lease/8 + rand.Int64N(lease/4)
}

// planRenewals sets when to look for leases to renew: in time for each, but not so
// often that they get a commit apiece.
func (b *batch) planRenewals() {
	lease := b.options.Lease.Microseconds()
	if b.now >= b.renewAt || len(b.running) == 0 {
		b.renewAt = never
		for _, run := range b.running {
			b.renewAt = min(b.renewAt, run.renewAt)
		}
		b.renewAt = max(b.renewAt, b.now+min(lease/8, renewalGap.Microseconds()))
	} else if len(b.claimed) > 0 {
		b.renewAt = min(b.renewAt, b.now+lease/8)
	}
}

// noteWait spares leases for a while after a long wait for the database, which their holders may have shared.
func (l *loop) noteWait(since micros) {
	if now, long := l.db.now(), l.options.Lease.Microseconds()/8; now-since > long {
		l.graceEnds = now + long
	}
}
