package control_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRequestCarriesValuesIntact(t *testing.T) {
	g := NewWithT(t)
	var seen []string
	t.Setenv("APP", serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Note, Env string }
		if r.Header.Get("Content-Type") == "application/json" {
			_ = json.NewDecoder(r.Body).Decode(&body)
		}
		seen = []string{r.Method, r.URL.Path, r.FormValue("q"), r.FormValue("env"), body.Note, body.Env}
		fmt.Fprint(w, `{"id": 12345678901234567890, "key": {"secret": "made-by-sender"}}`)
	})+"/")
	t.Setenv("ODD", awkward)
	values := control.Values{Text: awkward}

	result, err := mustLoad(t, ".", `{http: {url: "${APP}/x/${HOOKGAUGE_TEXT}?q=${HOOKGAUGE_TEXT}&env=${ODD}", path: id, secret_path: key.secret,
                json: {note: "<${HOOKGAUGE_TEXT}>", env: "${ODD}"}}}`, control.Options{}).Run(t.Context(), values)

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(seen).To(Equal([]string{"POST", "/x/" + awkward, awkward, awkward, "<" + awkward + ">", awkward}))
	g.Expect(result.Text()).To(Equal("12345678901234567890"))
	g.Expect(result.Secret()).To(Equal("made-by-sender"))

	result, err = mustLoad(t, ".", `{http: {url: "${APP}", form: {q: "${HOOKGAUGE_TEXT}"}, secret_path: secret}}`, control.Options{}).Run(t.Context(), values)
	g.Expect(seen[2], err).To(Equal(awkward))
	g.Expect(result.Secret()).Error().To(MatchError(And(ContainSubstring("the keys id, key"), Not(ContainSubstring("made-by-sender")))))
}

func TestAControlIsRepeatedWhileTheTargetBoots(t *testing.T) {
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader([]int{http.StatusServiceUnavailable, http.StatusNotFound, http.StatusOK}[calls.Add(1)-1])
	})
	booting := control.Options{StillBooting: func(context.Context, int) bool { return true }}
	NewWithT(t).Expect(mustLoad(t, ".", `{http: {url: "`+url+`"}}`, booting).Run(t.Context(), control.Values{})).To(HaveField("Status", http.StatusOK))
}

func TestFillURL(t *testing.T) {
	t.Setenv("HOST", "localhost:8080")
	t.Setenv("PASSWORD", "p@ss/word")
	for template, want := range map[config.Template]string{
		"http://${HOST}/a":                  "http://localhost:8080/a",
		"http://h/${HOST}":                  "http://h/localhost%3A8080",
		"postgres://u:${PASSWORD}@${HOST}":  "postgres://u:p%40ss%2Fword@localhost:8080",
		"${HOOKGAUGE_ENDPOINT_URL}":         "http://e/?a=1",
		"/go?to=${HOOKGAUGE_ENDPOINT_URL}":  "/go?to=http%3A%2F%2Fe%2F%3Fa%3D1",
		"http://h:${HOOKGAUGE_PORT}/$${AS}": "http://h:80/${AS}",
	} {
		NewWithT(t).Expect(control.Values{Port: 80, EndpointURL: "http://e/?a=1"}.FillURL(template)).To(Equal(want))
	}
}

func TestBadAnswers(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/login?token=1", http.StatusFound)
		case "/endless":
			for r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 1<<16))
			}
		case "/hang":
			<-r.Context().Done()
		default:
			http.Error(w, "no such thing", http.StatusNotFound)
		}
	})
	for path, want := range map[string]OmegaMatcher{
		"/moved":   And(MatchError(control.ErrFailed), MatchError(ContainSubstring("a redirect to /login, which is not followed"))),
		"/other":   And(MatchError(control.ErrFailed), MatchError(HaveSuffix("GET "+url+"/other: answered 404 with no such thing"))),
		"/endless": MatchError(ContainSubstring("more than 4.0 MiB")),
	} {
		_, err := mustLoad(t, ".", `{http: {url: "`+url+path+`"}}`, control.Options{}).Run(t.Context(), control.Values{})
		NewWithT(t).Expect(err).To(want)
	}
	_, err := mustLoad(t, ".", `{http: {url: "`+url+`/hang"}, timeout: 50ms}`, control.Options{}).Run(t.Context(), control.Values{})
	NewWithT(t).Expect(err).To(MatchError(control.ErrTimeout))
}

func TestGatewayHeadersStayWithTheirServer(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) }
	home, other := serve(t, echo), serve(t, echo)
	options := control.Options{Headers: map[string]string{"Authorization": "gateway"}, HeadersFor: config.Template(home + "/webhooks")}

	g.Expect(mustLoad(t, ".", `{http: {url: "`+home+`"}}`, options).Text(t.Context(), control.Values{})).To(Equal("gateway"))
	g.Expect(mustLoad(t, ".", `{http: {url: "`+home+`", headers: {authorization: own}}}`, options).Text(t.Context(), control.Values{})).To(Equal("own"))
	g.Expect(mustLoad(t, ".", `{http: {url: "`+other+`"}}`, options).Text(t.Context(), control.Values{})).To(BeEmpty())
}
