package service

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/goccy/go-json"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// WithPayload adds a body to a JSON object, in the most readable form that can
// hold it: as "payload" if it is JSON, or else "payload_text" or "payload_base64".
func WithPayload(object, body []byte) []byte {
	open := object[:len(object)-1]
	name, quoted := "payload_base64", base64.StdEncoding.EncodeToString
	if utf8.Valid(body) {
		joined := bytes.NewBuffer(make([]byte, 0, len(object)+len(body)+16))
		fmt.Fprintf(joined, `%s,"payload":`, open)
		if json.Compact(joined, body) == nil {
			return append(joined.Bytes(), '}')
		}
		name, quoted = "payload_text", func(text []byte) string { return string(text) }
	}
	value, _ := json.Marshal(quoted(body)) // a string always marshals
	return fmt.Appendf(nil, `%s,%q:%s}`, open, name, value)
}

// deadLetter is a dead letter as operators see it.
type deadLetter struct {
	ID       string    `json:"id"`
	Queue    string    `json:"queue"`
	Endpoint string    `json:"endpoint,omitempty"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error"`
	Created  time.Time `json:"created_at"`
	Died     time.Time `json:"died_at"`
	Cursor   int64     `json:"cursor"`
	Held     bool      `json:"held,omitempty"`
}

// deadLetterPage returns the next dead letters as JSON objects, and the cursor of the
// last. Large payloads make a page shorter than size, so only an empty one is the last.
func deadLetterPage(ctx context.Context, db *queue.DB, filter queue.Filter, size int) (page [][]byte, cursor int64, err error) {
	room, errFull := 8<<20, errors.New("full")
	err = db.DeadLetters(ctx, filter, size, func(d queue.DeadLetter) error {
		details, err := json.Marshal(deadLetter{d.ID, d.Queue, d.Key, d.Attempts, d.Error, d.Created, d.Died, d.Seq, d.Held})
		if err != nil {
			return err
		}
		page, cursor = append(page, WithPayload(details, d.Body)), d.Seq
		if room -= len(d.Body); room < 0 {
			return errFull
		}
		return nil
	})
	if errors.Is(err, errFull) {
		err = nil
	}
	return page, cursor, err
}

// PrintDeadLetters writes every matching dead letter as a JSON list, one to a line.
func PrintDeadLetters(ctx context.Context, w io.Writer, db *queue.DB, filter queue.Filter) error {
	before, end := "[\n", "[]\n"
	for {
		page, cursor, err := deadLetterPage(ctx, db, filter, 1000)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			_, err = io.WriteString(w, end)
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", before, bytes.Join(page, []byte(",\n"))); err != nil {
			return err
		}
		before, end, filter.After = ",\n", "\n]\n", cursor
	}
}

// deadLetterAPI serves the dead letters of one queue.
type deadLetterAPI struct {
	db    *queue.DB
	queue string
}

// filter refuses a misspelt or empty parameter, which would select every dead letter.
func (api deadLetterAPI) filter(r *http.Request) (queue.Filter, error) {
	filter := queue.Filter{Queue: api.queue}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return filter, err
	}
	for name, values := range query {
		switch value := values[0]; {
		case value == "":
			return filter, fmt.Errorf("%s is empty", name)
		case name == "id":
			filter.ID = value
		case name == "endpoint":
			filter.Key = value
		case name == "contains":
			filter.Contains = value
		case name == "held":
			if filter.Held = value == "true"; !filter.Held {
				return filter, errors.New("held: want true")
			}
		case name == "cursor":
			if filter.Seq, err = strconv.ParseInt(value, 10, 64); err != nil || filter.Seq < 1 {
				return filter, errors.New("cursor: want the cursor of a dead letter")
			}
		case name == "after":
			if filter.After, err = strconv.ParseInt(value, 10, 64); err != nil {
				return filter, errors.New("after: want the cursor of a dead letter")
			}
		case name != "limit" || r.Method != http.MethodGet:
			return filter, fmt.Errorf("unknown parameter %q: want id, endpoint, contains, held, cursor or after", name)
		}
	}
	if id := r.PathValue("id"); id != "" {
		filter.ID = id
	}
	return filter, nil
}

func (api deadLetterAPI) list(w http.ResponseWriter, r *http.Request) {
	filter, err := api.filter(r)
	if err != nil {
		Refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	size, ok := PageSize(w, r)
	if !ok {
		return
	}
	page, _, err := deadLetterPage(r.Context(), api.db, filter, size)
	if err != nil {
		Unavailable(w, err)
		return
	}
	startJSON(w, http.StatusOK)
	fmt.Fprintf(w, "[%s]\n", bytes.Join(page, []byte(",")))
}

// change serves an action on dead letters, and answers {outcome: count}.
func (api deadLetterAPI) change(outcome string, action func(context.Context, queue.Filter) (int, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		filter, err := api.filter(r)
		if err != nil {
			Refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		switch count, err := action(r.Context(), filter); {
		case errors.Is(err, queue.ErrAmbiguous):
			Refuse(w, http.StatusConflict, err.Error())
		case err != nil:
			Unavailable(w, err)
		case count == 0 && filter.ID != "":
			Refuse(w, http.StatusNotFound, "no such dead letter")
		default:
			Answer(w, http.StatusOK, map[string]int{outcome: count})
		}
	}
}
