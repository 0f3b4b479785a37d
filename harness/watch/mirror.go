package watch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/database"
	"github.com/hookgauge/hookgauge/harness/outcome"
)

const (
	// longestCell is how much of a value is kept.
	longestCell = 32 << 10
	// patience is how long a database may fail to answer, as while it is migrated or its owner restarts.
	patience = 10 * time.Second
	// Once enoughToTell new rows have come to one part of a large table, the rest of it is scanned only now and then.
	enoughToTell   = 10
	wholeScanEvery = time.Second
)

// engine reads one database.
type engine interface {
	// read reports every row that was written since the first call, unless nothing has changed since the last one.
	read(ctx context.Context, into *reading) error
	close()
}

// table is a watched table.
type table struct {
	// name is as it is shown: with its schema only if that is not the usual one.
	name string
	// file is where a database that has several keeps it.
	file         string
	columns, key []string
	links        []link
	// opaque lists the columns of its key and its links.
	opaque []string
	// rows are by their versions, which change whenever they do.
	rows map[string]*row
}

type row struct {
	outcome.Row
	// holders are the subjects whose ids it holds.
	holders []*holder
	tenure  *tenure
	// shed is set once its long cells have been dropped.
	shed bool
	standing
}

// shedIfAbandoned drops the copies of events from a row that no play can ask for. A run stores thousands.
func (r *row) shedIfAbandoned() {
	const long = 256
	if r.shed || len(r.holders) != 1 || !r.holders[0].abandoned.Load() {
		return
	}
	r.shed, r.Cells = true, maps.Clone(r.Cells)
	maps.DeleteFunc(r.Cells, func(_, value string) bool { return len(value) > long })
}

// mirror is the rows of one database that have changed since the watch began.
type mirror struct {
	name   string
	engine engine
	tables map[string]*table
	// tenures are of the rows that were there at the latest sorting.
	tenures map[rowID]*tenure
}

// reading collects what an engine finds. If tables stays nil, nothing has changed.
type reading struct {
	watcher *Watcher
	mirror  *mirror
	tables  map[string]*table
}

// begin starts the reading afresh.
func (r *reading) begin() { r.tables = map[string]*table{} }

// table adds a table under an id that is unique in the database.
func (r *reading) table(id string, layout *table) {
	fresh := *layout
	size := 0
	if old := r.mirror.tables[id]; old != nil {
		size = len(old.rows)
	}
	fresh.rows, r.tables[id] = make(map[string]*row, size), &fresh
}

// keep carries over a version of a row that was read before, and reports whether there is one.
func (r *reading) keep(id, version string) bool {
	if old := r.mirror.tables[id]; old != nil && old.rows[version] != nil {
		r.tables[id].rows[version] = old.rows[version]
		return true
	}
	return false
}

// add takes a version of a row that is new.
func (r *reading) add(id, version string, cells map[string]string) {
	t := r.tables[id]
	texts := make([][]byte, 0, len(cells))
	for column, value := range cells {
		if texts = append(texts, []byte(value)); len(value) > longestCell {
			cells[column] = strings.Clone(value[:longestCell])
		}
	}
	key := []string{r.mirror.name + t.file}
	for _, column := range t.key {
		key = append(key, cells[column])
	}
	if len(t.key) == 0 {
		key = append(key, version)
	}
	r.watcher.mu.Lock()
	defer r.watcher.mu.Unlock()
	t.rows[version] = &row{Row: outcome.Row{Table: t.name, Key: strings.Join(key, " "), Cells: cells, Keys: t.opaque}, holders: r.watcher.ids.find(texts...)}
}

// Add watches a database from now on. A SQLite file, or folder of them, need not be there yet: locate is asked
// for it until it is.
func (w *Watcher) Add(ctx context.Context, name string, locate func() database.Source) error {
	m := &mirror{name: name, tenures: map[rowID]*tenure{}}
	if source := locate(); source.Engine == database.SQLite {
		m.engine = &sqliteFiles{locate: func() string { return locate().Address }}
	} else {
		db, err := database.Open(source.Engine, source.Address)
		if err != nil {
			return err
		}
		db.SetMaxOpenConns(1)
		if m.engine = (&postgres{db: db}); source.Engine == database.MySQL {
			m.engine = &mysql{db: db}
		}
	}
	limited, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	if err := m.read(limited, w); err != nil {
		m.engine.close()
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.databases, w.sorted = append(w.databases, m), false
	return nil
}

func (m *mirror) update(ctx context.Context, w *Watcher) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var first error
	for {
		err := m.read(ctx, w)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
		select {
		case <-ctx.Done():
			return fmt.Errorf("cannot read %s: %w", m.name, first)
		case <-time.After(2 * restBetween):
		}
	}
}

func (m *mirror) read(ctx context.Context, w *Watcher) error {
	found := &reading{watcher: w, mirror: m}
	if err := m.engine.read(ctx, found); err != nil || found.tables == nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	m.tables, w.sorted = found.tables, false
	return nil
}
