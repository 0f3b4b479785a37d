package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"
)

// Stats counts what this process has done since the queue started.
type Stats struct {
	Stored, Duplicates     int64 // jobs given to Enqueue
	Succeeded, Failed      int64 // attempts
	DeadLettered           int64
	Commits, FailedCommits int64
	Running                int64 // attempts under way now, or about to be
}

// Backlog describes what the database holds for a queue, across all processes.
type Backlog struct {
	Pending     int64         // jobs that are waiting or running
	DeadLetters int64         // jobs that were given up on
	Lag         time.Duration // how long the most overdue job has been due
}

type counts struct {
	stored, duplicates, succeeded, failed, buried, commits, writeErrors, running atomic.Int64

	failing atomic.Bool
}

func (c *counts) add(b *batch) {
	c.commits.Add(1)
	c.stored.Add(int64(b.intake.stored))
	c.duplicates.Add(int64(b.intake.duplicates))
	c.buried.Add(int64(len(b.buried) + b.parked))
	for _, r := range b.finished {
		switch {
		case r.row.Key == alertKey, r.untried:
		case r.next == nil:
			c.succeeded.Add(1)
		default:
			c.failed.Add(1)
		}
	}
}

// Stats returns this process's counters.
func (q *Queue) Stats() Stats {
	c := &q.counts
	return Stats{
		Stored: c.stored.Load(), Duplicates: c.duplicates.Load(),
		Succeeded: c.succeeded.Load(), Failed: c.failed.Load(), DeadLettered: c.buried.Load(),
		Commits: c.commits.Load(), FailedCommits: c.writeErrors.Load(), Running: c.running.Load(),
	}
}

// Backlog counts the queue's stored jobs.
func (q *Queue) Backlog(ctx context.Context) (backlog Backlog, err error) {
	err = q.db.Query(ctx, func(rows *sql.Rows) error {
		var first sql.NullInt64
		err := rows.Scan(&backlog.Pending, &first, &backlog.DeadLetters)
		if first.Valid {
			backlog.Lag = time.Duration(max(q.db.now()-first.Int64, 0)) * time.Microsecond
		}
		return err
	}, `SELECT count(*), min(due), (SELECT count(*) FROM hookgauge_jobs WHERE queue = $1 AND dead_at IS NOT NULL)
		FROM hookgauge_jobs WHERE queue = $1 AND dead_at IS NULL`, q.options.Name)
	return backlog, err
}

// Check reports why the queue could not take a job now, if it could not.
func (q *Queue) Check(ctx context.Context) error {
	select {
	case <-q.closing:
		return ErrClosed
	default:
	}
	if err := q.db.headroom.check(ctx); err != nil {
		return err
	}
	if q.counts.failing.Load() {
		// A node taken out of service gets no traffic to show that it has recovered.
		probe := digestOf("", rand.Text())
		if _, err := q.db.exec(ctx, `INSERT INTO hookgauge_seen (digest, expires) VALUES ($1, 0)`, probe[:]); err != nil {
			return errors.Join(errors.New("the database takes no writes"), err)
		}
	}
	return q.db.reads.PingContext(ctx)
}
