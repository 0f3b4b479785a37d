package watch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// end is where a large table's new rows are expected: in the pages, or among the keys, that come after the old ones.
// A table that has room in old pages, or whose keys are random, soon shows that. Until enough rows have come to tell,
// it is scanned whole.
type end struct {
	// guesses are conditions in SQL, and wrong marks those that a new row has not met.
	guesses []string
	wrong   [2]bool
	rows    int
}

// findEnds leaves out partitioned tables, whose pages are those of their parts.
func (p *postgres) findEnds(ctx context.Context, tx *sql.Tx) error {
	p.ends = map[string]*end{}
	err := each(ctx, tx, `SELECT c.oid::regclass::text, pg_relation_size(c.oid) / current_setting('block_size')::int - 1 FROM `+postgresTables+`
		AND c.relkind = 'r' AND NOT c.relhassubclass WHERE pg_relation_size(c.oid) > current_setting('block_size')::int`, func(values []sql.RawBytes) {
		p.ends[string(values[0])] = &end{guesses: []string{fmt.Sprintf("t.ctid >= '(%s,0)'::tid", values[1])}}
	})
	for id, at := range p.ends {
		if err != nil || p.tables[id] == nil || len(p.tables[id].key) != 1 {
			continue
		}
		key, last := "t."+quoted(`"`, p.tables[id].key[0]), ""
		err = tx.QueryRowContext(ctx, fmt.Sprintf(`SELECT quote_literal(%s) FROM %s t ORDER BY %[1]s DESC LIMIT 1`, key, id)).Scan(&last)
		if err == nil {
			at.guesses = append(at.guesses, key+" > "+last)
		} else if errors.Is(err, sql.ErrNoRows) {
			err = nil
		}
	}
	return err
}

// test selects a letter for each guess: t if a row meets it.
func (e *end) test() string {
	if e == nil {
		return "''"
	}
	return "concat(" + strings.Join(e.guesses, ", ") + ")"
}

func (e *end) learn(tested []byte) {
	if e == nil {
		return
	}
	e.rows++
	for i, letter := range tested {
		e.wrong[i] = e.wrong[i] || letter != 't'
	}
}

// filter is a condition that all new rows have met.
func (e *end) filter() string {
	for i := 0; e != nil && e.rows >= enoughToTell && i < len(e.guesses); i++ {
		if !e.wrong[i] {
			return e.guesses[i]
		}
	}
	return "true"
}
