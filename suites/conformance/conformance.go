// Package conformance runs the receiver checks against an http.Handler, from `go test` or a Ginkgo suite.
//
// The checks are Ginkgo specs, and Ginkgo refuses the flags -parallel and -count above 1.
package conformance

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/receiver"
)

// Receiver is a handler to be judged.
type Receiver struct {
	Handler http.Handler
	// Path is where the handler takes events. The default is "/".
	Path             string
	Provider, Secret string
	// Effects, if set, counts the business effects of one event, which unlocks the effects tier.
	Effects func(eventID string) int

	// Config holds any further setting of the receiver section, such as a sample event or a policy.
	Config  config.Receiver
	Options check.Options
}

// Test fails t, with the report as the terminal shows it, unless the verdict is a pass.
// It takes Ginkgo over while it runs: in a package that has a Ginkgo suite, use Specs.
func (r Receiver) Test(t testing.TB) *reports.Report {
	t.Helper()
	cfg, stop := r.serve()
	defer stop()
	report := receiver.Run(t.Context(), cfg, r.Options)
	var text strings.Builder
	_ = reports.WriteTerminal(&text, report, false) // a builder takes everything
	if t.Log("\n" + text.String()); report.Verdict != reports.Passed {
		t.Fail()
	}
	return report
}

// Specs adds the checks to a Ginkgo suite, one spec for each. Call it where you would call Describe.
func (r Receiver) Specs() bool {
	return ginkgo.Describe("hookgauge", func() {
		cfg, _ := r.serve() // the servers last as long as the suite's process
		receiver.Embed(context.Background(), cfg, r.Options)
	})
}

// serve puts the handler, and the way to count effects, on loopback ports.
func (r Receiver) serve() (cfg config.Receiver, stop func()) {
	app := httptest.NewServer(r.Handler)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprint(w, r.Effects(request.URL.Query().Get("id")))
	}))
	cfg = r.Config
	cfg.URL = config.Template(app.URL + cmp.Or(r.Path, "/"))
	cfg.Provider, cfg.Secret = cmp.Or(r.Provider, cfg.Provider), cmp.Or(r.Secret, cfg.Secret)
	if r.Effects != nil {
		cfg.Controls.Effects = &config.Control{HTTP: &config.HTTP{URL: config.Template(counter.URL + "/?id=${" + config.EventID + "}")}}
	}
	return cfg, func() {
		app.CloseClientConnections()
		app.Close()
		counter.Close()
	}
}
