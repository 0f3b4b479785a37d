package partner

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/cachecontrol/cacheobject"
)

// maxCached is the largest body that is kept.
const maxCached = 1 << 20

// Cache stores answers under keys of 64 hexadecimal digits. It may forget any of them at any time.
// Transports with different [Config.Token] functions must not share one.
type Cache interface {
	Get(key string) (Entry, bool)
	Add(key string, entry Entry)
	Remove(key string)
}

// Entry is a stored 200 answer.
type Entry struct {
	// Asked is a digest of the request's headers. Only a request with the very same ones gets the
	// answer, which honours any Vary and keeps one caller's data from another.
	Asked   string      `json:"asked"`
	Expires time.Time   `json:"expires"`
	Header  http.Header `json:"header"`
	Body    []byte      `json:"body"`
}

func (t *Transport) cached(request *http.Request) (*http.Response, error) {
	cache, key := t.config.Cache, digest(request.Host, request.URL.String())
	if !safe(request) {
		defer cache.Remove(key) // even a write that failed may have changed the resource
	}
	if request.Method != http.MethodGet || request.Header.Get("Cache-Control") != "" || request.ContentLength != 0 {
		return t.retried(request)
	}
	var headers strings.Builder
	_ = request.Header.Write(&headers) // a Builder cannot fail
	asked := digest(headers.String())
	if entry, found := cache.Get(key); found && entry.Asked == asked && time.Now().Before(entry.Expires) {
		return entry.response(request), abandon(request, nil)
	}

	response, err := t.retried(request)
	if err != nil {
		return nil, err
	}
	expires := time.Now().Add(lifetime(response))
	if !expires.After(time.Now()) {
		return response, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxCached+1))
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	if len(body) <= maxCached {
		cache.Add(key, Entry{Asked: asked, Expires: expires, Header: response.Header.Clone(), Body: body})
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		return response, nil
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), response.Body), response.Body}
	return response, nil
}

// lifetime is what is left of an answer's max-age. No lifetime is ever guessed.
func lifetime(response *http.Response) time.Duration {
	directives, err := cacheobject.ParseResponseCacheControl(strings.Join(response.Header.Values("Cache-Control"), ","))
	if err != nil || response.StatusCode != http.StatusOK || directives.NoStore || directives.NoCachePresent || response.Header.Get("Vary") == "*" {
		return 0
	}
	age, _ := strconv.ParseUint(response.Header.Get("Age"), 10, 31) // none or junk is 0, and too much is the most
	return (time.Duration(directives.MaxAge) - time.Duration(age)) * time.Second
}

func (e Entry) response(request *http.Request) *http.Response {
	return &http.Response{
		Status: "200 OK", StatusCode: http.StatusOK, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: request,
		Header: e.Header.Clone(), Body: io.NopCloser(bytes.NewReader(e.Body)), ContentLength: int64(len(e.Body)),
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:])
}
