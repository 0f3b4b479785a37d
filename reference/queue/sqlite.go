package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// sqliteEngine writes through one connection, a prepared statement per row.
type sqliteEngine struct {
	rowByRow
	path     string
	writes   *sql.DB
	prepared map[string]*sql.Stmt
}

const (
	// synchronous=FULL makes a commit survive a power cut. The writer has no busy
	// timeout, as transact does the waiting. Its cache need only hold the jobs in
	// flight and the indexes' inner pages; the system caches the rest.
	sqliteWriter = "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)" +
		"&_pragma=cache_size(-4000)&_pragma=temp_store(MEMORY)"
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
	writes, err := sql.Open("sqlite", uri+sqliteWriter+logSize(path))
	if err != nil {
		return nil, name, err
	}
	reads, err := sql.Open("sqlite", uri+sqliteReader)
	if err != nil {
		return nil, name, errors.Join(err, writes.Close())
	}
	return &DB{engine: &sqliteEngine{path: path, writes: sized(writes, 1)}, reads: sized(reads, 4)}, path, nil
}

// logSize lets the log grow to a quarter of the disk's reserve, and at least to SQLite's usual 4 MB. The longer it
// is, the more writes to one page a checkpoint saves.
func logSize(path string) string {
	const page = 4096
	total, _, largestFile, _ := diskOf(path) // a disk that cannot be measured counts as small
	size := max(space{total: min(total, largestFile)}.reserve()/4, 1000*page)
	return fmt.Sprintf("&_pragma=wal_autocheckpoint(%d)&_pragma=journal_size_limit(%d)", size/page, 2*size)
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

const (
	updateSQL   = `UPDATE hookgauge_jobs SET due = $1, lease = $2, attempts = $3, crashes = $4, dead_at = $5, error = $6 WHERE seq = $7 AND lease = $8`
	removeSQL   = `DELETE FROM hookgauge_jobs WHERE seq = $1 AND lease = $2`
	dropBodySQL = `DELETE FROM hookgauge_bodies WHERE ref = $1 AND ` + unusedSQL
	logSQL      = `INSERT INTO hookgauge_attempts (queue, key, id, number, started, took, note, error) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
)

// A bare parameter as LIMIT would make SQLite plan the query anew on every call.
var limitedDueSQL = selectDueSQL + ` LIMIT $4 + 0`

func (e *sqliteEngine) prepare(ctx context.Context) (err error) {
	numbered := regexp.MustCompile(`\$\d+`) // each of these has its parameters in order, and ? binds faster
	e.prepared = map[string]*sql.Stmt{}
	for _, text := range []string{rememberSQL, insertSQL, reviveOneSQL, limitedDueSQL, selectNextSQL, updateSQL, removeSQL, dropBodySQL, logSQL} {
		if e.prepared[text], err = e.writes.PrepareContext(ctx, numbered.ReplaceAllString(text, "?")); err != nil {
			return err
		}
	}
	return nil
}

// preparedTx runs the statements that are prepared as such.
type preparedTx struct {
	sqlTx
	prepared map[string]*sql.Stmt
	lastText string
	last     *sql.Stmt
}

func (e *sqliteEngine) batch(ctx context.Context, work func(context.Context, executor) error) error {
	return e.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return work(ctx, &preparedTx{sqlTx: sqlTx{tx}, prepared: e.prepared})
	})
}

func (x *preparedTx) isPrepared(ctx context.Context, text string) bool {
	if text != x.lastText && x.prepared[text] != nil {
		x.lastText, x.last = text, x.tx.StmtContext(ctx, x.prepared[text])
	}
	return text == x.lastText
}

func (x *preparedTx) exec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	if !x.isPrepared(ctx, statement) {
		return x.sqlTx.exec(ctx, statement, args...)
	}
	return x.last.ExecContext(ctx, args...)
}

func (x *preparedTx) query(ctx context.Context, scan func(scanner) error, statement string, args ...any) error {
	if !x.isPrepared(ctx, statement) {
		return x.sqlTx.query(ctx, scan, statement, args...)
	}
	rows, err := x.last.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, func(rows *sql.Rows) error { return scan(rows) })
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
		if !pause(ctx, 500*time.Microsecond) {
			return fmt.Errorf("another process keeps the database locked: %w", ctx.Err())
		}
	}
}

// lockSchema has nothing to do: every write transaction is exclusive.
func (*sqliteEngine) lockSchema(context.Context, *sql.Tx) error { return nil }

func (*sqliteEngine) translate(migration string) string {
	return strings.NewReplacer("{serial}", "INTEGER PRIMARY KEY", "{integer}", "INTEGER", "{text}", "TEXT", "{bytes}", "BLOB",
		"{clustered}", "WITHOUT ROWID", "{churning}", "").Replace(migration)
}

func (*sqliteEngine) clockSkew(context.Context) (time.Duration, error) { return 0, nil }

func (*sqliteEngine) contains(bytes, parameter string) string {
	return "instr(" + bytes + ", " + parameter + ") > 0"
}

// space counts as room the pages that finished jobs have left in the file, which never
// shrinks, and counts against it those that are so far only in the log.
func (e *sqliteEngine) space(ctx context.Context, reads *sql.DB) (space, error) {
	total, free, largestFile, err := diskOf(e.path)
	file, missing := os.Stat(e.path)
	if total == 0 || err != nil || missing != nil {
		return space{}, nil //nolint:nilerr // A disk that cannot be measured may still be written to.
	}
	var used int64
	err = reads.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&used)
	return space{total: min(total, largestFile), room: min(free+file.Size(), largestFile) - used, free: free}, err
}

func (e *sqliteEngine) close() error { return e.writes.Close() }

func (*sqliteEngine) selectDue(ctx context.Context, x executor, scan func(scanner) error, w wanted) error {
	return x.query(ctx, scan, limitedDueSQL, w.queue, w.key, w.now, w.limit)
}

func (*sqliteEngine) update(ctx context.Context, x executor, changes []*change) (err error) {
	for _, c := range changes {
		c.applied, err = changedRow(x.exec(ctx, updateSQL,
			c.to.due, c.to.lease, c.to.attempts, c.to.crashes, c.to.deadAt, c.to.failure, c.row.seq, c.row.lease))
		if err != nil {
			return err
		}
	}
	return nil
}

// prolong has nothing to do: while one writer is held up, so is every other.
func (*sqliteEngine) prolong(context.Context, []*row, micros) error { return nil }

func (*sqliteEngine) remove(ctx context.Context, x executor, rows []*row) error {
	for _, r := range rows {
		if _, err := x.exec(ctx, removeSQL, r.seq, r.lease); err != nil {
			return err
		}
	}
	return nil
}

func (*sqliteEngine) dropBodies(ctx context.Context, x executor, refs []int64) error {
	for _, ref := range refs {
		if _, err := x.exec(ctx, dropBodySQL, ref); err != nil {
			return err
		}
	}
	return nil
}

func (*sqliteEngine) logAttempts(ctx context.Context, x executor, queue string, entries []LoggedAttempt) error {
	for _, a := range entries {
		if _, err := x.exec(ctx, logSQL, queue, a.Key, a.ID, a.Number, a.Started.UnixMicro(), a.Took.Microseconds(), a.Note, a.Error); err != nil {
			return err
		}
	}
	return nil
}
