package watch

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// gap is a stretch of a large table's keys, between two old ones, that holds all of its new rows. There is one where
// keys grow with time, or are the run's own ids, which begin alike. Only a whole scan shows a row that has strayed.
type gap struct {
	// filter is a WHERE clause for the bounds, or empty while there is no gap.
	filter  string
	bounds  []any
	checked time.Time
	strayed bool
}

// scanByKey reads the rows whose keys were not there at the start.
func (s *scanner) scanByKey(ctx context.Context, tx *sql.Tx, id string, take func([]sql.RawBytes)) error {
	key, o := s.tables[id].key, s.origins[id]
	if o.gap.filter != "" && time.Since(o.gap.checked) < wholeScanEvery {
		return each(ctx, tx, s.content(id)+o.gap.filter, take, o.gap.bounds...)
	}
	var fresh []any
	err := each(ctx, tx, s.keys(id), func(values []sql.RawBytes) {
		for i := 0; i < len(values) && (i > 0 || !o.old[s.hash(values)]); i++ {
			fresh = append(fresh, string(values[i]))
		}
	})
	for batch := range slices.Chunk(fresh, 500*len(key)) {
		tuple := ",(" + strings.Repeat(",?", len(key))[1:] + ")"
		filter := " WHERE (" + s.list(key, "%s") + ") IN (" + strings.Repeat(tuple, len(batch)/len(key))[1:] + ")"
		if err == nil {
			err = each(ctx, tx, s.content(id)+filter, take, batch...)
		}
	}
	if err != nil || !s.rereads || o.gap.strayed || len(key) > 1 || len(fresh) < enoughToTell {
		return err
	}
	return s.findGap(ctx, tx, id, fresh)
}

// findGap walks from one new key to the old ones on either side, and counts the new ones that it passes.
func (s *scanner) findGap(ctx context.Context, tx *sql.Tx, id string, fresh []any) error {
	key, o := s.list(s.tables[id].key, "%s"), s.origins[id]
	found, within := gap{filter: " WHERE 1 = 1", checked: time.Now()}, 1
	for _, side := range []struct{ beyond, order, inside string }{{"<", "DESC", ">"}, {">", "ASC", "<"}} {
		bounded := false
		walk := fmt.Sprintf("%s WHERE %s %s ? ORDER BY 1 %s LIMIT %d", s.keys(id), key, side.beyond, side.order, len(fresh))
		err := each(ctx, tx, walk, func(values []sql.RawBytes) {
			switch {
			case bounded:
			case o.old[s.hash(values)]:
				bounded, found.bounds = true, append(found.bounds, string(values[0]))
				found.filter += fmt.Sprintf(" AND %s %s ?", key, side.inside)
			default:
				within++
			}
		}, fresh[0])
		if err != nil {
			return err
		}
	}
	if *o.gap = found; within < len(fresh) {
		*o.gap = gap{strayed: true}
	}
	return nil
}
