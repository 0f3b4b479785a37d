package queue

import (
	"context"
	"database/sql"
	"math"
	"math/rand/v2"
	"strconv"
)

// row is a stored job. Its Body is nil if that is apart.
type row struct {
	Job
	seq     int64
	created micros
	apart   *body
	atStart int    // how many jobs of its key were running once it started
	hasSlot bool   // of its key's limit; see [ahead]
	wasDue  micros // before it was claimed
	state

	// These are known only while it is being stored.
	names     []name
	duplicate bool
	counts    int   // how many jobs it stands for
	held      int64 // its group, if it is held
	announce  bool  // it is held, and raises an alert
}

func (r *row) bodyRef() int64 {
	if r.apart == nil {
		return 0
	}
	return r.apart.ref
}

func (r *row) bodySize() int64 {
	if r.apart == nil {
		return 0
	}
	return r.apart.size
}

// state is the part of a job's row that changes.
type state struct {
	due micros
	// lease is 0, or a random token of the claim that holds the job. Writes name
	// it, so a process that lost the job cannot overwrite its successor's result.
	lease    int64
	attempts int // that have failed
	crashes  int // leases in a row that ran out
	deadAt   sql.NullInt64
	// failure is kept for dead letters only, so that a waiting job's row does not grow on a full disk.
	failure string
}

func dead(at micros, failure string) state {
	return state{deadAt: sql.NullInt64{Int64: at, Valid: true}, failure: failure}
}

// change gives a job a new state, provided it still has row.lease.
type change struct {
	row     *row
	to      state
	quiet   bool // a death raises no alert
	applied bool
}

var selectDueSQL = `SELECT seq, id, due, lease, attempts, crashes, metadata, coalesce(body_ref, 0), coalesce(body_size, length(body), 0),
	CASE WHEN length(body) <= ` + strconv.Itoa(inlineLimit) + ` THEN body END FROM hookgauge_jobs
	WHERE queue = $1 AND key = $2 AND due <= $3 AND dead_at IS NULL ORDER BY due`

const selectNextSQL = `SELECT due FROM hookgauge_jobs
	WHERE queue = $1 AND key = $2 AND due > $3 AND dead_at IS NULL ORDER BY due LIMIT 1`

const reviveSQL = `UPDATE hookgauge_jobs SET dead_at = NULL, due = $1, attempts = 0, crashes = 0, held = NULL WHERE dead_at IS NOT NULL`

// wanted asks for up to limit due jobs of a key.
type wanted struct {
	queue, key string
	now        micros
	limit      int
	// offer is 0, or a lease that lasts until then. An engine may give it at once to the jobs that need
	// no decision: those that are small, and have none.
	offer int64
	until micros
}

func (db *DB) due(ctx context.Context, x executor, w wanted) (due []*row, err error) {
	err = db.engine.selectDue(ctx, x, func(found scanner) error {
		r := &row{Job: Job{Key: w.key}}
		due = append(due, r)
		var ref, size int64
		err := found.Scan(&r.seq, &r.ID, &r.wasDue, &r.lease, &r.attempts, &r.crashes, &r.Meta, &ref, &size, &r.Body)
		if ref != 0 || size > inlineLimit {
			r.apart = &body{ref: ref, size: size}
		}
		return err
	}, w)
	return due, err
}

func randomToken() int64 { return 1 + rand.Int64N(math.MaxInt64) }
