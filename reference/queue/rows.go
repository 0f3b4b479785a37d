package queue

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"math"
	"math/rand/v2"
)

// row is a stored job.
type row struct {
	Job
	seq     int64
	created micros
	state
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
	failure  string
}

// change gives a job a new state, provided it still has row.lease.
type change struct {
	row     *row
	to      state
	applied bool
}

const selectDueSQL = `SELECT seq, id, lease, attempts, crashes, error, meta, body FROM hookgauge_jobs
	WHERE queue = $1 AND key = $2 AND due <= $3 AND dead_at IS NULL ORDER BY due`

const selectNextSQL = `SELECT due FROM hookgauge_jobs
	WHERE queue = $1 AND key = $2 AND due > $3 AND dead_at IS NULL ORDER BY due LIMIT 1`

const reviveSQL = `UPDATE hookgauge_jobs SET dead_at = NULL, due = $1, attempts = 0, crashes = 0 WHERE dead_at IS NOT NULL`

func (db *DB) due(ctx context.Context, tx *sql.Tx, queue, key string, now micros, limit int) (due []*row, err error) {
	rows, err := db.engine.selectDue(ctx, tx, queue, key, now, limit)
	if err != nil {
		return nil, err
	}
	err = eachRow(rows, func(rows *sql.Rows) error {
		r := &row{Job: Job{Key: key}}
		due = append(due, r)
		return rows.Scan(&r.seq, &r.ID, &r.lease, &r.attempts, &r.crashes, &r.failure, &r.Meta, &r.Body)
	})
	return due, err
}

func newLease() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// digest stands for a Dedup name. Its fixed, small size keeps a million of them
// within the page cache, whatever the names are like.
type digest [16]byte

func digestOf(queue, name string) digest {
	sum := sha256.Sum256([]byte(queue + "\x00" + name))
	return digest(sum[:16])
}
