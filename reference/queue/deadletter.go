package queue

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// DeadLetter is a job that was given up on. It stays until it is redriven or discarded.
type DeadLetter struct {
	Job
	Seq      int64 // its place in the list, for [Filter.After]
	Queue    string
	Attempts int
	Error    string // why the last attempt failed
	Created  time.Time
	Died     time.Time
}

// Filter selects dead letters. Zero fields match everything.
type Filter struct {
	Queue    string
	ID       string
	Key      string
	Contains string // bytes in the body
	After    int64  // the Seq of the last one already seen
}

// where gives the filter as SQL conditions, their parameters following args.
func (f Filter) where(e engine, args ...any) (conditions string, all []any) {
	parameter := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	for _, field := range [...]struct{ column, value string }{{"queue", f.Queue}, {"id", f.ID}, {"key", f.Key}} {
		if field.value != "" {
			conditions += " AND " + field.column + " = " + parameter(storable(field.value))
		}
	}
	if f.Contains != "" {
		conditions += " AND " + e.contains(parameter([]byte(f.Contains)))
	}
	if f.After != 0 {
		conditions += " AND seq > " + parameter(f.After)
	}
	return conditions, args
}

// DeadLetters calls visit with up to limit matching dead letters, oldest first.
func (db *DB) DeadLetters(ctx context.Context, filter Filter, limit int, visit func(DeadLetter) error) error {
	conditions, args := filter.where(db.engine, limit)
	return db.Query(ctx, func(rows *sql.Rows) error {
		var d DeadLetter
		var created, died micros
		if err := rows.Scan(&d.Seq, &d.Queue, &d.Key, &d.ID, &d.Attempts, &d.Error, &created, &died, &d.Meta, &d.Body); err != nil {
			return err
		}
		d.Created, d.Died = time.UnixMicro(created).UTC(), time.UnixMicro(died).UTC()
		return visit(d)
	}, `SELECT seq, queue, key, id, attempts, error, created, dead_at, meta, body FROM hookgauge_jobs
		WHERE dead_at IS NOT NULL`+conditions+` ORDER BY seq LIMIT $1`, args...)
}

// Redrive gives the matching dead letters a fresh set of attempts, and counts them.
func (db *DB) Redrive(ctx context.Context, filter Filter) (int, error) {
	conditions, args := filter.where(db.engine, db.now())
	return db.exec(ctx, reviveSQL+conditions, args...)
}

// Discard deletes the matching dead letters for good, and counts them.
func (db *DB) Discard(ctx context.Context, filter Filter) (int, error) {
	conditions, args := filter.where(db.engine)
	return db.exec(ctx, `DELETE FROM hookgauge_jobs WHERE dead_at IS NOT NULL`+conditions, args...)
}
