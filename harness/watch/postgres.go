package watch

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tidwall/gjson"
)

// postgres asks only for rows whose transaction is no older than the watch, and for the content only of those
// whose transaction was still to come, or open, at the reading before.
type postgres struct {
	db *sql.DB
	catalog
	// start and since are transaction ids, and snapshot tells whether any has ended since the reading before.
	start, since uint32
	snapshot     string
	// ends has where each table ended at the start. scanned is when all were last scanned whole.
	ends     map[string]*end
	scanned  time.Time
	wasWhole bool
}

const postgresTables = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p') AND NOT c.relispartition
	AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
	AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')`

const postgresColumns = `SELECT c.oid::regclass::text, CASE WHEN n.nspname = 'public' THEN c.relname ELSE n.nspname || '.' || c.relname END,
	a.attname, (SELECT count(*) FROM pg_constraint p WHERE p.conrelid = c.oid AND p.contype = 'p' AND a.attnum = ANY (p.conkey)),
	f.confrelid::regclass::text, fa.attname
	FROM ` + postgresTables + `
	JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	LEFT JOIN pg_constraint f ON f.conrelid = c.oid AND f.contype = 'f' AND a.attnum = f.conkey[cardinality(f.conkey)]
	LEFT JOIN pg_attribute fa ON fa.attrelid = f.confrelid AND fa.attnum = f.confkey[cardinality(f.confkey)]
	ORDER BY c.oid, a.attnum`

func (p *postgres) read(ctx context.Context, into *reading) error {
	tx, err := p.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var snapshot, stamp string
	var oldest uint32
	// Compiling a scan would take longer than the scan.
	err = tx.QueryRowContext(ctx, `SELECT s::text, txid_snapshot_xmin(s) % 4294967296,
		(SELECT concat(sum(c.oid::bigint), ' ', sum(c.relnatts), ' ', sum(c.relfilenode::bigint)) FROM `+postgresTables+`)
		FROM txid_current_snapshot() s, set_config('jit', 'off', true) jit, set_config('max_parallel_workers_per_gather', '0', true) workers`).Scan(&snapshot, &oldest, &stamp)
	if err != nil || snapshot == p.snapshot && (p.wasWhole || time.Since(p.scanned) <= wholeScanEvery) {
		return err
	}
	if p.snapshot == "" {
		p.start = oldest
	}
	if stamp != p.stamp {
		p.ends = nil
		p.since = p.start // a table that was rewritten has its rows in other places
	}
	if err := p.refresh(ctx, tx, stamp, postgresColumns); err != nil {
		return err
	}
	if p.snapshot == "" {
		if err := p.findEnds(ctx, tx); err != nil {
			return err
		}
	}
	if err := p.readRows(ctx, tx, into); err != nil {
		return err
	}
	// A row that strayed into an old page is still to be read by the next whole scan.
	if p.snapshot = snapshot; p.wasWhole {
		p.since = oldest
	}
	return nil
}

func (p *postgres) readRows(ctx context.Context, tx *sql.Tx, into *reading) error {
	into.begin()
	ids := slices.Sorted(maps.Keys(p.tables))
	scans := make([]string, len(ids))
	whole := time.Since(p.scanned) > wholeScanEvery
	if p.wasWhole = whole; whole {
		p.scanned = time.Now()
	}
	for i, id := range ids {
		into.table(id, p.tables[id])
		scans[i] = fmt.Sprintf(`SELECT %d, concat(t.tableoid, t.ctid, t.xmin), CASE WHEN age(t.xmin) <= (SELECT age('%d'::xid)) THEN to_json(t.*)::text END, %s
			FROM %s t WHERE age(t.xmin) <= (SELECT age('%d'::xid))`, i, p.since, p.ends[id].test(), id, p.start)
		if !whole {
			scans[i] += " AND " + p.ends[id].filter()
		}
	}
	if len(scans) == 0 {
		return nil
	}
	return each(ctx, tx, strings.Join(scans, " UNION ALL "), func(values []sql.RawBytes) {
		id, version := ids[gjson.ParseBytes(values[0]).Int()], string(values[1])
		if !into.keep(id, version) && values[2] != nil {
			into.add(id, version, cellsOf(values[2]))
			p.ends[id].learn(values[3])
		}
	})
}

func cellsOf(object []byte) map[string]string {
	cells := map[string]string{}
	gjson.ParseBytes(object).ForEach(func(column, value gjson.Result) bool {
		text := value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}
		if digits, isBytes := strings.CutPrefix(text, `\x`); isBytes {
			if decoded, err := hex.DecodeString(digits); err == nil {
				text = string(decoded)
			}
		}
		if value.Type != gjson.Null {
			cells[unique.Make(column.Str).Value()] = strings.Clone(text)
		}
		return true
	})
	return cells
}

func (p *postgres) close() { _ = p.db.Close() }
