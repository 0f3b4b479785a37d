package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// DB is a database that holds any number of queues.
type DB struct {
	engine engine
	reads  *sql.DB // apart from the engine's, so that slow queries cannot keep writes waiting
	// skew is the database's clock minus ours, in microseconds. Nodes compare
	// leases with each other's, so all go by the database's clock.
	skew atomic.Int64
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
	// contains is the SQL for "the body holds the bytes of this parameter".
	contains(parameter string) string

	// remember stores digests and returns those that were new.
	remember(ctx context.Context, tx *sql.Tx, digests []digest, expires micros) (map[digest]bool, error)
	// insert stores jobs, and sets the seq of those that are leased.
	insert(ctx context.Context, tx *sql.Tx, queue string, rows []*row) error
	// selectDue locks and returns up to limit jobs of a key, the longest due first.
	selectDue(ctx context.Context, tx *sql.Tx, queue, key string, now micros, limit int) (*sql.Rows, error)
	// selectNext returns the first time after now at which a job of the key is due.
	selectNext(ctx context.Context, tx *sql.Tx, queue, key string, now micros) *sql.Row
	// update writes each change whose job still has the lease it names, and sets applied.
	update(ctx context.Context, tx *sql.Tx, changes []*change) error
	// revive makes the dead letters with these ids due now.
	revive(ctx context.Context, tx *sql.Tx, queue string, ids []string, now micros) error
	// remove deletes finished jobs.
	remove(ctx context.Context, tx *sql.Tx, rows []*row) error
	// logAttempts appends to the attempt log.
	logAttempts(ctx context.Context, tx *sql.Tx, queue string, entries []LoggedAttempt) error

	close() error
}

// Open opens a postgres:// URL or the SQLite file at a path, and brings its
// tables up to date. A missing file is created, readable by its owner alone.
func Open(ctx context.Context, location string) (*DB, error) {
	open := openSQLite
	switch {
	case location == "":
		return nil, errors.New("no database: want a file name or a postgres:// URL")
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		open = openPostgres
	case IsURL(location):
		scheme, _, _ := strings.Cut(location, "://")
		return nil, fmt.Errorf("database %s://…: want a file name or a postgres:// URL", scheme)
	}
	db, name, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", name, err)
	}
	if err := db.setUp(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %s: %w", name, err), db.Close())
	}
	return db, nil
}

// IsURL reports whether [Open] takes location for a URL, and not for a file.
func IsURL(location string) bool { return strings.Contains(location, "://") }

func sized(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

func (db *DB) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := db.Migrate(ctx, "queue", migrations); err != nil {
		return err
	}
	if err := db.engine.prepare(ctx); err != nil {
		return err
	}
	return db.syncClock(ctx)
}

// Close closes the database. Shut its queues down first.
func (db *DB) Close() error { return errors.Join(db.reads.Close(), db.engine.close()) }

// Transact runs work in a write transaction, and commits unless work fails.
// It is for tables that a program keeps beside the queue's; see [DB.Migrate].
func (db *DB) Transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return db.engine.transact(ctx, work)
}

// Query runs a read-only query, with parameters $1, $2…, and calls scan on each row.
func (db *DB) Query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) error {
	for rows.Next() {
		if err := scan(rows); err != nil {
			return errors.Join(err, rows.Close())
		}
	}
	return rows.Err()
}

// exec runs one statement in a transaction and returns how many rows it changed.
func (db *DB) exec(ctx context.Context, statement string, args ...any) (changed int, err error) {
	err = db.Transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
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

// micros is a time on the database's clock, in microseconds since 1970.
type micros = int64

func (db *DB) now() micros { return time.Now().UnixMicro() + db.skew.Load() }

func (db *DB) syncClock(ctx context.Context) error {
	skew, err := db.engine.clockSkew(ctx)
	if err == nil {
		db.skew.Store(skew.Microseconds())
	}
	return err
}
