package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
)

// Answer writes value as JSON.
func Answer[T any](w http.ResponseWriter, status int, value T) {
	startJSON(w, status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the client has gone
}

func startJSON(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}

// Refuse answers {"error": reason}.
func Refuse(w http.ResponseWriter, status int, reason string) {
	Answer(w, status, map[string]string{"error": reason})
}

// Unavailable answers 503 for a fault of the database, and keeps the details to the log.
func Unavailable(w http.ResponseWriter, cause error) {
	slog.Debug("answered 503", "error", cause)
	w.Header().Set("Retry-After", "1")
	Refuse(w, http.StatusServiceUnavailable, "the database is unavailable; try again")
}

// ReadBody reads a body of at most limit bytes. If it cannot, it answers with the
// reason and returns false.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	var err error = &http.MaxBytesError{}
	var body bytes.Buffer
	if r.ContentLength <= limit {
		// A declared length is only a claim, so it reserves little memory.
		body.Grow(int(min(max(r.ContentLength, 0), 64<<10)) + bytes.MinRead)
		_, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		return body.Bytes(), true
	case tooLarge:
		Refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		Refuse(w, http.StatusRequestTimeout, "the body took too long to arrive")
	case errors.Is(err, io.ErrUnexpectedEOF):
		Refuse(w, http.StatusBadRequest, "the body ended early")
	default:
		Refuse(w, http.StatusBadRequest, "the body cannot be read")
	}
	return nil, false
}

// PageSize reads the query parameter limit. If it is out of range, it answers
// with the reason and returns false.
func PageSize(w http.ResponseWriter, r *http.Request) (int, bool) {
	const usual, most = 100, 1000
	text := r.URL.Query().Get("limit")
	if text == "" {
		return usual, true
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < 1 || size > most {
		Refuse(w, http.StatusBadRequest, fmt.Sprintf("limit: want a number from 1 to %d", most))
		return 0, false
	}
	return size, true
}
