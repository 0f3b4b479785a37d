package queue_test

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reference/queue"
)

// BenchmarkEnqueueAndRun stores and finishes 1 KB jobs from 64 goroutines.
func BenchmarkEnqueueAndRun(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { enqueueAndRun(b, filepath.Join(b.TempDir(), "queue.db")) })
	b.Run("postgres", func(b *testing.B) { enqueueAndRun(b, testkit.Postgres(b)) })
}

func enqueueAndRun(b *testing.B, location string) {
	g := NewWithT(b)
	db, err := queue.Open(b.Context(), location)
	g.Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	q, err := queue.New(db, func(context.Context, *queue.Attempt) error { return nil }, queue.Options{Name: "bench"})
	g.Expect(err).NotTo(HaveOccurred())
	body := make([]byte, 1024)

	b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			id := rand.Text()
			if _, err := q.Enqueue(context.Background(), queue.Job{ID: id, Dedup: []string{id}, Body: body}); err != nil {
				b.Error(err)
			}
		}
	})
	g.Expect(q.Shutdown(b.Context())).To(Succeed())
	b.ReportMetric(float64(b.N)/float64(q.Stats().Commits), "jobs/commit")
}
