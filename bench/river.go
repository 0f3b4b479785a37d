package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/hookgauge/hookgauge/reference/queue"
)

type riverEvent struct {
	ID   string          `json:"id"`
	Body json.RawMessage `json:"body"`
}

func (riverEvent) Kind() string { return "event" }

func newRiverEvent() riverEvent {
	id, body := newEvent()
	return riverEvent{id, body}
}

// riverOutbox is a plain River job that signs and posts an event, as durable as
// the reference and set to fetch far more eagerly than by default.
type riverOutbox[Tx any] struct {
	client *river.Client[Tx]
	db     *sql.DB
	// owed counts the events not yet posted, which spares the database a query.
	owed atomic.Int64
}

func newRiver(location, sink string) outbox {
	if queue.IsURL(location) {
		config := must(pgxpool.ParseConfig(location))
		config.MaxConns = 32
		pool := must(pgxpool.NewWithConfig(context.Background(), config))
		return newRiverOn(riverpgxv5.New(pool), stdlib.OpenDBFromPool(pool), sink)
	}
	db := must(sql.Open("sqlite", location+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=cache_size(-32000)"))
	db.SetMaxOpenConns(1)
	return newRiverOn(riversqlite.New(db), db, sink)
}

func newRiverOn[Tx any](driver riverdriver.Driver[Tx], db *sql.DB, sink string) outbox {
	quiet := slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(context.Background(), rivermigrate.DirectionUp, nil))

	box := &riverOutbox[Tx]{db: db}
	poster := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: deliveryWorkers}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[riverEvent]) error {
		request := must(http.NewRequestWithContext(ctx, http.MethodPost, sink, bytes.NewReader(job.Args.Body)))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("X-GitHub-Delivery", job.Args.ID)
		request.Header.Set("X-Hub-Signature-256", sign(job.Args.Body))
		response, err := poster.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("answered %d", response.StatusCode)
		}
		box.owed.Add(-1)
		return nil
	}))
	box.client = must(river.NewClient(driver, &river.Config{
		Workers: workers, Logger: quiet, FetchCooldown: time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: deliveryWorkers}},
	}))
	return box
}

func (r *riverOutbox[Tx]) preload(count int) {
	r.owed.Add(int64(count))
	for ; count > 0; count -= 500 {
		jobs := make([]river.InsertManyParams, min(count, 500))
		for i := range jobs {
			jobs[i].Args = newRiverEvent()
		}
		must(r.client.InsertManyFast(context.Background(), jobs))
	}
}

func (r *riverOutbox[Tx]) start() { check(r.client.Start(context.Background())) }

func (r *riverOutbox[Tx]) publish() error {
	r.owed.Add(1)
	_, err := r.client.Insert(context.Background(), newRiverEvent(), nil)
	return err
}

func (r *riverOutbox[Tx]) unfinished() (left bool) {
	if r.owed.Load() > 0 {
		return true
	}
	check(r.db.QueryRowContext(context.Background(), `SELECT EXISTS (SELECT 1 FROM river_job WHERE state = 'running')`).Scan(&left))
	return left
}
