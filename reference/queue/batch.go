package queue

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
)

const (
	maxLanesPerBatch = 64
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
	tx       executor
	now      micros

	renewals []*change
	claimed  []*row
	spread   []*request     // the jobs of a fan-out's part
	orphaned map[int64]bool // the bodies of removed jobs
	buried   []Alert
	parked   int
	intake   intake
}

func (b *batch) write(ctx context.Context, tx executor) error {
	asked := b.now
	b.tx, b.now = tx, b.db.now()
	b.noteWait(asked)
	// Claims come before new jobs, so that those who have waited go first.
	for _, step := range [...]func(context.Context) error{b.recordResults, b.renewLeases, b.claimDue, b.storeNew, b.dropBodies, b.renewIfSlow} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) remove(ctx context.Context, rows []*row) error {
	for _, r := range rows {
		b.orphaned[r.bodyRef()] = true
	}
	return b.db.engine.remove(ctx, b.tx, rows)
}

func (b *batch) dropBodies(ctx context.Context) error { return b.db.dropBodies(ctx, b.tx, b.orphaned) }

func (b *batch) recordResults(ctx context.Context) error {
	done := make([]*row, 0, len(b.finished))
	var changes []*change
	var log []LoggedAttempt
	if b.options.LogAttempts {
		log = make([]LoggedAttempt, 0, len(b.finished))
	}
	for _, r := range b.finished {
		if r.next == nil {
			done = append(done, r.row)
		} else {
			changes = append(changes, &change{row: r.row, to: *r.next, quiet: r.advice.expected})
		}
		if b.options.LogAttempts && r.row.Key != alertKey && !r.untried {
			log = append(log, r.entry)
		}
	}
	if len(done) > 0 {
		if err := b.remove(ctx, done); err != nil {
			return err
		}
	}
	if len(log) > 0 && !b.db.headroom.scarce.Load() { // the last of the disk is for finishing jobs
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
		case c.to.deadAt.Valid && c.quiet:
			b.parked++
		case c.to.deadAt.Valid:
			b.buried = append(b.buried, deadLetterAlert(b.options.Name, c))
		case c.to.lease == 0:
			b.lanes.expect(c.row.Key, c.to.due)
		}
	}
	return nil
}

func (b *batch) claimDue(ctx context.Context) error {
	if lane := b.lanes.byKey[fanOutKey]; lane != nil && lane.due <= b.now && b.lanes.slots(lane) > 0 {
		if err := b.expand(ctx, lane); err != nil {
			return err
		}
	}
	var changes []*change
	visited := 0
	for _, lane := range b.lanes.byKey { // in random order, which is fair
		if lane.due > b.now || lane.key == fanOutKey {
			continue
		}
		allowed := b.lanes.allowance(lane, b.now)
		limit := allowed + b.lanes.wantedAhead(lane, allowed, b.now)
		if limit == 0 {
			continue
		}
		offer, slotsEnd := randomToken(), len(b.claimed)+allowed
		due, err := b.takeDue(ctx, lane, limit, offer)
		if err != nil {
			return err
		}
		lane.awaits = nil
		for _, r := range due {
			switch {
			case r.lease == offer:
				b.take(lane, r)
			case lane.awaits != nil:
			case !b.lanes.fits(lane, r):
				lane.due, lane.awaits = b.now, r.apart
			default:
				changes = append(changes, &change{row: r, to: b.claim(lane, r)})
			}
		}
		for _, r := range b.claimed[min(slotsEnd, len(b.claimed)):] {
			b.lanes.vacate(r)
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
func (b *batch) takeDue(ctx context.Context, lane *lane, limit int, offer int64) ([]*row, error) {
	due, err := b.db.due(ctx, b.tx, wanted{b.options.Name, lane.key, b.now, limit, offer, b.leaseEnd()})
	if err != nil || len(due) == limit {
		return due, err
	}
	lane.due = never
	return due, b.tx.query(ctx, into(&lane.due), selectNextSQL, b.options.Name, lane.key, b.now)
}

// claim decides what becomes of a due job. Nearly always, it runs here.
func (b *batch) claim(lane *lane, r *row) state {
	next := r.state
	if abandoned := r.lease != 0; abandoned {
		if b.now < b.graceEnds {
			next.due = b.now + b.options.Lease.Microseconds()/4
			lane.due = min(lane.due, next.due)
			return next
		}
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
	next.lease, next.due = randomToken(), b.leaseEnd()
	b.take(lane, r)
	return next
}

func (b *batch) take(lane *lane, r *row) {
	b.lanes.occupy(lane, r, b.now)
	b.claimed = append(b.claimed, r)
}

// committed acts on a batch that is now durable.
func (b *batch) committed() {
	b.counts.add(b)
	for _, alert := range b.buried {
		b.options.Logger.Warn("dead letter", "id", alert.ID, "attempts", alert.Attempts, "reason", alert.Reason)
	}
	for _, r := range b.spread {
		if r.refusal != nil {
			b.options.Logger.Warn("a fan-out skipped a key that has had other content under its id", "id", r.rows[0].ID, "key", r.rows[0].Key)
		}
	}
	clear(b.finished)
	b.finished, b.released, b.flushAt = b.finished[:0], 0, never

	for _, renewal := range b.renewals {
		run := b.running[renewal.row]
		if run.renewAt = b.nextRenewal(); !renewal.applied {
			run.lose() // another process has taken the job over
		}
	}
	for _, r := range b.claimed {
		waiting := b.lanes.get(r.Key).ahead.waiting
		job := &run{row: r, behind: waiting, renewAt: b.nextRenewal()}
		if b.running[r] = job; r.hasSlot {
			b.start(job)
		} else {
			waiting <- job
		}
	}
	b.planRenewals()
	b.counts.running.Store(int64(len(b.running)))
}
