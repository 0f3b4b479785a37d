package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresEngine writes many rows with one statement, as arrays.
type postgresEngine struct{ pool *sql.DB }

func openPostgres(location string) (*DB, string, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's message can quote the password.
		return nil, "postgres://…", errors.New("malformed URL: want postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	return &DB{engine: postgresEngine{sized(stdlib.OpenDB(*config), 4)}, reads: sized(stdlib.OpenDB(*config), 4)}, name, nil
}

// postgresSettings hold for each transaction. The jobs table swings between
// empty and huge faster than its statistics follow, so the planner is held to the
// indexes. A node that freezes must not keep its locks.
const postgresSettings = `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
	SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off;
	SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL idle_in_transaction_session_timeout = '15s'`

func (e postgresEngine) transact(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	tx, err := e.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	return commit(ctx, tx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, postgresSettings); err != nil {
			return err
		}
		return work(ctx, tx)
	})
}

func (postgresEngine) lockSchema(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('hookgauge_schema'))`)
	return err
}

func (postgresEngine) translate(migration string) string {
	return strings.NewReplacer("{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		"{text}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA", "{clustered}", "",
		"{churning}", "WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = off)",
	).Replace(migration)
}

func (postgresEngine) prepare(context.Context) error { return nil }

// clockSkew is the least skew that explains what the database's clock showed
// during a query, so a slow answer is not taken for a wrong clock.
func (e postgresEngine) clockSkew(ctx context.Context) (time.Duration, error) {
	var theirs time.Time
	before := time.Now()
	err := e.pool.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&theirs)
	return min(theirs.Sub(before), 0) + max(time.Until(theirs), 0), err
}

func (postgresEngine) contains(parameter string) string {
	return "position(" + parameter + "::bytea IN body) > 0"
}

func (e postgresEngine) close() error { return e.pool.Close() }

func (postgresEngine) remember(ctx context.Context, tx *sql.Tx, digests []digest, expires micros) (map[digest]bool, error) {
	rows, err := tx.QueryContext(ctx, `INSERT INTO hookgauge_seen (digest, expires) SELECT unnest($1::bytea[]), $2
		ON CONFLICT DO NOTHING RETURNING digest`, column(digests, func(d digest) []byte { return d[:] }), expires)
	if err != nil {
		return nil, err
	}
	fresh := make(map[digest]bool, len(digests))
	return fresh, eachRow(rows, func(rows *sql.Rows) error {
		var inserted sql.RawBytes
		if err := rows.Scan(&inserted); err != nil {
			return err
		}
		fresh[digest(inserted)] = true
		return nil
	})
}

func (e postgresEngine) insert(ctx context.Context, tx *sql.Tx, queue string, all []*row) error {
	// A statement's parameters are copied several times on their way, so keep each small.
	const statementBytes = 8 << 20
	start, size := 0, 0
	for i, r := range all {
		if size += len(r.Body); size < statementBytes && i < len(all)-1 {
			continue
		}
		if err := e.insertAtOnce(ctx, tx, queue, all[start:i+1]); err != nil {
			return err
		}
		start, size = i+1, 0
	}
	return nil
}

func (postgresEngine) insertAtOnce(ctx context.Context, tx *sql.Tx, queue string, jobs []*row) error {
	rows, err := tx.QueryContext(ctx, `WITH inserted AS (
			INSERT INTO hookgauge_jobs (queue, created, key, id, due, lease, meta, body)
			SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::bytea[], $8::bytea[])
			RETURNING seq, lease
		) SELECT seq, lease FROM inserted WHERE lease <> 0`,
		queue, jobs[0].created,
		column(jobs, func(r *row) string { return r.Key }),
		column(jobs, func(r *row) string { return r.ID }),
		column(jobs, func(r *row) int64 { return r.due }),
		column(jobs, func(r *row) int64 { return r.lease }),
		column(jobs, func(r *row) []byte { return r.Meta }),
		column(jobs, func(r *row) []byte { return r.Body }))
	if err != nil {
		return err
	}
	byLease := make(map[int64]*row, len(jobs))
	for _, r := range jobs {
		byLease[r.lease] = r
	}
	return eachRow(rows, func(rows *sql.Rows) error {
		var seq, lease int64
		if err := rows.Scan(&seq, &lease); err != nil {
			return err
		}
		byLease[lease].seq = seq
		return nil
	})
}

func (postgresEngine) selectDue(ctx context.Context, tx *sql.Tx, queue, key string, now micros, limit int) (*sql.Rows, error) {
	return tx.QueryContext(ctx, selectDueSQL+` LIMIT $4 FOR UPDATE SKIP LOCKED`, queue, key, now, limit)
}

func (postgresEngine) selectNext(ctx context.Context, tx *sql.Tx, queue, key string, now micros) *sql.Row {
	return tx.QueryRowContext(ctx, selectNextSQL, queue, key, now)
}

func (postgresEngine) update(ctx context.Context, tx *sql.Tx, changes []*change) error {
	rows, err := tx.QueryContext(ctx, `UPDATE hookgauge_jobs j
		SET due = c.due, lease = c.lease, attempts = c.attempts, crashes = c.crashes, dead_at = nullif(c.dead_at, 0), error = c.error
		FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::text[])
			WITH ORDINALITY c (seq, held, due, lease, attempts, crashes, dead_at, error, place)
		WHERE j.seq = c.seq AND j.lease = c.held RETURNING c.place`,
		column(changes, func(c *change) int64 { return c.row.seq }),
		column(changes, func(c *change) int64 { return c.row.lease }),
		column(changes, func(c *change) int64 { return c.to.due }),
		column(changes, func(c *change) int64 { return c.to.lease }),
		column(changes, func(c *change) int64 { return int64(c.to.attempts) }),
		column(changes, func(c *change) int64 { return int64(c.to.crashes) }),
		column(changes, func(c *change) int64 { return c.to.deadAt.Int64 }),
		column(changes, func(c *change) string { return c.to.failure }))
	if err != nil {
		return err
	}
	return eachRow(rows, func(rows *sql.Rows) error {
		var place int
		if err := rows.Scan(&place); err != nil {
			return err
		}
		changes[place-1].applied = true
		return nil
	})
}

func (postgresEngine) revive(ctx context.Context, tx *sql.Tx, queue string, ids []string, now micros) error {
	_, err := tx.ExecContext(ctx, reviveSQL+` AND queue = $2 AND id = ANY($3::text[])`, now, queue, ids)
	return err
}

func (postgresEngine) remove(ctx context.Context, tx *sql.Tx, jobs []*row) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM hookgauge_jobs j USING unnest($1::bigint[], $2::bigint[]) done (seq, lease)
		WHERE j.seq = done.seq AND j.lease = done.lease`,
		column(jobs, func(r *row) int64 { return r.seq }),
		column(jobs, func(r *row) int64 { return r.lease }))
	return err
}

func (postgresEngine) logAttempts(ctx context.Context, tx *sql.Tx, queue string, entries []LoggedAttempt) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO hookgauge_attempts (queue, key, id, number, started, took, note, error)
		SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::text[], $8::text[])`,
		queue,
		column(entries, func(a LoggedAttempt) string { return a.Key }),
		column(entries, func(a LoggedAttempt) string { return a.ID }),
		column(entries, func(a LoggedAttempt) int64 { return int64(a.Number) }),
		column(entries, func(a LoggedAttempt) int64 { return a.Started.UnixMicro() }),
		column(entries, func(a LoggedAttempt) int64 { return a.Took.Microseconds() }),
		column(entries, func(a LoggedAttempt) string { return a.Note }),
		column(entries, func(a LoggedAttempt) string { return a.Error }))
	return err
}

func column[Row, Value any](rows []Row, field func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, r := range rows {
		values[i] = field(r)
	}
	return values
}
