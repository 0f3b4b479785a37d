package queue

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// pipeline is a Postgres transaction whose statements wait to be sent with the next query, or the commit.
// In a busy process each answer waits for a core, and the database would idle meanwhile.
type pipeline struct {
	conn    *pgx.Conn
	waiting pgx.Batch
}

func (e postgresEngine) batch(ctx context.Context, work func(context.Context, executor) error) error {
	conn, err := e.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		own, isPgx := raw.(*stdlib.Conn)
		if !isPgx {
			return errors.New("the connection is not pgx's")
		}
		p := &pipeline{conn: own.Conn()}
		p.waiting.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		p.waiting.Queue(postgresSettings)
		err := work(ctx, p)
		if err == nil {
			p.waiting.Queue(`COMMIT`)
			err = p.flush(ctx)
		}
		if err != nil && p.rollBack(ctx) != nil {
			_ = p.conn.Close(ctx) // so that the pool drops it
		}
		return err
	})
}

func (p *pipeline) rollBack(ctx context.Context) (err error) {
	const idle = 'I'
	if p.conn.PgConn().TxStatus() != idle {
		_, err = p.conn.Exec(ctx, `ROLLBACK`)
	}
	return err
}

func (p *pipeline) flush(ctx context.Context) error {
	defer func() { p.waiting = pgx.Batch{} }()
	return p.conn.SendBatch(ctx, &p.waiting).Close()
}

// exec has no result, and its error may be that of a later call. Large bodies are not left to pile up.
func (p *pipeline) exec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	p.waiting.Queue(statement, args...)
	if slices.ContainsFunc(args, func(arg any) bool { bytes, _ := arg.([]byte); return len(bytes) > inlineLimit }) {
		return driver.ResultNoRows, p.flush(ctx)
	}
	return driver.ResultNoRows, nil
}

func (p *pipeline) query(ctx context.Context, scan func(scanner) error, statement string, args ...any) error {
	p.waiting.Queue(statement, args...).Query(func(rows pgx.Rows) error { return eachPgxRow(rows, scan) })
	return p.flush(ctx)
}
