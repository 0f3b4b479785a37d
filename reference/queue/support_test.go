package queue_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reference/queue"
)

// site is one database, and the test that uses it.
type site struct {
	*WithT
	t        *testing.T
	location string
}

func newSite(t *testing.T, location string) site {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(30 * time.Second)
	return site{g, t, location}
}

func onBothEngines(t *testing.T, test func(site)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(newSite(t, filepath.Join(t.TempDir(), "queue.db")))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(newSite(t, testkit.Postgres(t)))
	})
}

// node is one process's view of the database.
type node struct {
	*queue.Queue
	db *queue.DB
}

func (s site) open() *queue.DB {
	db, err := queue.Open(s.t.Context(), s.location)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(func() { s.Expect(db.Close()).To(Succeed()) })
	return db
}

func (s site) start(handler queue.Handler, options queue.Options) node {
	db := s.open()
	options.Name, options.Logger = "test", slog.New(slog.DiscardHandler)
	q, err := queue.New(db, handler, options)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(func() { _ = q.Shutdown(s.t.Context()) }) // by now the context has ended, which cancels held jobs
	return node{q, db}
}

func (s site) enqueue(n node, jobs ...queue.Job) int {
	s.t.Helper()
	stored, err := n.Enqueue(s.t.Context(), jobs...)
	s.Expect(err).NotTo(HaveOccurred())
	return stored
}

func (s site) drain(n node) {
	s.t.Helper()
	s.Eventually(func() (queue.Backlog, error) { return n.Backlog(s.t.Context()) }).Should(HaveField("Pending", BeZero()))
}

func (s site) dead(n node, filter queue.Filter) (letters []queue.DeadLetter) {
	s.Expect(n.db.DeadLetters(s.t.Context(), filter, 100, func(d queue.DeadLetter) error {
		letters = append(letters, d)
		return nil
	})).To(Succeed())
	return letters
}

func job(id string) queue.Job {
	return queue.Job{ID: id, Dedup: []string{id}, Body: []byte("body of " + id)}
}

func jobs(key string, count int) (all []queue.Job) {
	for i := range count {
		j := job(fmt.Sprint(key, i))
		j.Key = key
		all = append(all, j)
	}
	return all
}

// tally records the ids that a handler was given.
type tally struct {
	mu  sync.Mutex
	ids []string
}

func (t *tally) handle(_ context.Context, a *queue.Attempt) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ids = append(t.ids, a.ID)
	return nil
}

func (t *tally) seen() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.ids)
}

// hold records the job, then keeps it until it is cancelled.
func (t *tally) hold(ctx context.Context, a *queue.Attempt) error {
	_ = t.handle(ctx, a)
	<-ctx.Done()
	return ctx.Err()
}
