package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// sqliteEngine writes through one connection, a prepared statement per row.
type sqliteEngine struct {
	writes *sql.DB

	rememberStmt, insertStmt, dueStmt, nextStmt, updateStmt, reviveStmt, removeStmt, logStmt *sql.Stmt
}

const (
	// synchronous=FULL makes a commit survive a power cut. The writer has no busy
	// timeout, as transact does the waiting. Its cache need only hold the jobs in
	// flight and the indexes' inner pages; the system caches the rest.
	sqliteWriter = "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)" +
		"&_pragma=cache_size(-4000)&_pragma=journal_size_limit(67108864)&_pragma=temp_store(MEMORY)"
	sqliteReader = "_pragma=busy_timeout(10000)&_pragma=query_only(1)&_pragma=temp_store(MEMORY)"
)

func openSQLite(name string) (*DB, string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, name, err
	}
	if err := createPrivate(path); err != nil {
		return nil, name, err
	}
	uri := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?"
	writes, err := sql.Open("sqlite", uri+sqliteWriter)
	if err != nil {
		return nil, name, err
	}
	reads, err := sql.Open("sqlite", uri+sqliteReader)
	if err != nil {
		return nil, name, errors.Join(err, writes.Close())
	}
	return &DB{engine: &sqliteEngine{writes: sized(writes, 1)}, reads: sized(reads, 4)}, name, nil
}

// createPrivate makes the file unless it exists: it will hold payloads and
// secrets, and SQLite would let everyone read it. It never opens an existing
// file, because closing that would drop this process's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (e *sqliteEngine) prepare(ctx context.Context) (err error) {
	for stmt, text := range map[**sql.Stmt]string{
		&e.rememberStmt: `INSERT OR IGNORE INTO hookgauge_seen (digest, expires) VALUES (?, ?)`,
		&e.insertStmt:   `INSERT INTO hookgauge_jobs (queue, key, id, created, due, lease, meta, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		// A bare parameter as LIMIT would make SQLite plan the query anew on every call.
		&e.dueStmt:    selectDueSQL + ` LIMIT $4 + 0`,
		&e.nextStmt:   selectNextSQL,
		&e.updateStmt: `UPDATE hookgauge_jobs SET due = ?, lease = ?, attempts = ?, crashes = ?, dead_at = ?, error = ? WHERE seq = ? AND lease = ?`,
		&e.reviveStmt: reviveSQL + ` AND queue = $2 AND id = $3`,
		&e.removeStmt: `DELETE FROM hookgauge_jobs WHERE seq = ? AND lease = ?`,
		&e.logStmt:    `INSERT INTO hookgauge_attempts (queue, key, id, number, started, took, note, error) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
	} {
		if *stmt, err = e.writes.PrepareContext(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

func (e *sqliteEngine) transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	// Once begun, a transaction waits only for the disk; and the driver would
	// start a goroutine for each statement whose context can end.
	steady := context.WithoutCancel(ctx)
	for {
		tx, err := e.writes.BeginTx(steady, nil)
		if err == nil {
			return commit(steady, tx, work)
		}
		if failure, ok := errors.AsType[*sqlite.Error](err); !ok || failure.Code()&0xff != sqlite3.SQLITE_BUSY {
			return err
		}
		// SQLite's own wait backs off to 100 ms, so a busy neighbour would starve us.
		select {
		case <-time.After(500 * time.Microsecond):
		case <-ctx.Done():
			return fmt.Errorf("another process keeps the database locked: %w", ctx.Err())
		}
	}
}

// lockSchema has nothing to do: every write transaction is exclusive.
func (*sqliteEngine) lockSchema(context.Context, *sql.Tx) error { return nil }

func (*sqliteEngine) translate(migration string) string {
	return strings.NewReplacer("{serial}", "INTEGER PRIMARY KEY", "{text}", "TEXT", "{bytes}", "BLOB",
		"{clustered}", "WITHOUT ROWID", "{churning}", "").Replace(migration)
}

func (*sqliteEngine) clockSkew(context.Context) (time.Duration, error) { return 0, nil }

func (*sqliteEngine) contains(parameter string) string { return "instr(body, " + parameter + ") > 0" }

func (e *sqliteEngine) close() error { return e.writes.Close() }

func (e *sqliteEngine) remember(ctx context.Context, tx *sql.Tx, digests []digest, expires micros) (map[digest]bool, error) {
	stmt := tx.StmtContext(ctx, e.rememberStmt)
	fresh := make(map[digest]bool, len(digests))
	for i := range digests {
		inserted, err := changedRow(stmt.ExecContext(ctx, digests[i][:], expires))
		if err != nil {
			return nil, err
		}
		if inserted {
			fresh[digests[i]] = true
		}
	}
	return fresh, nil
}

func (e *sqliteEngine) insert(ctx context.Context, tx *sql.Tx, queue string, rows []*row) error {
	stmt := tx.StmtContext(ctx, e.insertStmt)
	for _, r := range rows {
		result, err := stmt.ExecContext(ctx, queue, r.Key, r.ID, r.created, r.due, r.lease, r.Meta, r.Body)
		if err != nil {
			return err
		}
		if r.seq, err = result.LastInsertId(); err != nil {
			return err
		}
	}
	return nil
}

func (e *sqliteEngine) selectDue(ctx context.Context, tx *sql.Tx, queue, key string, now micros, limit int) (*sql.Rows, error) {
	return tx.StmtContext(ctx, e.dueStmt).QueryContext(ctx, queue, key, now, limit)
}

func (e *sqliteEngine) selectNext(ctx context.Context, tx *sql.Tx, queue, key string, now micros) *sql.Row {
	return tx.StmtContext(ctx, e.nextStmt).QueryRowContext(ctx, queue, key, now)
}

func (e *sqliteEngine) update(ctx context.Context, tx *sql.Tx, changes []*change) (err error) {
	stmt := tx.StmtContext(ctx, e.updateStmt)
	for _, c := range changes {
		c.applied, err = changedRow(stmt.ExecContext(ctx,
			c.to.due, c.to.lease, c.to.attempts, c.to.crashes, c.to.deadAt, c.to.failure, c.row.seq, c.row.lease))
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *sqliteEngine) revive(ctx context.Context, tx *sql.Tx, queue string, ids []string, now micros) error {
	stmt := tx.StmtContext(ctx, e.reviveStmt)
	for _, id := range ids {
		if _, err := stmt.ExecContext(ctx, now, queue, id); err != nil {
			return err
		}
	}
	return nil
}

func (e *sqliteEngine) remove(ctx context.Context, tx *sql.Tx, rows []*row) error {
	stmt := tx.StmtContext(ctx, e.removeStmt)
	for _, r := range rows {
		if _, err := stmt.ExecContext(ctx, r.seq, r.lease); err != nil {
			return err
		}
	}
	return nil
}

func (e *sqliteEngine) logAttempts(ctx context.Context, tx *sql.Tx, queue string, entries []LoggedAttempt) error {
	stmt := tx.StmtContext(ctx, e.logStmt)
	for _, a := range entries {
		_, err := stmt.ExecContext(ctx, queue, a.Key, a.ID, a.Number, a.Started.UnixMicro(), a.Took.Microseconds(), a.Note, a.Error)
		if err != nil {
			return err
		}
	}
	return nil
}

func changedRow(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
