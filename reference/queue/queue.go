package queue

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Queue stores jobs and runs them. Its methods are safe for concurrent use.
type Queue struct {
	db      *DB
	options Options
	handler Handler
	counts  counts
	// failureLog keeps an outage from flooding the log.
	failureLog, fullLog rate.Sometimes
	readingLarge        sync.Mutex

	requests   chan *request
	results    chan result
	idle       chan *run
	discovered chan map[string]micros

	closing    <-chan struct{} // Shutdown was called: take and start nothing more
	close      context.CancelFunc
	work       context.Context // ends when running jobs must give up
	abandon    context.CancelFunc
	loopEnded  chan struct{}
	background sync.WaitGroup
}

// New starts a queue whose jobs go to handler. With a nil handler this process
// only stores jobs, for another to run.
func New(db *DB, handler Handler, options Options) (*Queue, error) {
	options = options.withDefaults()
	if err := options.validate(); err != nil {
		return nil, err
	}
	q := &Queue{
		db: db, options: options, handler: handler,
		failureLog: rate.Sometimes{Interval: time.Second},
		fullLog:    rate.Sometimes{Interval: time.Minute},
		requests:   make(chan *request),
		results:    make(chan result, options.Workers),
		idle:       make(chan *run),
		discovered: make(chan map[string]micros),
		loopEnded:  make(chan struct{}),
	}
	open, stop := context.WithCancel(context.Background())
	q.closing, q.close = open.Done(), stop
	q.work, q.abandon = context.WithCancel(context.Background())

	go newLoop(q).serve()
	q.background.Go(func() { q.keepTidy(open) })
	if handler != nil {
		q.background.Go(func() { q.keepDiscovering(open) })
	}
	return q, nil
}

// Options returns the options in force, defaults filled in.
func (q *Queue) Options() Options { return q.options }

// Enqueue stores the jobs, all or none, and returns once they are on disk, or part of the
// transaction in ctx; see [WithTx]. It counts those that were not duplicates.
//
// After [ErrFull] or a [ConflictError] nothing is stored. After another error the jobs may
// or may not be; give them Dedup names to make trying again safe.
func (q *Queue) Enqueue(ctx context.Context, jobs ...Job) (stored int, err error) {
	if err := validate(jobs); err != nil || len(jobs) == 0 {
		return 0, err
	}
	return q.submitWithRoom(ctx, q.newRequest(jobs))
}

func (q *Queue) submitWithRoom(ctx context.Context, r *request) (stored int, err error) {
	size := r.bytes()
	if err := q.db.headroom.promise(ctx, size); err != nil {
		q.fullLog.Do(func() { q.options.Logger.Error("refusing new work", "database", q.db, "error", err) })
		return 0, err
	}
	defer q.db.headroom.settle(size)
	return q.submit(ctx, r)
}

func (q *Queue) submit(ctx context.Context, r *request) (stored int, err error) {
	if tx := q.db.transactionIn(ctx); tx != nil {
		if err := q.storeIn(ctx, tx, r); err != nil {
			return 0, err
		}
		return r.stored, nil
	}
	select {
	case q.requests <- r:
	case <-q.closing:
		return 0, ErrClosed
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	select {
	case err := <-r.done:
		if err != nil {
			return 0, err
		}
		return r.stored, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Shutdown stops taking and starting jobs, and waits for those that are running.
// If ctx ends first it cancels them, hands them back for the next process to run
// at once, and returns ctx's error.
func (q *Queue) Shutdown(ctx context.Context) (err error) {
	q.close()
	select {
	case <-q.loopEnded:
	case <-ctx.Done():
		err = ctx.Err()
	}
	q.abandon()
	<-q.loopEnded
	q.background.Wait()
	return err
}
