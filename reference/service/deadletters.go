package service

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// Payload is a body as it appears inside JSON. Exactly one field is set.
type Payload struct {
	JSON   json.RawMessage `json:"payload,omitempty"`
	Text   string          `json:"payload_text,omitempty"`
	Base64 []byte          `json:"payload_base64,omitempty"`
}

// PayloadOf picks the most readable form that can hold body.
func PayloadOf(body []byte) Payload {
	switch {
	case !utf8.Valid(body):
		return Payload{Base64: body}
	case json.Valid(body):
		return Payload{JSON: body}
	}
	return Payload{Text: string(body)}
}

// DeadLetter is a dead letter as operators see it.
type DeadLetter struct {
	ID       string    `json:"id"`
	Queue    string    `json:"queue"`
	Endpoint string    `json:"endpoint,omitempty"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error"`
	Created  time.Time `json:"created_at"`
	Died     time.Time `json:"died_at"`
	Cursor   int64     `json:"cursor"`
	Payload
}

// deadLetterPage returns the next page of dead letters. Large payloads make a page
// shorter than size, so only an empty page is the last.
func deadLetterPage(ctx context.Context, db *queue.DB, filter queue.Filter, size int) ([]DeadLetter, error) {
	page, room, errFull := []DeadLetter{}, 32<<20, errors.New("full")
	err := db.DeadLetters(ctx, filter, size, func(d queue.DeadLetter) error {
		page = append(page, DeadLetter{d.ID, d.Queue, d.Key, d.Attempts, d.Error, d.Created, d.Died, d.Seq, PayloadOf(d.Body)})
		if room -= len(d.Body); room < 0 {
			return errFull
		}
		return nil
	})
	if errors.Is(err, errFull) {
		err = nil
	}
	return page, err
}

// PrintDeadLetters writes every matching dead letter as a JSON list, one to a line.
func PrintDeadLetters(ctx context.Context, w io.Writer, db *queue.DB, filter queue.Filter) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	separator := "["
	for {
		page, err := deadLetterPage(ctx, db, filter, 1000)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		for _, letter := range page {
			fmt.Fprint(out, separator)
			if err := encoder.Encode(letter); err != nil {
				return err
			}
			separator, filter.After = ",", letter.Cursor
		}
	}
	fmt.Fprintln(out, strings.TrimPrefix(separator, ",")+"]")
	return out.Flush()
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
		case name == "after":
			if filter.After, err = strconv.ParseInt(value, 10, 64); err != nil {
				return filter, errors.New("after: want the cursor of a dead letter")
			}
		case name != "limit" || r.Method != http.MethodGet:
			return filter, fmt.Errorf("unknown parameter %q: want id, endpoint, contains or after", name)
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
	page, err := deadLetterPage(r.Context(), api.db, filter, size)
	if err != nil {
		Unavailable(w, err)
		return
	}
	Answer(w, http.StatusOK, page)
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
		case err != nil:
			Unavailable(w, err)
		case count == 0 && filter.ID != "":
			Refuse(w, http.StatusNotFound, "no such dead letter")
		default:
			Answer(w, http.StatusOK, map[string]int{outcome: count})
		}
	}
}
