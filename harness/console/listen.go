package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

// Listening says where to listen and what to do with each request.
type Listening struct {
	Address string
	// Provider may be nil: it is then found from each request, and handshakes are not answered.
	Provider *provider.Provider
	// Secret is the secret or public key. With none, nothing is verified.
	Secret string
	// PublicURL is the URL that the provider was given, for schemes that sign it.
	PublicURL string
	// Answers is a script such as "500,500,200".
	Answers string
	// Dir, if set, gets a file for each request that has a body.
	Dir string
}

type listener struct {
	Listening
	script   scripted.Script
	verifier *signature.Verifier
	// credentials names the headers that are neither shown nor saved.
	credentials []string

	mu     sync.Mutex
	out    io.Writer
	events int
}

// Listen prints, verifies, saves and answers requests until ctx ends.
func (l Listening) Listen(ctx context.Context, out io.Writer) error {
	session, err := l.prepare(out)
	if err != nil {
		return err
	}
	server, err := scripted.Listen(l.Address)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Fallback().SetScript(session.receive)
	session.mu.Lock()
	fmt.Fprintf(out, "listening on %s; Ctrl-C stops\n", server.URL())
	session.mu.Unlock()
	<-ctx.Done()
	return nil
}

func (l Listening) prepare(out io.Writer) (session *listener, err error) {
	session = &listener{Listening: l, out: out, credentials: []string{"Authorization", "Proxy-Authorization", "Cookie"}}
	if session.script, err = parseScript(l.Answers); err != nil {
		return nil, err
	}
	providers := provider.All()
	if l.Provider != nil {
		providers = append(providers, l.Provider)
	}
	for _, p := range providers {
		if traits := p.Signature.Traits(); traits.SendsSecret {
			session.credentials = append(session.credentials, traits.Headers...)
		}
	}
	if l.Provider != nil && l.Secret != "" {
		if session.verifier, err = signature.NewVerifier(l.Provider.Signature, l.Secret); err != nil {
			return nil, fmt.Errorf("%s: %w", l.Provider.Name, err)
		}
	}
	if l.Dir != "" {
		err = os.MkdirAll(l.Dir, 0o700)
	}
	return session, err
}

func (l *listener) receive(call scripted.Call, _ int) scripted.Reply {
	request := &signature.Request{Method: call.Method, URL: l.urlOf(call), Headers: signature.HeadersFrom(call.Header), Body: call.Body}
	reply, isHandshake := l.handshake(request)
	notes := []string{"a handshake"}
	if !isHandshake {
		notes = l.verify(request, call.Arrived)
	}
	for _, name := range l.credentials {
		if _, sent := request.Headers.Lookup(name); sent {
			request.Headers.Del(name)
			notes = append(notes, "left out the header "+name)
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if !isHandshake {
		l.events++
		reply = l.script(call, l.events)
		notes = append(notes, l.save(request, call)...)
	}
	shown := reports.Message{Line: call.Method + " " + call.URI, Body: string(call.Body), Size: call.Size}
	for _, header := range request.Headers {
		shown.Headers = append(shown.Headers, header.Name+": "+header.Value)
	}
	var masker mask.Masker
	masker.Add(l.Secret)
	masker.AddURL(request.URL)
	fmt.Fprintf(l.out, "\n%s\n", call.Arrived.Format("15:04:05.000"))
	printMessage(l.out, &masker, "> ", &shown)
	for _, note := range append(notes, "gave "+reply.String()) {
		fmt.Fprintln(l.out, reports.Plain(masker.Text(note)))
	}
	return reply
}

// urlOf is the URL that the provider would have signed.
func (l *listener) urlOf(call scripted.Call) string {
	if l.PublicURL == "" {
		return cmp.Or(call.Header.Get("X-Forwarded-Proto"), "http") + "://" + cmp.Or(call.Header.Get("X-Forwarded-Host"), call.Host) + call.URI
	}
	if _, query, has := strings.Cut(call.URI, "?"); has {
		base, _, _ := strings.Cut(l.PublicURL, "?")
		return base + "?" + query
	}
	return l.PublicURL
}

// handshake answers the request with which a provider tests an endpoint before it sends events.
func (l *listener) handshake(request *signature.Request) (scripted.Reply, bool) {
	if l.verifier == nil {
		return scripted.Reply{}, false
	}
	answer, err := l.Provider.Answer(request, l.verifier, time.Now())
	if err != nil {
		return scripted.Status(http.StatusUnauthorized), true
	}
	if answer == nil {
		return scripted.Reply{}, false
	}
	// The body may echo the caller's text, so it must never pass for a page.
	reply := scripted.Status(answer.Status).WithBody("text/plain", []byte(answer.Body))
	for _, header := range answer.Headers {
		reply = reply.WithHeader(header.Name, header.Value)
	}
	return reply, true
}

func (l *listener) verify(request *signature.Request, at time.Time) []string {
	if l.Secret == "" {
		return []string{"not verified: no secret was given"}
	}
	verdict, err := capture.Explain(l.Provider, l.Secret, request, at)
	if err != nil {
		return []string{"not verified: " + err.Error()}
	}
	return verdict.Lines()
}

func (l *listener) save(request *signature.Request, call scripted.Call) []string {
	switch {
	case l.Dir == "" || call.Size == 0:
		return nil
	case call.Size > len(call.Body) || call.Framing.Short:
		return []string{"not saved: the body is over 32 MiB, or broke off"}
	}
	saved := *request
	saved.Headers = slices.Clone(request.Headers)
	saved.Headers.Del("Content-Length")
	// CreateTemp never replaces a file, and makes one that only its owner can read.
	file, err := os.CreateTemp(l.Dir, call.Arrived.Format("20060102-150405.000")+"-*"+capture.Extension)
	if err == nil {
		_, err = file.Write(capture.Format(&saved))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return []string{"not saved: " + err.Error()}
	}
	return []string{"saved " + file.Name()}
}
