package queue

import (
	"context"
	"database/sql"
	"errors"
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
	Held     bool // it has never run; see [Queue.Hold]
}

// Filter selects dead letters. Zero fields match everything.
type Filter struct {
	Queue    string
	ID       string
	Key      string
	Contains string // bytes in the body
	After    int64  // the Seq of the last one already seen
	Seq      int64  // one dead letter
	Held     bool   // only those that are held
}

// bodySQL is a job's body, wherever it is stored.
const bodySQL = `coalesce(body, (SELECT bytes FROM hookgauge_bodies WHERE ref = body_ref))`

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
		conditions += " AND " + e.contains(bodySQL, parameter([]byte(f.Contains)))
	}
	if f.Seq != 0 {
		conditions += " AND seq = " + parameter(f.Seq)
	}
	if f.Held {
		conditions += " AND held IS NOT NULL"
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
		if err := rows.Scan(&d.Seq, &d.Queue, &d.Key, &d.ID, &d.Attempts, &d.Error, &created, &died, &d.Held, &d.Meta, &d.Body); err != nil {
			return err
		}
		d.Created, d.Died = time.UnixMicro(created).UTC(), time.UnixMicro(died).UTC()
		return visit(d)
	}, `SELECT seq, queue, key, id, attempts, error, created, dead_at, held IS NOT NULL, metadata, `+bodySQL+` FROM hookgauge_jobs
		WHERE dead_at IS NOT NULL`+conditions+` ORDER BY seq LIMIT $1`, args...)
}

// ErrAmbiguous is returned by [DB.Redrive] for an ID that several held jobs have.
var ErrAmbiguous = errors.New("several held copies have this id; pick one by its cursor")

// Redrive gives the matching dead letters a fresh set of attempts, and counts them. One that is
// held is redriven only if the filter asks for held ones, or singles it out by Seq or by ID.
func (db *DB) Redrive(ctx context.Context, filter Filter) (int, error) {
	conditions, args := filter.where(db.engine, db.now())
	if filter.Held || filter.Seq != 0 {
		return db.exec(ctx, reviveSQL+conditions, args...)
	}
	count, err := db.exec(ctx, reviveSQL+conditions+" AND held IS NULL", args...)
	if err != nil || count > 0 || filter.ID == "" {
		return count, err
	}
	var held []int64
	filter.Held = true
	err = db.DeadLetters(ctx, filter, 2, func(d DeadLetter) error {
		held = append(held, d.Seq)
		return nil
	})
	switch {
	case err != nil || len(held) == 0:
		return 0, err
	case len(held) > 1:
		return 0, ErrAmbiguous
	}
	filter.Seq = held[0]
	return db.Redrive(ctx, filter)
}

// Discard deletes the matching dead letters for good, and counts them.
func (db *DB) Discard(ctx context.Context, filter Filter) (count int, err error) {
	conditions, args := filter.where(db.engine)
	err = db.engine.batch(ctx, func(ctx context.Context, x executor) error {
		refs := map[int64]bool{}
		err := x.query(ctx, func(row scanner) error {
			var ref int64
			err := row.Scan(&ref)
			refs[ref], count = true, count+1
			return err
		}, `DELETE FROM hookgauge_jobs WHERE dead_at IS NOT NULL`+conditions+` RETURNING coalesce(body_ref, 0)`, args...)
		if err != nil {
			return err
		}
		return db.dropBodies(ctx, x, refs)
	})
	return count, err
}
