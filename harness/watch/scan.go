package watch

import (
	"context"
	"database/sql"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
)

// smallTable is the number of rows up to which a table is read whole, so that changes to its old rows are seen.
// Of a larger one only the new rows are read, which are all that can hold a fresh id from their birth.
const smallTable = 1000

const providersIDs = 100_000_000

// scanner reads the tables of an engine that cannot say which rows are new.
type scanner struct {
	catalog
	// mark quotes a name. prefix starts the ids of the tables, where a database has several files.
	mark, prefix string
	// counter is the column that counts a table's rows as they are added, or empty.
	counter func(id string) string
	// rereads is set if the tables are read at each look, changed or not.
	rereads bool
	origins map[string]origin
	seed    maphash.Seed
}

// origin is how a table's new rows are told from those that were there at the start.
type origin struct {
	// filter is a WHERE clause, for a large table that has a counter.
	filter string
	// old has the hashes of the old rows, or if gap is set, of their keys.
	old map[uint64]bool
	gap *gap
}

func (s *scanner) hash(values []sql.RawBytes) uint64 {
	var hash maphash.Hash
	hash.SetSeed(s.seed)
	for _, value := range values {
		_, _ = hash.Write(value) // a hash takes everything
		maphash.WriteComparable(&hash, value == nil)
	}
	return hash.Sum64()
}

func (s *scanner) list(columns []string, form string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = fmt.Sprintf(form, quoted(s.mark, column))
	}
	return strings.Join(items, ", ")
}

// content selects a table's cells as text, each cut at longestCell.
func (s *scanner) content(id string) string {
	return "SELECT " + s.list(s.tables[id].columns, "substr(%s, 1, "+strconv.Itoa(longestCell)+")") + " FROM " + id
}

func (s *scanner) keys(id string) string {
	return "SELECT " + s.list(s.tables[id].key, "%s") + " FROM " + id
}

// start notes what is in the tables now. Those that come later have only new rows.
func (s *scanner) start(ctx context.Context, tx *sql.Tx) error {
	s.seed = maphash.MakeSeed()
	origins := map[string]origin{}
	for id, t := range s.tables {
		var size int
		if err := tx.QueryRowContext(ctx, fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d) t", id, smallTable+1)).Scan(&size); err != nil {
			return err
		}
		o, query := origin{old: map[uint64]bool{}}, s.content(id)
		if counter := s.counter(id); size > smallTable && counter != "" {
			var last int64
			if err := tx.QueryRowContext(ctx, "SELECT max("+counter+") FROM "+id).Scan(&last); err != nil {
				return err
			}
			// Keys as large as the provider's ids were not counted up, and the next one may be smaller.
			if last < providersIDs {
				origins[id] = origin{filter: fmt.Sprintf(" WHERE %s > %d", counter, last)}
				continue
			}
		}
		if size > smallTable && len(t.key) > 0 {
			o.gap, query = &gap{}, s.keys(id)
		}
		if err := each(ctx, tx, query, func(values []sql.RawBytes) { o.old[s.hash(values)] = true }); err != nil {
			return err
		}
		origins[id] = o
	}
	s.origins = origins
	return nil
}

func (s *scanner) scan(ctx context.Context, tx *sql.Tx, into *reading) error {
	if s.origins == nil {
		if err := s.start(ctx, tx); err != nil {
			return err
		}
	}
	for id, t := range s.tables {
		layout := *t
		layout.file, layout.links = s.prefix, slices.Clone(t.links)
		for i := range layout.links {
			layout.links[i].table = s.prefix + layout.links[i].table
		}
		into.table(s.prefix+id, &layout)
		if err := s.scanTable(ctx, tx, id, into); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) scanTable(ctx context.Context, tx *sql.Tx, id string, into *reading) error {
	t, o, copies := s.tables[id], s.origins[id], map[uint64]int{}
	take := func(values []sql.RawBytes) {
		hash := s.hash(values)
		if o.old[hash] {
			return
		}
		copies[hash]++ // a table with no key may hold one row twice
		version := strconv.FormatUint(hash, 36) + "." + strconv.Itoa(copies[hash])
		if into.keep(s.prefix+id, version) {
			return
		}
		cells := map[string]string{}
		for i, value := range values {
			if value != nil {
				cells[t.columns[i]] = string(value)
			}
		}
		into.add(s.prefix+id, version, cells)
	}
	if o.gap != nil {
		return s.scanByKey(ctx, tx, id, take)
	}
	return each(ctx, tx, s.content(id)+o.filter, take)
}
