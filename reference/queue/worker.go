package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// run is a job that this process has leased.
type run struct {
	row     *row
	behind  <-chan *run // the jobs that wait for a slot of its key
	renewAt micros

	mu     sync.Mutex
	lost   bool
	cancel context.CancelFunc
}

// begin returns the context of the run's attempt.
func (r *run) begin(work context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(work, timeout)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancel = cancel; r.lost {
		cancel()
	}
	return ctx, cancel
}

// lose cancels the attempt, whether or not it has begun.
func (r *run) lose() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost = true; r.cancel != nil {
		r.cancel()
	}
}

// result is how an attempt ended.
type result struct {
	row    *row
	next   *state // nil when the job is over
	kind   endingKind
	advice advice
	entry  LoggedAttempt
	// successor has taken over its slot.
	successor *run
	untried   bool // it was leased ahead, and is handed back
}

// start runs a claimed job in a goroutine.
func (q *Queue) start(job *run) {
	select {
	case q.idle <- job:
	default:
		go q.workOn(job)
	}
}

// workOn stays a moment for further jobs, since growing a new goroutine's stack costs a tenth of a delivery.
func (q *Queue) workOn(job *run) {
	const moment = 100 * time.Millisecond
	leave := time.NewTimer(moment)
	for {
		ended := q.attempt(job)
		if !ended.kind.strains() {
			ended.successor = next(job.behind)
		}
		q.results <- ended
		if job = ended.successor; job != nil {
			continue
		}
		leave.Reset(moment)
		select {
		case job = <-q.idle:
		case <-leave.C:
			return
		}
	}
}

func (q *Queue) attempt(job *run) result {
	r := job.row
	attempt := &Attempt{Job: r.Job, Number: r.attempts + 1}
	var err error
	if attempt.Body, err = q.bodyOf(q.work, r); err != nil && !errors.Is(err, errBodyGone) {
		// The fault is the database's, so it costs the job no attempt.
		return result{row: r, next: &state{due: q.db.now() + time.Second.Microseconds(), attempts: r.attempts}, entry: LoggedAttempt{
			ID: r.ID, Key: r.Key, Number: attempt.Number, Started: time.Now(), Error: storable("read the body: " + err.Error()),
		}}
	}
	ctx, cancel := job.begin(q.work, q.options.Timeout)
	defer cancel()
	started := time.Now()
	if err == nil {
		err = q.call(ctx, attempt)
	}
	outcome := result{row: r, entry: LoggedAttempt{
		ID: r.ID, Key: r.Key, Number: attempt.Number, Started: started, Took: time.Since(started), Note: storable(attempt.Note),
	}}
	if err == nil {
		outcome.kind = succeeded
		return outcome
	}
	outcome.entry.Error = storable(err.Error())
	now := q.db.now()
	if errors.Is(ctx.Err(), context.Canceled) {
		// We cut it short, so it costs the job no attempt.
		outcome.next = &state{due: now, attempts: r.attempts}
		return outcome
	}

	outcome.advice, _ = errors.AsType[advice](err)
	if _, overloaded := errors.AsType[overload](err); ctx.Err() != nil {
		outcome.kind = timedOut
	} else if overloaded || outcome.advice.wholeKey {
		outcome.kind = refused
	}
	outcome.next = &state{attempts: attempt.Number}
	retry := q.options.Retry
	if r.Key == alertKey {
		retry = alertRetry()
	}
	switch {
	case attempt.Number < retry.Attempts && !outcome.advice.permanent:
		outcome.next.due = now + max(retry.Delay(attempt.Number), outcome.advice.wait).Microseconds()
		q.failureLog.Do(func() {
			q.options.Logger.Info("attempt failed", "id", r.ID, "attempt", attempt.Number, "error", outcome.entry.Error)
		})
	case r.Key == alertKey:
		outcome.next = nil
		q.options.Logger.Error("gave up on an alert", "id", r.ID, "error", err)
	default:
		*outcome.next = dead(now, outcome.entry.Error)
		outcome.next.attempts = attempt.Number
	}
	return outcome
}

func (q *Queue) call(ctx context.Context, attempt *Attempt) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			q.options.Logger.Error("handler panicked", "id", attempt.ID, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	if attempt.Key == alertKey {
		return q.deliverAlert(ctx, attempt.Body)
	}
	return q.handler(ctx, attempt)
}
