// Package retryafter reads the Retry-After header of RFC 9110.
package retryafter

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// Wait is the wait that a reply asks for, as seconds or as a date, or 0.
func Wait(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second //nolint:gosec // ParseUint keeps it within 32 bits.
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
