package queue

import (
	"context"
	"database/sql"
	"time"
)

// LoggedAttempt is an entry of the attempt log; see [Options.LogAttempts].
type LoggedAttempt struct {
	ID, Key string
	Number  int
	Started time.Time
	Took    time.Duration
	Note    string
	Error   string // empty if it succeeded
}

// Attempts lists the latest attempts at a key's jobs, newest first. An id other
// than "" narrows them to that job.
func (q *Queue) Attempts(ctx context.Context, key, id string, limit int) (log []LoggedAttempt, err error) {
	err = q.db.Query(ctx, func(rows *sql.Rows) error {
		a := LoggedAttempt{Key: key}
		var started, took int64
		err := rows.Scan(&a.ID, &a.Number, &started, &took, &a.Note, &a.Error)
		a.Started, a.Took = time.UnixMicro(started).UTC(), time.Duration(took)*time.Microsecond
		log = append(log, a)
		return err
	}, `SELECT id, number, started, took, note, error FROM hookgauge_attempts
		WHERE queue = $1 AND key = $2 AND ($3 = '' OR id = $3) ORDER BY seq DESC LIMIT $4`,
		q.options.Name, storable(key), storable(id), limit)
	return log, err
}
