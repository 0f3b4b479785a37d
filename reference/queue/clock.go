package queue

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"
)

// micros is a time on the database's clock, in microseconds since 1970.
type micros = int64

// clock follows the database's, since nodes compare their leases. Between two readings
// of that it runs on the monotonic clock, so a step shows only where it is dealt with.
type clock struct {
	opened   time.Time
	openedAt atomic.Int64
}

func (c *clock) now() micros    { return c.openedAt.Load() + time.Since(c.opened).Microseconds() }
func (c *clock) set(now micros) { c.openedAt.Store(now - time.Since(c.opened).Microseconds()) }

// clockStep is the least move backwards that is not taken for drift.
const clockStep = micros(2 * time.Second / time.Microsecond)

// syncClock reads the database's clock. If that is behind the latest time that any process
// has seen, it was set back, and the due times go back with it.
func (db *DB) syncClock(ctx context.Context) error {
	skew, err := db.engine.clockSkew(ctx)
	if err != nil {
		return err
	}
	return db.engine.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var latest micros
		if err := tx.QueryRowContext(ctx, `UPDATE hookgauge_clock SET latest = latest RETURNING latest`).Scan(&latest); err != nil {
			return err
		}
		now := time.Now().Add(skew).UnixMicro()
		if back := latest - now; back > clockStep {
			// A lease is left its whole length, as its holder may not have noticed the step yet.
			_, err := tx.ExecContext(ctx, `UPDATE hookgauge_jobs SET due = CASE WHEN lease <> 0 AND due - $1 < $2 THEN $2 ELSE due - $1 END
				WHERE dead_at IS NULL`, back, now+DefaultLease.Microseconds())
			if err != nil {
				return err
			}
		}
		db.set(now)
		_, err := tx.ExecContext(ctx, `UPDATE hookgauge_clock SET latest = $1`, now)
		return err
	})
}

// followClock keeps the times that the loop has in memory right when the clock goes back.
func (l *loop) followClock() {
	now := l.db.now()
	if back := l.lastSeen - now; back > clockStep/2 {
		l.lanes.moveBack(back)
		l.flushAt, l.renewAt, l.graceEnds = now, now, l.graceEnds-back
		for _, run := range l.running {
			run.renewAt = now
		}
	}
	l.lastSeen = now
}

// Advance makes time pass for every queue in the database, by moving what is
// stored back: due times, ages and the memory of Dedup names. Running queues notice
// within moments. Leases stay as they are, so that no running job is taken over.
// It is for tests, which can then see a schedule of days in seconds.
func (db *DB) Advance(ctx context.Context, by time.Duration) error {
	if by < 0 {
		return errors.New("time cannot go back")
	}
	return db.Transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, statement := range [...]string{
			`UPDATE hookgauge_jobs SET created = created - $1, dead_at = dead_at - $1, due = CASE lease WHEN 0 THEN due - $1 ELSE due END`,
			`UPDATE hookgauge_seen SET expires = expires - $1`,
			`UPDATE hookgauge_attempts SET started = started - $1`,
			`UPDATE hookgauge_clock SET advanced = advanced + $1`,
		} {
			if _, err := tx.ExecContext(ctx, statement, by.Microseconds()); err != nil {
				return err
			}
		}
		return nil
	})
}
