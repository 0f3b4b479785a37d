package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxLanesPerBatch = 64
	renewalGap       = 20 * time.Millisecond
	// A job whose lease has run out scatterAfter times in a row may be what kills
	// the process. It and the jobs that died with it are spread out in time, so
	// that the culprit alone reaches maxCrashes and the dead letters.
	scatterAfter = 3
	maxCrashes   = 6
)

// batch is one transaction of the loop.
type batch struct {
	*loop
	requests []*request
	tx       *sql.Tx
	now      micros

	renewals   []*change
	claimed    []*row
	buried     []Alert
	stored     int
	duplicates int
}

func (b *batch) write(ctx context.Context, tx *sql.Tx) error {
	b.tx, b.now = tx, b.db.now()
	// Claims come before new jobs, so that those who have waited go first.
	for _, step := range [...]func(context.Context) error{b.recordResults, b.renewLeases, b.claimDue, b.storeNew} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) leaseEnd() micros { return b.now + b.options.Lease.Microseconds() }

func (b *batch) recordResults(ctx context.Context) error {
	var done []*row
	var changes []*change
	var log []LoggedAttempt
	for _, r := range b.finished {
		if r.next == nil {
			done = append(done, r.row)
		} else {
			changes = append(changes, &change{row: r.row, to: *r.next})
		}
		if b.options.LogAttempts && r.row.Key != alertKey {
			log = append(log, r.entry)
		}
	}
	if len(done) > 0 {
		if err := b.db.engine.remove(ctx, b.tx, done); err != nil {
			return err
		}
	}
	if len(log) > 0 {
		if err := b.db.engine.logAttempts(ctx, b.tx, b.options.Name, log); err != nil {
			return err
		}
	}
	return b.apply(ctx, changes)
}

// apply writes changes, and notes when their jobs are due or that they are dead.
func (b *batch) apply(ctx context.Context, changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	if err := b.db.engine.update(ctx, b.tx, changes); err != nil {
		return err
	}
	for _, c := range changes {
		switch {
		case !c.applied:
		case c.to.deadAt.Valid:
			b.buried = append(b.buried, deadLetterAlert(b.options.Name, c))
		case c.to.lease == 0:
			b.lanes.expect(c.row.Key, c.to.due)
		}
	}
	return nil
}

func (b *batch) renewLeases(ctx context.Context) error {
	if b.now < b.renewAt {
		return nil
	}
	for r, run := range b.running {
		if run.renewAt <= b.now {
			renewal := &change{row: r, to: r.state}
			renewal.to.due = b.leaseEnd()
			b.renewals = append(b.renewals, renewal)
		}
	}
	return b.apply(ctx, b.renewals)
}

func (b *batch) claimDue(ctx context.Context) error {
	var changes []*change
	visited := 0
	for _, lane := range b.lanes.byKey { // in random order, which is fair
		if lane.due > b.now {
			continue
		}
		allowed := b.lanes.allowance(lane, b.now)
		if allowed == 0 {
			continue
		}
		due, err := b.takeDue(ctx, lane, allowed)
		if err != nil {
			return err
		}
		for _, r := range due {
			changes = append(changes, &change{row: r, to: b.claim(lane, r)})
		}
		if visited++; visited == maxLanesPerBatch {
			break
		}
	}
	err := b.apply(ctx, changes)
	for _, c := range changes {
		c.row.state = c.to
	}
	return err
}

// takeDue locks due jobs of a lane. If that empties it, it looks up when to come back.
func (b *batch) takeDue(ctx context.Context, lane *lane, limit int) ([]*row, error) {
	due, err := b.db.due(ctx, b.tx, b.options.Name, lane.key, b.now, limit)
	if err != nil || len(due) == limit {
		return due, err
	}
	err = b.db.engine.selectNext(ctx, b.tx, b.options.Name, lane.key, b.now).Scan(&lane.due)
	if errors.Is(err, sql.ErrNoRows) {
		lane.due, err = never, nil
	}
	return due, err
}

// claim decides what becomes of a due job. Nearly always, it runs here.
func (b *batch) claim(lane *lane, r *row) state {
	next := r.state
	if abandoned := r.lease != 0; abandoned {
		next.lease = 0
		next.crashes++
		if next.crashes >= maxCrashes && r.Key != alertKey {
			next.deadAt = sql.NullInt64{Int64: b.now, Valid: true}
			next.failure = fmt.Sprintf("the process died while running it, %d times in a row", next.crashes)
			return next
		}
		if next.crashes >= scatterAfter {
			next.due = b.now + rand.Int64N(b.options.Lease.Microseconds()<<(min(next.crashes, maxCrashes)-scatterAfter))
			return next
		}
	}
	next.lease, next.due = newLease(), b.leaseEnd()
	b.lanes.occupy(lane, b.now)
	b.claimed = append(b.claimed, r)
	return next
}

// committed acts on a batch that is now durable.
func (b *batch) committed() {
	b.counts.add(b)
	for _, alert := range b.buried {
		b.options.Logger.Warn("dead letter", "id", alert.ID, "attempts", alert.Attempts, "reason", alert.Reason)
	}
	clear(b.finished)
	b.finished, b.released, b.flushAt = b.finished[:0], 0, never

	for _, renewal := range b.renewals {
		run := b.running[renewal.row]
		if run.renewAt = b.nextRenewal(); !renewal.applied {
			run.cancel() // another process has taken the job over
		}
	}
	for _, r := range b.claimed {
		b.running[r] = &run{cancel: b.start(r), renewAt: b.nextRenewal()}
	}
	b.planRenewals()
	b.counts.running.Store(int64(len(b.running)))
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
