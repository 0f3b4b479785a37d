package load_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/load"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
)

const (
	secret = "a-secret-for-load-tests"
	// calm is how many requests an app takes before its fault shows, so that calibration sees none.
	calm = 10
)

// arrival is one request, as an app's fault sees it.
type arrival struct {
	n              int64
	forged, repeat bool
	// apply gives the event an effect.
	apply func()
}

// fault answers in the app's place, or returns 0 to let it behave.
type fault func(arrival) int

// app is a correct receiver but for its fault. GET counts an event's effects.
type app struct {
	URL      string
	requests atomic.Int64
	mu       sync.Mutex
	seen     map[string]bool
	effects  map[string]int
}

func newApp(t *testing.T, misbehave fault) *app {
	t.Helper()
	generic := provider.MustLoad(provider.Generic)
	verifier, err := signature.NewVerifier(generic.Signature, secret)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	a := &app{seen: map[string]bool{}, effects: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			a.locked(func() { fmt.Fprint(w, a.effects[r.FormValue("id")]) })
			return
		}
		body, _ := io.ReadAll(r.Body)
		request := &signature.Request{Method: r.Method, Headers: signature.HeadersFrom(r.Header), Body: body}
		id := generic.Identify(request)[0].ID
		got := arrival{n: a.requests.Add(1), forged: verifier.Verify(request, time.Now()) != nil}
		got.apply = func() { a.locked(func() { a.effects[id]++ }) }
		a.locked(func() { got.repeat, a.seen[id] = a.seen[id], true })
		if misbehave != nil && got.n > calm {
			if status := misbehave(got); status != 0 {
				w.WriteHeader(status)
				return
			}
		}
		if got.forged {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !got.repeat {
			got.apply()
		}
	}))
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

func (a *app) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *app) config(withEffects bool) config.Receiver {
	cfg := config.Receiver{URL: config.Template(a.URL), Provider: provider.Generic, Secret: secret}
	cfg.Policy.AckWithin = config.Duration(10 * time.Second)
	if withEffects {
		cfg.Controls.Effects = &config.Control{HTTP: &config.HTTP{URL: config.Template(a.URL + "?id=${HOOKGAUGE_EVENT_ID}")}}
	}
	return cfg
}

// options ask for 100 requests.
func options() load.Options {
	return load.Options{
		Settings: scene.Settings{Masker: &mask.Masker{}, MaxWait: time.Minute},
		Duration: 500 * time.Millisecond, Rate: 200, Duplicates: 0.1, Forgeries: 0.1,
	}
}

func run(t *testing.T, cfg config.Receiver, options load.Options) *reports.Report {
	t.Helper()
	report, err := load.Run(t.Context(), cfg, options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report
}

func unmet(report *reports.Report) (found []string) {
	for _, result := range report.Results {
		if result.Outcome != reports.Pass && result.Outcome != reports.Skip {
			found = append(found, fmt.Sprint(result.Outcome, " ", strings.TrimPrefix(result.ID, "load/")))
		}
	}
	return found
}

func TestACorrectReceiverPassesAndIsReconciled(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	report := run(t, newApp(t, nil).config(true), options())
	g.Expect(unmet(report)).To(BeEmpty())
	traffic := report.Traffic
	g.Expect(traffic.Requests).To(Equal(100))
	g.Expect(traffic.Acknowledged).To(Equal(traffic.Events))
	g.Expect(traffic.Duplicates).To(BeNumerically(">", 0))
	g.Expect(traffic.Answers).To(Equal(map[string]int{"200": 90, "401": 10}))
	g.Expect(*traffic.Effects).To(Equal(reports.Reconciliation{Checked: traffic.Events, Processed: traffic.Events}))
}

func TestEachFaultIsCaughtAndNothingElse(t *testing.T) {
	when := func(condition func(arrival) bool, status int, effects int) fault {
		return func(a arrival) int {
			if !condition(a) {
				return 0
			}
			for range effects {
				a.apply()
			}
			return status
		}
	}
	some := func(a arrival) bool { return a.n%4 == 0 && a.n < 80 && !a.forged && !a.repeat }
	forged := func(a arrival) bool { return a.forged }
	repeat := func(a arrival) bool { return a.repeat }
	for name, c := range map[string]struct {
		fault   fault
		effects bool
		want    []string
	}{
		"runs out of something": {when(some, 500, 0), true, []string{"fail ack/accepted"}},
		"sheds load":            {when(some, 503, 0), true, []string{"warn ack/available"}},
		"acks and forgets":      {when(some, 200, 0), true, []string{"fail effects/none-lost"}},
		"works twice":           {when(repeat, 200, 1), true, []string{"fail effects/none-doubled"}},
		"refuses duplicates":    {when(repeat, 409, 0), false, []string{"warn duplicates/acknowledged"}},
		"acks forgeries":        {when(forged, 200, 0), false, []string{"fail signature/forgeries-refused"}},
		"acts, then refuses":    {when(forged, 401, 1), true, []string{"fail signature/forgeries-refused"}},
		"acks and drops them":   {when(forged, 200, 0), true, nil},
		"drops connections": {func(a arrival) int {
			if a.n > 50 && !a.forged {
				panic(http.ErrAbortHandler)
			}
			return 0
		}, false, []string{"fail ack/accepted", "warn ack/available"}},
		"works late": {func(a arrival) int {
			if !some(a) {
				return 0
			}
			time.AfterFunc(time.Second, a.apply)
			return http.StatusAccepted
		}, true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			NewWithT(t).Expect(unmet(run(t, newApp(t, c.fault).config(c.effects), options()))).To(Equal(c.want))
		})
	}
}

