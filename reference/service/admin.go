package service

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookgauge/hookgauge/reference/queue"
)

// HealthPath answers 200 while the service can take events, and 503 otherwise.
const HealthPath = "/healthz"

const probeTimeout = 5 * time.Second

// Admin serves a queue's health, metrics and dead letters. It checks no
// credentials: see [Protect].
func Admin(db *queue.DB, q *queue.Queue, more ...prometheus.Collector) *http.ServeMux {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), queueMetrics{q})
	registry.MustRegister(more...)
	dead := deadLetterAPI{db, q.Options().Name}

	mux := http.NewServeMux()
	mux.Handle("GET "+HealthPath, Health(q))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /dead-letters", dead.list)
	mux.Handle("POST /dead-letters/redrive", dead.change("redriven", db.Redrive))
	mux.Handle("POST /dead-letters/{id}/redrive", dead.change("redriven", db.Redrive))
	mux.Handle("DELETE /dead-letters/{id}", dead.change("discarded", db.Discard))
	return mux
}

// Health is the handler for [HealthPath].
func Health(q *queue.Queue) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := q.Check(ctx); err != nil {
			Unavailable(w, err)
			return
		}
		Answer(w, http.StatusOK, map[string]string{"status": "ok"})
	})
}

// queueMetrics reads a queue's figures when they are scraped.
type queueMetrics struct{ *queue.Queue }

// Describe names nothing, which spares the database a query at start-up.
func (queueMetrics) Describe(chan<- *prometheus.Desc) {}

func (m queueMetrics) Collect(out chan<- prometheus.Metric) {
	labels := prometheus.Labels{"queue": m.Options().Name}
	report := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("hookgauge_"+name, help, nil, labels), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	stats := m.Stats()
	report(counter, "stored_total", "Jobs stored.", float64(stats.Stored))
	report(counter, "duplicates_total", "Jobs recognised as duplicates.", float64(stats.Duplicates))
	report(counter, "attempts_succeeded_total", "Attempts that succeeded.", float64(stats.Succeeded))
	report(counter, "attempts_failed_total", "Attempts that failed.", float64(stats.Failed))
	report(counter, "dead_lettered_total", "Jobs given up on.", float64(stats.DeadLettered))
	report(counter, "commits_total", "Transactions committed.", float64(stats.Commits))
	report(counter, "commits_failed_total", "Transactions that failed.", float64(stats.FailedCommits))
	report(gauge, "running", "Attempts under way in this process.", float64(stats.Running))

	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	if backlog, err := m.Backlog(ctx); err == nil { // in an outage the counters matter most
		report(gauge, "pending", "Jobs waiting or running, in all processes.", float64(backlog.Pending))
		report(gauge, "dead_letters", "Dead letters stored.", float64(backlog.DeadLetters))
		report(gauge, "lag_seconds", "How long the most overdue job has been due.", backlog.Lag.Seconds())
	}
}
