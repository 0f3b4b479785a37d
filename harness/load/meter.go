package load

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reports"
)

// reply sorts answers by what a provider would make of them.
type reply int

const (
	accepted reply = iota
	refused        // 3xx, 4xx or 500: a verdict on the request
	busy           // 429, or 502 to 504
	dropped        // no answer, and no connection left
	timedOut
	replies
)

func replyOf(answer wire.Answer) reply {
	switch {
	case answer.Accepted():
		return accepted
	case answer.Busy():
		return busy
	case answer.Status != 0:
		return refused
	case answer.TimedOut():
		return timedOut
	default:
		return dropped
	}
}

// tally counts one sort of exchange, and keeps the first as evidence.
type tally struct {
	count int
	// first reads like "answered 500".
	first    string
	exchange *reports.Exchange
}

func (t *tally) add(answer wire.Answer) {
	if t.count++; t.count == 1 {
		t.first, t.exchange = answer.String(), answer.Exchange()
	}
}

func (t *tally) plus(other tally) tally {
	if t.count == 0 {
		return other
	}
	return tally{t.count + other.count, t.first, t.exchange}
}

// meter sums up the answers in a fixed amount of memory. It is safe for concurrent use.
type meter struct {
	deadline time.Duration

	mu       sync.Mutex
	seen     [kinds][replies]tally
	late     tally
	statuses map[int]int
	requests int
	// whole and recent hold microseconds, for the run and since the last cut.
	whole, recent *hdrhistogram.Histogram
	requestsAtCut int
	series        []reports.Interval
}

const slowest = time.Hour

func newMeter(deadline time.Duration) *meter {
	histogram := func() *hdrhistogram.Histogram { return hdrhistogram.New(1, slowest.Microseconds(), 3) }
	return &meter{deadline: deadline, statuses: map[int]int{}, whole: histogram(), recent: histogram()}
}

func (m *meter) record(what kind, answer wire.Answer, latency time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests++
	m.statuses[answer.Status]++
	sort := replyOf(answer)
	m.seen[what][sort].add(answer)
	// A quick refusal or a dead port would flatter the percentiles.
	if what == forgery || sort != accepted && sort != timedOut {
		return
	}
	if latency > m.deadline {
		m.late.add(answer)
	}
	micros := min(latency, slowest).Microseconds()
	_, _ = m.whole.RecordValue(micros), m.recent.RecordValue(micros) // within range, so they cannot fail
}

func (m *meter) cut(at, length time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.series = append(m.series, reports.Interval{
		At: at.Seconds(), PerSecond: float64(m.requests-m.requestsAtCut) / length.Seconds(),
		P50: percentile(m.recent, 50), P99: percentile(m.recent, 99),
	})
	m.requestsAtCut = m.requests
	m.recent.Reset()
}

func percentile(h *hdrhistogram.Histogram, p float64) (seconds float64) {
	return float64(h.ValueAtPercentile(p)) / 1e6
}

func (m *meter) sent(what kind) (n int) {
	for _, t := range m.seen[what] {
		n += t.count
	}
	return n
}

// String is the live line.
func (m *meter) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	text := fmt.Sprintf("%d sent, %d events not acknowledged", m.requests, m.sent(fresh)-m.seen[fresh][accepted].count)
	if len(m.series) > 0 {
		last := m.series[len(m.series)-1]
		text += fmt.Sprintf(", %.0f/s, p99 %.1fms", last.PerSecond, 1000*last.P99)
	}
	return text
}

func (m *meter) traffic() *reports.Traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	answers := map[string]int{}
	for status, count := range m.statuses {
		name := strconv.Itoa(status)
		if status == 0 {
			name = "none"
		}
		answers[name] = count
	}
	at := func(p float64) float64 { return percentile(m.whole, p) }
	return &reports.Traffic{
		Requests: m.requests, Events: m.sent(fresh), Duplicates: m.sent(duplicate), Forgeries: m.sent(forgery),
		Acknowledged: m.seen[fresh][accepted].count, Answers: answers, Series: m.series, Deadline: m.deadline.Seconds(),
		Latency: reports.Percentiles{P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: at(100)},
	}
}
