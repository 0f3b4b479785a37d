package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// result is how an attempt ended.
type result struct {
	row    *row
	next   *state // nil when the job is over
	advice advice
	entry  LoggedAttempt
}

// start runs a claimed job in a goroutine, and returns the means to cancel it.
func (q *Queue) start(r *row) context.CancelFunc {
	ctx, cancel := context.WithTimeout(q.work, q.options.Timeout)
	go func() {
		defer cancel()
		q.results <- q.attempt(ctx, r)
	}()
	return cancel
}

func (q *Queue) attempt(ctx context.Context, r *row) result {
	attempt := &Attempt{Job: r.Job, Number: r.attempts + 1}
	started := time.Now()
	err := q.call(ctx, attempt)
	outcome := result{row: r, entry: LoggedAttempt{
		ID: r.ID, Key: r.Key, Number: attempt.Number, Started: started, Took: time.Since(started), Note: storable(attempt.Note),
	}}
	if err == nil {
		return outcome
	}
	outcome.entry.Error = storable(err.Error())
	now := q.db.now()
	if errors.Is(ctx.Err(), context.Canceled) {
		// We cut it short, so it costs the job no attempt.
		outcome.next = &state{due: now, attempts: r.attempts, failure: r.failure}
		return outcome
	}

	outcome.advice, _ = errors.AsType[advice](err)
	outcome.next = &state{attempts: attempt.Number, failure: outcome.entry.Error}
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
		outcome.next.deadAt = sql.NullInt64{Int64: now, Valid: true}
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
