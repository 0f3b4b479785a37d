// Package watch finds what plays have done in the target's databases and mail, with no query to write. It only
// reads. It mirrors the rows that have changed since it began, and sorts them to plays by the ids that they hold
// and by their links.
package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
)

// restBetween is the least time between two readings, however many plays ask.
const restBetween = 10 * time.Millisecond

// Watcher follows plays through any number of databases. It is safe for concurrent use.
type Watcher struct {
	// reading is held through a reading. began is when the latest one began, and rested when the next one may.
	reading       sync.Mutex
	began, rested time.Time
	slowest       time.Duration
	err           error

	mu        sync.Mutex
	databases []*mirror
	ids       idIndex
	// sorted is cleared when a mirror has changed. sortings counts how often the rows have been sorted.
	sorted   bool
	sortings int
}

type rowID struct{ table, key string }

// Subject is one play, or one lone event.
type Subject struct {
	watcher *Watcher
	*holder
}

// holder is what the watcher keeps of a subject, which it outlasts.
type holder struct {
	mails []outcome.Row
	// rows are those that the sorting of that number gave it.
	rows    []*row
	sorting int
	// abandoned is set once nothing can ask for its rows any more.
	abandoned atomic.Bool
}

// New returns a watcher of nothing yet.
func New() *Watcher { return &Watcher{} }

// Follow begins to follow the rows and mails that hold any of the ids. An id that is already followed stays with
// its subject.
func (w *Watcher) Follow(ids ...string) *Subject {
	subject := &Subject{w, &holder{}}
	runtime.AddCleanup(subject, func(h *holder) { h.abandoned.Store(true) }, subject.holder)
	subject.Add(ids...)
	return subject
}

// Add follows further ids.
func (s *Subject) Add(ids ...string) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	for _, id := range ids {
		s.watcher.ids.add(id, s.holder)
	}
}

// Rows returns the subject's rows and mails, as they were at some moment after the call began.
func (s *Subject) Rows(ctx context.Context) ([]outcome.Row, error) {
	defer runtime.KeepAlive(s)
	w := s.watcher
	if err := w.Read(ctx); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var rows []outcome.Row
	if w.sort(); s.sorting == w.sortings {
		for _, r := range s.rows {
			rows = append(rows, r.Row)
		}
	}
	slices.SortFunc(rows, func(a, b outcome.Row) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), len(a.Key)-len(b.Key), cmp.Compare(a.Key, b.Key))
	})
	return append(rows, s.mails...), nil
}

// sort is called under the lock.
func (w *Watcher) sort() {
	if w.sorted {
		return
	}
	w.sorted, w.sortings = true, w.sortings+1
	for _, database := range w.databases {
		database.sort(func(owner *holder, r *row) {
			if owner.sorting != w.sortings {
				owner.rows, owner.sorting = owner.rows[:0], w.sortings
			}
			owner.rows = append(owner.rows, r)
		})
	}
}

// Unowned returns the rows that have been written since the watch began, and are no one subject's.
func (w *Watcher) Unowned(ctx context.Context) (rows []outcome.Row, err error) {
	if err := w.Read(ctx); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sort()
	for _, database := range w.databases {
		for _, t := range database.tables {
			for _, r := range t.rows {
				if !r.owned() {
					rows = append(rows, r.Row)
				}
			}
		}
	}
	return rows, nil
}

// Shared reports whether several plays have been seen to reach the row, which makes it none's.
func (w *Watcher) Shared(row outcome.Row) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.databases, func(database *mirror) bool {
		held := database.tenures[rowID{row.Table, row.Key}]
		return held != nil && held.shared
	})
}

// Read brings the mirrors up to date. Callers that wait at the same time share one reading, and readings take at
// most half of the time.
func (w *Watcher) Read(ctx context.Context) error {
	asked := time.Now()
	w.reading.Lock()
	defer w.reading.Unlock()
	if w.began.After(asked) {
		return w.err
	}
	time.Sleep(time.Until(w.rested))
	w.began, w.err = time.Now(), nil
	for _, database := range w.mirrors() {
		w.err = errors.Join(w.err, database.update(ctx, w))
	}
	w.slowest = max(w.slowest, time.Since(w.began))
	w.rested = time.Now().Add(min(max(restBetween, time.Since(w.began)), 25*restBetween))
	return w.err
}

// Slowest is the longest that a reading has taken.
func (w *Watcher) Slowest() time.Duration {
	w.reading.Lock()
	defer w.reading.Unlock()
	return w.slowest
}

func (w *Watcher) mirrors() []*mirror {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.databases)
}

// Tables lists the tables that were there at the latest reading.
func (w *Watcher) Tables() (tables []outcome.Table) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, database := range w.databases {
		for _, id := range slices.Sorted(maps.Keys(database.tables)) {
			tables = append(tables, outcome.Table{Name: database.tables[id].name, Columns: database.tables[id].columns})
		}
	}
	return tables
}

// Close ends the connections.
func (w *Watcher) Close() {
	w.reading.Lock()
	defer w.reading.Unlock()
	for _, database := range w.mirrors() {
		database.engine.close()
	}
}
