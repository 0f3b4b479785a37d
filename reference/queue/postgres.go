package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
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
	for name := range config.RuntimeParams {
		// Other libraries spell their keywords so. The parser would send them on, the password included.
		if !strings.Contains(location, "://") && (name != strings.ToLower(name) || strings.Contains(name, " ")) {
			return nil, "postgres://…", errors.New("unknown connection string: want postgres://USER:PASSWORD@HOST:PORT/NAME, or host=… dbname=…")
		}
	}
	if !strings.Contains(location, "default_query_exec_mode") {
		// A pooler gives each transaction another connection, on which a named statement is unknown.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	return &DB{engine: postgresEngine{sized(stdlib.OpenDB(*config), 4)}, reads: sized(stdlib.OpenDB(*config), 4)}, name, nil
}

// postgresSettings hold for each transaction. The jobs table swings between
// empty and huge faster than its statistics follow, so the planner is held to the
// indexes. A node that freezes must not keep its locks.
const postgresSettings = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
	set_config('plan_cache_mode', 'force_generic_plan', true), set_config('idle_in_transaction_session_timeout', '15s', true)`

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
		"{integer}", "BIGINT", "{text}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA", "{clustered}", "",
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

func (postgresEngine) contains(bytes, parameter string) string {
	return "position(" + parameter + "::bytea IN " + bytes + ") > 0"
}

// space is unknown: the server does not show its disk.
func (postgresEngine) space(context.Context, *sql.DB) (space, error) { return space{}, nil }

func (e postgresEngine) close() error { return e.pool.Close() }

func (postgresEngine) remember(ctx context.Context, x executor, names []name, expires micros) (map[digest]bool, error) {
	fresh := make(map[digest]bool, len(names))
	return fresh, x.query(ctx, func(row scanner) error {
		var inserted []byte
		if err := row.Scan(&inserted); err != nil {
			return err
		}
		fresh[digest(inserted)] = true
		return nil
	}, `INSERT INTO hookgauge_seen (expires, digest, content) SELECT $1, * FROM unnest($2::bytea[], $3::bigint[])
		ON CONFLICT DO NOTHING RETURNING digest`,
		expires, column(names, func(n name) []byte { return n.digest[:] }), column(names, func(n name) int64 { return n.content }))
}

func (e postgresEngine) insert(ctx context.Context, x executor, queue string, all []*row) error {
	// A statement's parameters are copied several times on their way, so keep each small.
	const statementBytes = 8 << 20
	start, size := 0, 0
	for i, r := range all {
		if size += len(r.Body); size < statementBytes && i < len(all)-1 {
			continue
		}
		if err := e.insertAtOnce(ctx, x, queue, all[start:i+1]); err != nil {
			return err
		}
		start, size = i+1, 0
	}
	return nil
}

func (postgresEngine) insertAtOnce(ctx context.Context, x executor, queue string, jobs []*row) error {
	byLease := make(map[int64]*row, len(jobs))
	for _, r := range jobs {
		byLease[r.lease] = r
	}
	return x.query(ctx, func(row scanner) error {
		var seq, lease int64
		if err := row.Scan(&seq, &lease); err != nil {
			return err
		}
		byLease[lease].seq = seq
		return nil
	}, `WITH inserted AS (
			INSERT INTO hookgauge_jobs (queue, created, key, id, due, lease, metadata, body, body_ref, body_size, dead_at, error, held)
			SELECT $1, $2, key, id, due, lease, meta, body, nullif(ref, 0), nullif(size, 0), nullif(dead_at, 0), error, nullif(held, 0)
			FROM unnest($3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::bytea[], $8::bytea[],
				$9::bigint[], $10::bigint[], $11::bigint[], $12::text[], $13::bigint[])
				j (key, id, due, lease, meta, body, ref, size, dead_at, error, held)
			RETURNING seq, lease
		) SELECT seq, lease FROM inserted WHERE lease <> 0`,
		queue, jobs[0].created,
		column(jobs, func(r *row) string { return r.Key }),
		column(jobs, func(r *row) string { return r.ID }),
		column(jobs, func(r *row) int64 { return r.due }),
		column(jobs, func(r *row) int64 { return r.lease }),
		column(jobs, func(r *row) []byte { return r.Meta }),
		column(jobs, func(r *row) []byte { return r.Body }),
		column(jobs, (*row).bodyRef),
		column(jobs, (*row).bodySize),
		column(jobs, func(r *row) int64 { return r.deadAt.Int64 }),
		column(jobs, func(r *row) string { return r.failure }),
		column(jobs, func(r *row) int64 { return r.held }))
}

var leaseDueSQL = `WITH due (seq, id, was_due, lease, attempts, crashes, metadata, ref, size, body) AS (` + selectDueSQL + ` LIMIT $4 FOR UPDATE SKIP LOCKED),
	leased AS (UPDATE hookgauge_jobs j SET lease = $5, due = $6 FROM due WHERE j.seq = due.seq AND ` + takesOfferSQL + `)
	SELECT seq, id, was_due, CASE WHEN ` + takesOfferSQL + ` THEN $5 ELSE lease END, attempts, crashes, metadata, ref, size, body FROM due`

var takesOfferSQL = `$5::bigint <> 0 AND due.lease = 0 AND due.size <= ` + strconv.Itoa(inlineLimit)

func (postgresEngine) selectDue(ctx context.Context, x executor, scan func(scanner) error, w wanted) error {
	return x.query(ctx, scan, leaseDueSQL, w.queue, w.key, w.now, w.limit, w.offer, w.until)
}

// prolong skips the jobs that the held-up transaction has locked. No other can take those.
func (e postgresEngine) prolong(ctx context.Context, jobs []*row, until micros) error {
	_, err := e.pool.ExecContext(ctx, `UPDATE hookgauge_jobs SET due = $1 WHERE seq IN (
		SELECT seq FROM hookgauge_jobs WHERE seq = ANY($2::bigint[]) AND lease = ANY($3::bigint[]) FOR UPDATE SKIP LOCKED)`,
		until, column(jobs, func(r *row) int64 { return r.seq }), column(jobs, func(r *row) int64 { return r.lease }))
	return err
}

// dropBodies locks them first, or two nodes that each finish one of the last two jobs would both see the other's.
func (postgresEngine) dropBodies(ctx context.Context, x executor, refs []int64) error {
	_, err := x.exec(ctx, `SELECT ref FROM hookgauge_bodies WHERE ref = ANY($1::bigint[]) ORDER BY ref FOR UPDATE`, refs)
	if err == nil {
		_, err = x.exec(ctx, `DELETE FROM hookgauge_bodies WHERE ref = ANY($1::bigint[]) AND `+unusedSQL, refs)
	}
	return err
}

func (postgresEngine) update(ctx context.Context, x executor, changes []*change) error {
	return x.query(ctx, func(row scanner) error {
		var place int
		if err := row.Scan(&place); err != nil {
			return err
		}
		changes[place-1].applied = true
		return nil
	}, `UPDATE hookgauge_jobs j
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
}

func (postgresEngine) revive(ctx context.Context, x executor, queue string, jobs []*row, now micros) error {
	_, err := x.exec(ctx, reviveSQL+` AND held IS NULL AND queue = $2 AND id = ANY($3::text[]) AND id || ' ' || key = ANY($4::text[])`, now, queue,
		column(jobs, func(r *row) string { return r.ID }), column(jobs, func(r *row) string { return r.ID + " " + r.Key }))
	return err
}

func (postgresEngine) remove(ctx context.Context, x executor, jobs []*row) error {
	_, err := x.exec(ctx, `DELETE FROM hookgauge_jobs j USING unnest($1::bigint[], $2::bigint[]) done (seq, lease)
		WHERE j.seq = done.seq AND j.lease = done.lease`,
		column(jobs, func(r *row) int64 { return r.seq }),
		column(jobs, func(r *row) int64 { return r.lease }))
	return err
}

func (postgresEngine) logAttempts(ctx context.Context, x executor, queue string, entries []LoggedAttempt) error {
	_, err := x.exec(ctx, `INSERT INTO hookgauge_attempts (queue, key, id, number, started, took, note, error)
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
