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
	failureLog rate.Sometimes

	requests   chan *request
	results    chan result
	discovered chan map[string]micros

	closing    <-chan struct{} // Shutdown was called: take and start nothing more
	close      context.CancelFunc
	work       context.Context // ends when running jobs must give up
	abandon    context.CancelFunc
	loopEnded  chan struct{}
	background sync.WaitGroup
}

// request is one call of Enqueue.
type request struct {
	jobs   []Job
	stored int
	done   chan error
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
		requests:   make(chan *request),
		results:    make(chan result, options.Workers),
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

// Enqueue stores the jobs, all or none, and returns once they are on disk.
// It counts those that were not duplicates. After an error the jobs may or may not
// have been stored; give them Dedup names to make trying again safe.
func (q *Queue) Enqueue(ctx context.Context, jobs ...Job) (stored int, err error) {
	for _, job := range jobs {
		if err := job.validate(); err != nil {
			return 0, err
		}
	}
	return q.submit(ctx, jobs)
}

func (q *Queue) submit(ctx context.Context, jobs []Job) (stored int, err error) {
	if len(jobs) == 0 {
		return 0, nil
	}
	r := &request{jobs: jobs, done: make(chan error, 1)}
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
