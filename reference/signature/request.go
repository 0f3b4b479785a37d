// Package signature signs and verifies webhook requests. A [Scheme] describes, as data, what a
// provider signs and where the signature travels; package provider has the schemes of real
// providers. A [Verifier] and a [Signer] work on the raw bytes of a [Request].
//
// The package also bends requests on purpose, for tests of other people's verifiers: see
// [Scheme.SetSignatures], [Signer.SignText] and [Scheme.Mistakes].
package signature

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Request is a webhook request as it is on the wire.
type Request struct {
	Method string
	// URL is the public URL, as the provider was given it. Only some schemes sign it.
	URL     string
	Headers Headers
	Body    []byte
}

// Clone returns a copy that shares no memory with r.
func (r *Request) Clone() *Request {
	return &Request{Method: r.Method, URL: r.URL, Headers: slices.Clone(r.Headers), Body: bytes.Clone(r.Body)}
}

// IsForm reports whether the body is declared to be a URL-encoded form.
func (r *Request) IsForm() bool {
	mediaType, _, _ := strings.Cut(r.Headers.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), FormType)
}

// FormType is the media type of a URL-encoded form.
const FormType = "application/x-www-form-urlencoded"

// Header is one header line.
type Header struct {
	Name  string `yaml:"name"`
	Value string `yaml:"value"`
}

// Headers are header lines in order. Names keep their case, may repeat, and match in any case.
type Headers []Header

// MarshalJSON writes h as a list of [name, value] pairs.
func (h Headers) MarshalJSON() ([]byte, error) {
	pairs := make([][2]string, len(h))
	for i, line := range h {
		pairs[i] = [2]string{line.Name, line.Value}
	}
	return json.Marshal(pairs)
}

// UnmarshalJSON reads a list of [name, value] pairs.
func (h *Headers) UnmarshalJSON(data []byte) error {
	var pairs [][2]string
	err := json.Unmarshal(data, &pairs)
	*h = make(Headers, len(pairs))
	for i, pair := range pairs {
		(*h)[i] = Header{pair[0], pair[1]}
	}
	return err
}

// HeadersFrom converts h, in the order of its names.
func HeadersFrom(h http.Header) Headers {
	names := slices.AppendSeq(make([]string, 0, len(h)), maps.Keys(h))
	slices.Sort(names)
	headers := make(Headers, 0, len(h))
	for _, name := range names {
		for _, value := range h[name] {
			headers.Add(name, value)
		}
	}
	return headers
}

// HTTP converts h for net/http, which spells the names its own way.
func (h Headers) HTTP() http.Header {
	header, values := make(http.Header, len(h)), make([]string, len(h))
	for i, line := range h {
		name := http.CanonicalHeaderKey(line.Name)
		if header[name] == nil {
			header[name] = values[i : i : i+1] // which saves an allocation for each name
		}
		header[name] = append(header[name], line.Value)
	}
	return header
}

func (h Header) named(name string) bool {
	return len(h.Name) == len(name) && strings.EqualFold(h.Name, name)
}

// Lookup returns the first value of name, and whether there is one.
func (h Headers) Lookup(name string) (string, bool) {
	for _, line := range h {
		if line.named(name) {
			return line.Value, true
		}
	}
	return "", false
}

// Get returns the first value of name, or "".
func (h Headers) Get(name string) string {
	value, _ := h.Lookup(name)
	return value
}

// Values returns every value of name.
func (h Headers) Values(name string) []string {
	var values []string
	for _, line := range h {
		if line.named(name) {
			values = append(values, line.Value)
		}
	}
	return values
}

// Add appends a line.
func (h *Headers) Add(name, value string) { *h = append(*h, Header{name, value}) }

// Set makes value the only value of name. An existing line keeps its place and spelling.
func (h *Headers) Set(name, value string) {
	for i, line := range *h {
		if line.named(name) {
			(*h)[i].Value = value
			rest := (*h)[i+1:]
			rest.Del(name)
			*h = (*h)[:i+1+len(rest)]
			return
		}
	}
	h.Add(name, value)
}

// Del removes every line of name.
func (h *Headers) Del(name string) {
	*h = slices.DeleteFunc(*h, func(line Header) bool { return line.named(name) })
}
