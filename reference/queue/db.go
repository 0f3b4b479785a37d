package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// DB is a database that holds any number of queues.
type DB struct {
	name     string
	engine   engine
	reads    *sql.DB // apart from the engine's, so that slow queries cannot keep writes waiting
	headroom headroom
	clock
}

// engine is all that differs between SQLite and Postgres: the dialect, and how
// to write many rows quickly.
type engine interface {
	// transact runs work in a write transaction, and commits unless it fails.
	transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error
	// lockSchema keeps other processes from migrating until tx ends.
	lockSchema(ctx context.Context, tx *sql.Tx) error
	// translate fills in the column types of a migration.
	translate(migration string) string
	// prepare is called once the schema is in place.
	prepare(ctx context.Context) error
	// clockSkew is the database's clock minus ours.
	clockSkew(ctx context.Context) (time.Duration, error)
	// contains is the SQL for "these bytes hold those of this parameter".
	contains(bytes, parameter string) string
	// space measures the disk, where that can be seen.
	space(ctx context.Context, reads *sql.DB) (space, error)
	// batch is transact for the queue's own statements, which it runs in the quickest way.
	batch(ctx context.Context, work func(context.Context, executor) error) error

	inserter
	// selectDue locks and scans the jobs that are wanted, the longest due first.
	selectDue(ctx context.Context, x executor, scan func(scanner) error, w wanted) error
	// update writes each change whose job still has the lease it names, and sets applied.
	update(ctx context.Context, x executor, changes []*change) error
	// prolong renews leases beside a transaction that is held up, where there can be two.
	prolong(ctx context.Context, rows []*row, until micros) error
	// remove deletes finished jobs.
	remove(ctx context.Context, x executor, rows []*row) error
	// dropBodies deletes those of the bodies that no job has. refs is sorted.
	dropBodies(ctx context.Context, x executor, refs []int64) error
	// logAttempts appends to the attempt log.
	logAttempts(ctx context.Context, x executor, queue string, entries []LoggedAttempt) error

	close() error
}

// Open opens a Postgres database, given as a postgres:// URL or as "host=… dbname=…", or
// the SQLite file at a path, and brings its tables up to date. A missing file is created,
// readable by its owner alone.
func Open(ctx context.Context, location string) (*DB, error) {
	file, err := FileOf(location)
	if err != nil {
		return nil, err
	}
	open := openPostgres
	if file != "" {
		open, location = openSQLite, file
	}
	db, name, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", name, err)
	}
	db.name, db.opened = name, time.Now()
	db.headroom.measure = func(ctx context.Context) (space, error) { return db.engine.space(ctx, db.reads) }
	if err := db.setUp(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %s: %w", name, err), db.Close())
	}
	return db, nil
}

// String names the database, without its credentials.
func (db *DB) String() string { return db.name }

func sized(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

func (db *DB) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute) // a migration may index a large backlog
	defer cancel()
	if err := db.Migrate(ctx, "queue", migrations); err != nil {
		return err
	}
	if err := db.engine.prepare(ctx); err != nil {
		return err
	}
	skew, err := db.engine.clockSkew(ctx)
	db.set(time.Now().Add(skew).UnixMicro())
	return err
}

// Close closes the database. Shut its queues down first.
func (db *DB) Close() error { return errors.Join(db.reads.Close(), db.engine.close()) }

// Query runs a read-only query, with parameters $1, $2…, and calls scan on each row.
func (db *DB) Query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

// exec runs one statement in a transaction and returns how many rows it changed.
func (db *DB) exec(ctx context.Context, statement string, args ...any) (changed int, err error) {
	err = db.engine.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		changed = int(n)
		return err
	})
	return changed, err
}

// commit runs work in tx and ends it either way.
func commit(ctx context.Context, tx *sql.Tx, work func(context.Context, *sql.Tx) error) error {
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit; otherwise work's error is the cause.
	if err := work(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}
