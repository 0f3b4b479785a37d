package queue

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
)

// executor is an open transaction, whichever library began it. Parameters are $1, $2…
type executor interface {
	exec(ctx context.Context, statement string, args ...any) (sql.Result, error)
	query(ctx context.Context, scan func(scanner) error, statement string, args ...any) error
}

// scanner is one row of a result.
type scanner interface{ Scan(into ...any) error }

// into scans a query's one row.
func into(values ...any) func(scanner) error {
	return func(row scanner) error { return row.Scan(values...) }
}

type sqlTx struct{ tx *sql.Tx }

func (x sqlTx) exec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	return x.tx.ExecContext(ctx, statement, args...)
}

func (x sqlTx) query(ctx context.Context, scan func(scanner) error, statement string, args ...any) error {
	rows, err := x.tx.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, func(rows *sql.Rows) error { return scan(rows) })
}

func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) error {
	for rows.Next() {
		if err := scan(rows); err != nil {
			return errors.Join(err, rows.Close())
		}
	}
	return rows.Err()
}

type pgxTx struct{ tx pgx.Tx }

func (x pgxTx) exec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	tag, err := x.tx.Exec(ctx, statement, args...)
	return driver.RowsAffected(tag.RowsAffected()), err
}

func (x pgxTx) query(ctx context.Context, scan func(scanner) error, statement string, args ...any) error {
	rows, err := x.tx.Query(ctx, statement, args...)
	if err != nil {
		return err
	}
	return eachPgxRow(rows, scan)
}

func eachPgxRow(rows pgx.Rows, scan func(scanner) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func changedRow(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
