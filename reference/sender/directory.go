package sender

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// migrations are the versions of the sender's tables. Released ones never change.
//
// Every change to an endpoint takes the next revision, so a process catches up by
// reading the rows after the last revision it saw. A deleted endpoint has no record.
var migrations = []string{`
CREATE TABLE hookgauge_endpoints (
	id       {text} PRIMARY KEY,
	revision BIGINT NOT NULL UNIQUE,
	record   TEXT
);
CREATE TABLE hookgauge_endpoint_revision (latest BIGINT NOT NULL);
INSERT INTO hookgauge_endpoint_revision VALUES (0);
`}

// record is an endpoint as it is stored. Once in the directory it is never changed.
type record struct {
	Endpoint
	Secret  string          `json:"secret"`
	Retired []retiredSecret `json:"retired,omitempty"` // newest first
	Updated time.Time       `json:"updated_at"`
	// LastFailed is about when the latest of the present run of failures was.
	LastFailed time.Time `json:"last_failed_at,omitzero"`
	// Recovered is when the last run of failures ended.
	Recovered time.Time `json:"recovered_at,omitzero"`

	signer atomic.Pointer[signer]
}

// retiredSecret still signs for a while after a rotation.
type retiredSecret struct {
	Secret string    `json:"secret"`
	Until  time.Time `json:"until"`
}

// staleness is how old a copy of an endpoint may be when an event is sent by it.
// A change made in this process is seen at once.
const staleness = 50 * time.Millisecond

// directory is this process's copy of the endpoints.
type directory struct {
	db *queue.DB

	mu       sync.RWMutex
	records  map[string]*record
	revision int64
	asOf     time.Time // when the last complete read began
	changed  time.Time // when this process last changed an endpoint
	next     *read     // the read that callers are waiting to have begun
	reading  sync.Mutex
	renewing atomic.Bool
	// writing lets one change at a time wait for the database, so that thousands of
	// endpoints that fail together do not crowd out the queue.
	writing *semaphore.Weighted
}

// read is one catching-up with the database.
type read struct {
	done chan struct{}
	err  error
}

func openDirectory(ctx context.Context, db *queue.DB) (*directory, error) {
	if err := db.Migrate(ctx, "sender", migrations); err != nil {
		return nil, err
	}
	d := &directory{db: db, records: map[string]*record{}, writing: semaphore.NewWeighted(1)}
	return d, d.refresh(ctx)
}

// refresh brings in every change that any process made before the call. Callers
// that wait together share one read.
func (d *directory) refresh(ctx context.Context) error {
	d.mu.Lock()
	if d.next == nil {
		d.next = &read{done: make(chan struct{})}
		go d.catchUp(context.WithoutCancel(ctx), d.next)
	}
	r := d.next
	d.mu.Unlock()
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *directory) catchUp(ctx context.Context, r *read) {
	defer close(r.done)
	d.reading.Lock()
	defer d.reading.Unlock()
	d.mu.Lock()
	d.next = nil
	began, since := time.Now(), d.revision
	d.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	r.err = d.db.Query(ctx, d.absorb, `SELECT id, revision, record FROM hookgauge_endpoints WHERE revision > $1 ORDER BY revision`, since)
	if r.err == nil {
		d.mu.Lock()
		d.asOf = began
		d.mu.Unlock()
	}
}

func (d *directory) absorb(rows *sql.Rows) error {
	var id string
	var revision int64
	var stored []byte
	if err := rows.Scan(&id, &revision, &stored); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if stored == nil {
		delete(d.records, id)
	} else {
		r := new(record)
		if err := json.Unmarshal(stored, r); err != nil {
			return fmt.Errorf("endpoint %s: %w", id, err)
		}
		d.records[id] = r
	}
	d.revision = revision
	return nil
}

// cached returns an endpoint as of the last refresh, or nil.
func (d *directory) cached(id string) *record {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.records[id]
}

// recent is find for the busy paths. It skips the database while the copy is fresh,
// unless the copy would have an event dropped or refused.
func (d *directory) recent(ctx context.Context, id string) (*record, error) {
	d.mu.RLock()
	r, age, hasOwnChanges := d.records[id], time.Since(d.asOf), d.asOf.After(d.changed)
	d.mu.RUnlock()
	if !hasOwnChanges || age >= staleness || r == nil || r.Disabled != "" {
		return d.find(ctx, id)
	}
	// Once the copy is stale every delivery waits for the database, so a busy sender renews it before that.
	if age >= staleness/2 && d.renewing.CompareAndSwap(false, true) {
		go func() {
			defer d.renewing.Store(false)
			_ = d.refresh(context.WithoutCancel(ctx)) // if it fails, the copy goes stale and callers meet the error
		}()
	}
	return r, nil
}

func (d *directory) find(ctx context.Context, id string) (*record, error) {
	if err := d.refresh(ctx); err != nil {
		return nil, err
	}
	if r := d.cached(id); r != nil {
		return r, nil
	}
	return nil, ErrNoEndpoint
}

func (d *directory) all(ctx context.Context) ([]*record, error) {
	if err := d.refresh(ctx); err != nil {
		return nil, err
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Collect(maps.Values(d.records)), nil
}

// write stores r under id, or deletes the endpoint if r is nil.
func write(ctx context.Context, tx *sql.Tx, id string, revision int64, r *record) error {
	var stored sql.NullString
	if r != nil {
		r.Updated = time.Now().UTC()
		encoded, err := json.Marshal(r)
		if err != nil {
			return err
		}
		stored = sql.NullString{String: string(encoded), Valid: true}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO hookgauge_endpoints (id, revision, record) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, record = excluded.record`, id, revision, stored)
	return err
}

// revise runs work as the next revision. Taking the number locks its row, so
// revisions become visible in order.
func (d *directory) revise(ctx context.Context, work func(ctx context.Context, tx *sql.Tx, revision int64) error) error {
	if err := d.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.writing.Release(1)
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.changed = time.Now()
	}()
	return d.db.Transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var revision int64
		if err := tx.QueryRowContext(ctx, `UPDATE hookgauge_endpoint_revision SET latest = latest + 1 RETURNING latest`).Scan(&revision); err != nil {
			return err
		}
		return work(ctx, tx, revision)
	})
}

func (d *directory) add(ctx context.Context, r *record) error {
	return d.revise(ctx, func(ctx context.Context, tx *sql.Tx, revision int64) error { return write(ctx, tx, r.ID, revision, r) })
}

// edit replaces an endpoint's stored record with what change makes of it; nil deletes it.
// change is given the context of the transaction.
func (d *directory) edit(ctx context.Context, id string, change func(context.Context, *record) (*record, error)) (r *record, err error) {
	if _, err := d.find(ctx, id); err != nil {
		return nil, err
	}
	err = d.revise(ctx, func(ctx context.Context, tx *sql.Tx, revision int64) error {
		var stored []byte
		err := tx.QueryRowContext(ctx, `SELECT record FROM hookgauge_endpoints WHERE id = $1 AND record IS NOT NULL`, id).Scan(&stored)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNoEndpoint
		}
		if err != nil {
			return err
		}
		if err := json.Unmarshal(stored, &r); err != nil {
			return err
		}
		if r, err = change(ctx, r); err != nil {
			return err
		}
		return write(ctx, tx, id, revision, r)
	})
	return r, err
}