func TestAStallCountsAgainstEveryRequestThatItHeldBack(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	stallOnce := func(d time.Duration) config.Receiver {
		cfg := newApp(t, func(a arrival) int {
			if a.n == calm+1 {
				time.Sleep(d)
			}
			return 0
		}).config(false)
		cfg.Policy.AckWithin = config.Duration(200 * time.Millisecond)
		return cfg
	}
	single := options()
	single.Connections = 1
	report := run(t, stallOnce(600*time.Millisecond), single)
	g.Expect(unmet(report)).To(ContainElement("fail ack/deadline"))
	g.Expect(report.Traffic.Latency.P50).To(BeNumerically(">", 0.2))

	report = run(t, stallOnce(1600*time.Millisecond), single)
	g.Expect(unmet(report)).To(ContainElement("warn ack/rate"))
	g.Expect(report.Traffic.Requests + report.Traffic.Unsent).To(Equal(100))
}

func TestAnInterruptedRunIsIncomplete(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	target := newApp(t, func(a arrival) int {
		if a.n == 300 {
			interrupt()
		}
		return 0
	})
	flatOut := options()
	flatOut.Rate, flatOut.Duration, flatOut.Connections = 0, time.Minute, 4
	report, err := load.Run(ctx, target.config(true), flatOut)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Verdict).To(Equal(reports.Incomplete))
	g.Expect(report.Traffic.Requests).To(BeNumerically("~", 300, 20))
}

func TestOptionsAreCheckedBeforeAnythingIsSent(t *testing.T) {
	g := NewWithT(t)
	for cause, edit := range map[string]func(*load.Options){
		"--duration":    func(o *load.Options) { o.Duration = 0 },
		"--rate":        func(o *load.Options) { o.Rate = math.NaN() },
		"--connections": func(o *load.Options) { o.Connections = -1 },
		"--duplicates":  func(o *load.Options) { o.Forgeries = 5 },
	} {
		bad := options()
		edit(&bad)
		g.Expect(bad.Check("http://127.0.0.1/")).To(MatchError(ContainSubstring(cause)))
	}
	// Check only reads the URL: nothing is dialled.
	allowed := options()
	for _, remote := range []config.Template{"https://example.com/hooks", "http://127.0.0.1.example.com:${HOOKGAUGE_PORT}/"} {
		allowed.AllowRemote = true
		g.Expect(options().Check(remote)).To(MatchError(ContainSubstring("--allow-remote")))
		g.Expect(allowed.Check(remote)).To(Succeed())
	}
	g.Expect(options().Check("http://[::1]:8080/")).To(Succeed())
}
