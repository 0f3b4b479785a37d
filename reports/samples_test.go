package reports_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reports"
)

func result(id string, outcome reports.Outcome) reports.Result {
	level := reports.Must
	if outcome == reports.Warn {
		level = reports.Should
	}
	return reports.Result{ID: id, Level: level, Outcome: outcome, Message: "message of " + id}
}

func run(results ...reports.Result) *reports.Report {
	r := &reports.Report{
		Format: reports.Format, Role: reports.Receiver, Provider: "stripe", Tier: reports.Effects, Seed: 7, Version: "1.0.0",
		Target: "http://127.0.0.1:3000/webhooks", Command: "hookgauge receiver --config hookgauge.yaml --seed 7",
		Started: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Seconds: 1.234, Results: results,
		Policy: map[string]string{"tolerance": "5m", "ack_within": "3s"},
	}
	r.Decide()
	return r
}

func passing() *reports.Report {
	skipped := result("receiver/durability/kill-after-ack", reports.Skip)
	skipped.Unlock = "set start"
	return run(result("receiver/baseline/accepted", reports.Pass), result("receiver/signature/missing", reports.Pass), skipped)
}

func failing() *reports.Report {
	stale := reports.Result{
		ID: "receiver/replay/stale-timestamp", Level: reports.Must, Outcome: reports.Fail,
		Message: "answered 200 to an event signed 1h ago; want 4xx",
		Why:     "Anyone who captures one request can replay it for ever.", Source: "hookgauge rule",
		Fix:    "Refuse timestamps more than 5 minutes from your clock.",
		Repeat: "hookgauge receiver --only receiver/replay/stale-timestamp",
		Exchange: &reports.Exchange{
			Request:  reports.Message{Line: "POST /webhooks", Headers: []string{"Stripe-Signature: t=1,v1=[masked]"}, Body: `{"id":"evt_1"`, Size: 900},
			Response: &reports.Message{Line: "200 OK", Body: "thanks"},
		},
	}
	future := result("receiver/replay/future-timestamp", reports.Fail)
	future.Fix = stale.Fix
	backoff := result("receiver/retry/backoff", reports.Fail)
	backoff.Retries = &reports.Retries{Declared: []float64{0.1, 0.2, 0.4}, Seen: [][]float64{{0.1, 0.11, 0.1}, {0.09, 0.1, 0.12}}, Jitter: true}
	backoff.Timeline = []reports.Step{
		{At: 0, Kind: reports.Delivery, Text: "evt_2 answered 200"},
		{At: 0.11, Kind: reports.Call, Text: "POST /v1/charges answered 500"},
		{At: 0.3, Kind: reports.Process, Text: "killed"},
	}
	return run(append(passing().Results, result("receiver/transport/get", reports.Warn), stale, backoff, future)...)
}

func loaded() *reports.Report {
	r := run(result("load/ack/deadline", reports.Pass))
	r.Role = reports.Load
	r.Traffic = &reports.Traffic{
		Rate: 500, Connections: 8, Seconds: 3, Requests: 1500, Events: 1500, Acknowledged: 1500, PerSecond: 500, Answers: map[string]int{"200": 1500},
		Latency: reports.Percentiles{P50: 0.004, P99: 0.4, Max: 0.5}, Deadline: 3,
		Series:  []reports.Interval{{At: 1, PerSecond: 500, P50: 0.004, P99: 0.02}, {At: 2, PerSecond: 410, P50: 0.1, P99: 0.4}, {At: 3, PerSecond: 590}},
		Effects: &reports.Reconciliation{Checked: 1500, Processed: 1500},
	}
	return r
}

const hostileText = "::error::x\x1b[2J\x1b]0;title\a\u009b31m\u202eevil\r\n  ::set-output name=a::b\n##[error]c ##vso[task.d]\xff\x00" +
	"</pre></details>```\n<script>document.title='ran'</script><img src=x onerror=alert(1)> ]]> [link](http://example.com) www.example.com @someone | *"

// hostile has hostileText in every field that holds text.
func hostile() *reports.Report {
	const h = hostileText
	message := reports.Message{Line: h, Headers: []string{h}, Body: h}
	var results []reports.Result
	for _, outcome := range []reports.Outcome{reports.Fail, reports.Fail, reports.Warn, reports.Skip, reports.Inconclusive, reports.Error, reports.Pass} {
		results = append(results, reports.Result{
			ID: h, Level: reports.Must, Outcome: outcome, Message: h, Title: h, Source: h, Why: h, Fix: h, Unlock: h, Repeat: h, Logs: h,
			Exchange: &reports.Exchange{Request: message, Response: &message, Error: h},
			Timeline: []reports.Step{{Kind: reports.Call, Text: h}, {At: 1, Kind: reports.Note, Text: h}},
		})
	}
	results[1].Known = h
	r := run(results...)
	r.Target, r.Provider, r.Command, r.Reason, r.Version, r.ImageDigest = h, h, h, h, h, h
	r.Notes, r.Gaps, r.Stale, r.Policy = []string{h}, []string{h}, []string{h}, map[string]string{h: h}
	return r
}

var formats = map[string]func(io.Writer, *reports.Report) error{
	"terminal": func(w io.Writer, r *reports.Report) error { return reports.WriteTerminal(w, r, false) },
	"json":     reports.WriteJSON,
	"junit":    reports.WriteJUnit,
	"markdown": reports.WriteMarkdown,
	"html":     reports.WriteHTML,
}

func render(t *testing.T, format string, r *reports.Report) string {
	t.Helper()
	var out strings.Builder
	NewWithT(t).Expect(formats[format](&out, r)).To(Succeed())
	return out.String()
}

// BenchmarkFormats shows that time and memory grow in step with the number of results.
func BenchmarkFormats(b *testing.B) {
	for format, write := range formats {
		for _, copies := range []int{15, 150} {
			r := run(slices.Repeat(failing().Results, copies)...)
			for i := range r.Results {
				r.Results[i].ID += fmt.Sprint(i)
				r.Results[i].Fix += fmt.Sprint(i)
			}
			b.Run(fmt.Sprintf("%s/results=%d", format, len(r.Results)), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := write(io.Discard, r); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
