package watch

import (
	"context"
	"database/sql"
)

type mysql struct {
	db *sql.DB
	scanner
}

const mysqlColumns = "SELECT concat('`', replace(c.table_name, '`', '``'), '`'), c.table_name, c.column_name," +
	" (c.column_key = 'PRI') + (c.column_key = 'PRI' AND c.extra LIKE '%auto_increment%')," +
	" concat('`', replace(k.referenced_table_name, '`', '``'), '`'), k.referenced_column_name" + `
	FROM information_schema.columns c
	JOIN information_schema.tables t ON t.table_schema = database() AND t.table_name = c.table_name AND t.table_type <> 'VIEW'
	LEFT JOIN information_schema.key_column_usage k ON k.table_schema = database() AND k.table_name = c.table_name
		AND k.column_name = c.column_name AND k.referenced_table_name IS NOT NULL
	WHERE c.table_schema = database() ORDER BY c.table_name, c.ordinal_position`

func (m *mysql) read(ctx context.Context, into *reading) error {
	tx, err := m.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	m.mark, m.rereads = "`", true
	m.counter = func(id string) string {
		if m.counted[id] {
			return quoted(m.mark, m.tables[id].key[0])
		}
		return ""
	}
	var stamp string
	if err := tx.QueryRowContext(ctx, `SELECT concat(count(*), ' ', coalesce(sum(crc32(table_name)), 0)) FROM information_schema.tables
		WHERE table_schema = database()`).Scan(&stamp); err != nil {
		return err
	}
	if err := m.refresh(ctx, tx, stamp, mysqlColumns); err != nil {
		return err
	}
	into.begin()
	if err = m.scan(ctx, tx, into); err != nil {
		m.stamp = "" // a column may have gone
	}
	return err
}

func (m *mysql) close() { _ = m.db.Close() }
