package partner_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"

	"github.com/hookgauge/hookgauge/reference/partner"
)

// `hookgauge demo client` holds the transport to the client suite. These tests cover what that cannot see.

type api struct {
	*httptest.Server
	calls atomic.Int64
}

func serve(t *testing.T, handler http.HandlerFunc) *api {
	a := &api{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.calls.Add(1)
		handler(w, r)
	}))
	t.Cleanup(a.Close)
	return a
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, line := range headers {
			name, value, _ := strings.Cut(line, ": ")
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type caller struct {
	*WithT
	*http.Client
}

func newCaller(t *testing.T, config partner.Config) caller {
	g := NewWithT(t)
	config.First = time.Millisecond
	transport, err := partner.New(config)
	g.Expect(err).NotTo(HaveOccurred())
	return caller{g, &http.Client{Transport: transport}}
}

func (c caller) call(method, url string, body io.Reader, header http.Header) (status int, text string) {
	request, err := http.NewRequest(method, url, body)
	c.Expect(err).NotTo(HaveOccurred())
	request.Header = header
	response, err := c.Do(request)
	c.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	c.Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, string(read)
}

func (c caller) get(url string) string {
	_, text := c.call(http.MethodGet, url, nil, nil)
	return text
}

func TestOnlyWhatIsSafeAndPossibleIsRetried(t *testing.T) {
	for name, c := range map[string]struct {
		method   string
		body     io.Reader
		status   int
		header   string
		attempts int
	}{
		"a POST with no key after 504":  {"POST", strings.NewReader("x"), 504, "X: y", 1},
		"a POST with no key after 429":  {"POST", strings.NewReader("x"), 429, "X: y", 3},
		"a PUT":                         {"PUT", strings.NewReader("x"), 503, "X: y", 3},
		"a body that cannot be rewound": {"PUT", io.MultiReader(strings.NewReader("x")), 503, "X: y", 1},
		"501":                           {"GET", nil, 501, "X: y", 1},
		"a Retry-After of a day":        {"GET", nil, 429, "Retry-After: 86400", 1},
	} {
		t.Run(name, func(t *testing.T) {
			api, caller := serve(t, answer(c.status, "why", c.header)), newCaller(t, partner.Config{})
			status, text := caller.call(c.method, api.URL, c.body, nil)
			caller.Expect(api.calls.Load()).To(BeEquivalentTo(c.attempts))
			caller.Expect(status).To(Equal(c.status))
			caller.Expect(text).To(Equal("why"))
		})
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	api, c := serve(t, answer(429, "", "Retry-After: 50")), newCaller(t, partner.Config{})
	time.AfterFunc(100*time.Millisecond, cancel)
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, api.URL, nil)
	c.Expect(c.Do(request)).Error().To(MatchError(context.Canceled)) //nolint:bodyclose // there is no response
}

func TestABodyLeftOpenFreesItsPlaceAtTheTimeout(t *testing.T) {
	api, c := serve(t, answer(200, "text")), newCaller(t, partner.Config{MaxConnections: 1, Timeout: 500 * time.Millisecond, Attempts: 10})
	c.Expect(c.Get(api.URL)).Error().NotTo(HaveOccurred()) //nolint:bodyclose // the mistake under test
	c.Expect(c.get(api.URL)).To(Equal("text"))
}

func TestWhatIsCached(t *testing.T) {
	large := strings.Repeat("x", 2<<20)
	for name, c := range map[string]struct {
		body    string
		headers []string
		calls   int
	}{
		"max-age":        {"text", []string{"Cache-Control: private", "Cache-Control: max-age=60"}, 1},
		"no max-age":     {"text", []string{"Last-Modified: Mon, 01 Jan 2001 00:00:00 GMT"}, 2},
		"no-cache":       {"text", []string{"Cache-Control: no-cache, max-age=60"}, 2},
		"already as old": {"text", []string{"Cache-Control: max-age=60", "Age: 60"}, 2},
		"varies by all":  {"text", []string{"Cache-Control: max-age=60", "Vary: *"}, 2},
		"too large":      {large, []string{"Cache-Control: max-age=60"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			api, caller := serve(t, answer(200, c.body, c.headers...)), newCaller(t, partner.Config{Cache: partner.MemoryCache(8)})
			for range 2 {
				caller.Expect(caller.get(api.URL)).To(HaveLen(len(c.body)))
			}
			caller.Expect(api.calls.Load()).To(BeEquivalentTo(c.calls))
		})
	}
}

func TestACachedAnswerIsForOneCallerUntilAWrite(t *testing.T) {
	folder, err := partner.FolderCache(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, cache := range []partner.Cache{partner.MemoryCache(8), folder} {
		api, c := serve(t, answer(200, "text", "Cache-Control: max-age=60")), newCaller(t, partner.Config{Cache: cache})
		for _, step := range []struct {
			method, apiKey string
			calls          int
		}{{"GET", "a", 1}, {"GET", "a", 1}, {"GET", "b", 2}, {"POST", "b", 3}, {"GET", "b", 4}} {
			c.call(step.method, api.URL, nil, http.Header{"X-Api-Key": {step.apiKey}})
			c.Expect(api.calls.Load()).To(BeEquivalentTo(step.calls), "after %v", step)
		}
	}
}

func TestATokenStaysWithItsOrigin(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) })
	redirect := serve(t, answer(302, "", "Location: "+echo.URL))
	c := newCaller(t, partner.Config{Token: func(context.Context) (*oauth2.Token, error) { return &oauth2.Token{AccessToken: "secret"}, nil }})
	c.Expect(c.get(echo.URL)).To(Equal("Bearer secret"))
	c.Expect(c.get(redirect.URL)).To(BeEmpty())
}

func TestAFailedRefreshIsNotRepeated(t *testing.T) {
	api, refreshes := serve(t, answer(200, "")), 0
	c := newCaller(t, partner.Config{Token: func(context.Context) (*oauth2.Token, error) {
		refreshes++
		return nil, errors.New("revoked")
	}})
	c.Expect(c.Get(api.URL)).Error().To(MatchError(partner.ErrNoToken)) //nolint:bodyclose // there is no response
	c.Expect(refreshes).To(Equal(1))
}

func TestANegativePolicyIsRefused(t *testing.T) {
	NewWithT(t).Expect(partner.New(partner.Config{Attempts: -1})).Error().To(MatchError(ContainSubstring("negative")))
}
