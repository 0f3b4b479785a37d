package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

const (
	connections = 64
	secret      = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"
)

var padding = strings.Repeat("x", 1024-len(`{"id":"","padding":""}`)-36)

// newEvent makes 1,024 bytes of JSON around a random id.
func newEvent() (id string, body []byte) {
	id = uuid.NewString()
	return id, []byte(`{"id":"` + id + `","padding":"` + padding + `"}`)
}

// sign is GitHub's scheme, the one that every peer knows.
func sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// serveBare is the ceiling: a net/http server that verifies, and stores nothing.
func serveBare(args []string) {
	server := &http.Server{Addr: args[0], ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !hmac.Equal([]byte(sign(body)), []byte(r.Header.Get("X-Hub-Signature-256"))) {
			w.WriteHeader(http.StatusBadRequest)
		}
	})}
	check(server.ListenAndServe())
}

// client is the lean one that generates traffic.
var client = &fasthttp.Client{MaxConnsPerHost: 1024, ReadTimeout: 30 * time.Second}

// post wants a 2xx, and returns the answer's body.
func post(url string, body []byte, headers ...string) ([]byte, error) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI(url)
	request.Header.SetMethod(http.MethodPost)
	request.Header.SetContentType("application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.SetBodyRaw(body)
	if err := client.Do(request, response); err != nil {
		return nil, err
	}
	if response.StatusCode()/100 != 2 {
		return nil, fmt.Errorf("%s answered %d: %s", url, response.StatusCode(), response.Body())
	}
	return bytes.Clone(response.Body()), nil
}

func postNewEvent(url string) error {
	id, body := newEvent()
	_, err := post(url, body, "X-GitHub-Delivery", id, "X-GitHub-Event", "issues", "X-Hub-Signature-256", sign(body))
	return err
}

// flatOut calls act from 64 goroutines, each as soon as its last call has returned.
func flatOut(duration time.Duration, act func() error) sample {
	latencies := make([][]time.Duration, connections)
	began := time.Now()
	var callers errgroup.Group
	for i := range latencies {
		callers.Go(func() error {
			for sent := time.Now(); sent.Sub(began) < duration; sent = time.Now() {
				if err := act(); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
			return nil
		})
	}
	check(callers.Wait())
	elapsed, all := time.Since(began), slices.Concat(latencies...)
	return sample{count: len(all), elapsed: elapsed, p99: p99(all)}
}

// paced calls act at a fixed rate, each call in a goroutine of its own, and counts the calls.
func (b *bench) paced(perSecond int, duration time.Duration, act func(n int) error) (int, error) {
	began, total := time.Now(), int(duration.Seconds()*float64(perSecond))
	calls, ctx := errgroup.WithContext(b.ctx)
	for n := 0; n < total && ctx.Err() == nil; n++ {
		time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(perSecond))))
		calls.Go(func() error { return act(n) })
	}
	return total, calls.Wait()
}

// metric reads one unlabelled or singly labelled figure from a Prometheus endpoint.
func metric(address, name string) float64 {
	_, text, err := client.Get(nil, "http://"+address+"/metrics")
	check(err)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			return must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64))
		}
	}
	panic(failure{fmt.Errorf("%s has no metric %s", address, name)})
}

// await polls until done, for at most a minute.
func await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			check(fmt.Errorf("waited a minute for %s", what))
		}
	}
}

// newSink serves handle in this process, as cheaply as can be, until stop is called.
func newSink(handle fasthttp.RequestHandler) (url string, stop func()) {
	listener := listen()
	go func() { _ = fasthttp.Serve(listener, handle) }()
	return "http://" + listener.Addr().String() + "/", func() { _ = listener.Close() }
}
