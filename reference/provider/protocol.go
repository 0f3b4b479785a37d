package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// Case is one line of the verifier protocol: a request, and what a verifier needs to judge it.
type Case struct {
	Provider  string            `json:"provider"`
	Secret    string            `json:"secret,omitempty"`
	PublicKey string            `json:"public_key,omitempty"`
	Method    string            `json:"method"`
	URL       string            `json:"url"`
	Headers   signature.Headers `json:"headers"`
	Body      []byte            `json:"body_base64"`
	// Now is the verifier's clock in Unix seconds.
	Now int64 `json:"now"`
}

// Key returns the secret or the public key, whichever the case has.
func (c *Case) Key() string { return cmp.Or(c.Secret, c.PublicKey) }

// Request returns the request of the case, in the same memory.
func (c *Case) Request() *signature.Request {
	return &signature.Request{Method: c.Method, URL: c.URL, Headers: c.Headers, Body: c.Body}
}

// maxCase bounds a line of the protocol. It holds GitHub's largest body in base64.
const maxCase = 64 << 20

// ServeVerifier speaks the verifier protocol until in ends: it answers each line, a [Case], with
// "accept", "reject", or "error" and a reason. Cases name a built-in provider or one of custom.
func ServeVerifier(in io.Reader, out io.Writer, custom ...*Provider) error {
	known := verifiers{providers: map[string]*Provider{}, byKey: map[[2]string]*signature.Verifier{}}
	for _, p := range custom {
		known.providers[p.Name] = p
	}
	answers := bufio.NewWriter(out)
	lines := bufio.NewScanner(flushing{in, answers})
	lines.Buffer(make([]byte, 64<<10), maxCase)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if _, err := answers.WriteString(known.answer(line) + "\n"); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("answering a case of at most %d MiB: %w", maxCase>>20, err)
	}
	return answers.Flush()
}

// flushing sends the answers so far before it waits for more input.
type flushing struct {
	in      io.Reader
	answers *bufio.Writer
}

func (f flushing) Read(buffer []byte) (int, error) {
	if err := f.answers.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(buffer)
}

// verifiers saves parsing a provider and a key for every case.
type verifiers struct {
	providers map[string]*Provider
	byKey     map[[2]string]*signature.Verifier
}

func (v verifiers) answer(line []byte) string {
	var c Case
	if err := json.Unmarshal(line, &c); err != nil {
		return "error not a case: " + err.Error()
	}
	verifier, err := v.get(c.Provider, c.Key())
	if err != nil {
		return "error " + strings.ReplaceAll(err.Error(), "\n", " ")
	}
	now := time.Now()
	if c.Now != 0 {
		now = time.Unix(c.Now, 0)
	}
	if verifier.Verify(c.Request(), now) != nil {
		return "reject"
	}
	return "accept"
}

func (v verifiers) get(name, key string) (*signature.Verifier, error) {
	if verifier := v.byKey[[2]string{name, key}]; verifier != nil {
		return verifier, nil
	}
	if v.providers[name] == nil {
		p, err := loadBuiltin(name)
		if err != nil {
			return nil, err
		}
		v.providers[name] = p
	}
	verifier, err := signature.NewVerifier(v.providers[name].Signature, key)
	if len(v.byKey) >= 1024 {
		clear(v.byKey)
	}
	v.byKey[[2]string{name, key}] = verifier
	return verifier, err
}
