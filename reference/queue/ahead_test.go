package queue_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/queue"
)

const backlog, slots = 3000, 32

// startOnBacklog stores a backlog, and then starts to run it.
func (s site) startOnBacklog(handler queue.Handler) node {
	store := s.start(nil, queue.Options{})
	s.enqueue(store, jobs("key", backlog)...)
	return s.start(handler, queue.Options{
		Workers: 4096, Timeout: time.Hour, LogAttempts: true, Limit: func(string) queue.Limit { return queue.Limit{Concurrency: slots} },
	})
}

func TestJobsLeasedAheadRunOnceAndWithinTheLimit(t *testing.T) {
	onBothEngines(t, func(s site) {
		var ran tally
		var atOnce, tooMany atomic.Int64
		n := s.startOnBacklog(func(ctx context.Context, a *queue.Attempt) error {
			defer atOnce.Add(-1)
			if atOnce.Add(1) > slots {
				tooMany.Add(1)
			}
			time.Sleep(200 * time.Microsecond)
			return ran.handle(ctx, a)
		})
		s.drain(n)
		s.Expect(tooMany.Load()).To(BeZero())
		s.Expect(ran.seen()).To(HaveLen(backlog))
	})
}

func TestJobsLeasedAheadAreHandedBackUntried(t *testing.T) {
	const quickOnes = 1000
	endings := map[string]queue.Handler{
		"those before them hang": new(tally).hold,
		"the key is throttled":   func(context.Context, *queue.Attempt) error { return queue.Throttled(errors.New("429"), time.Hour) },
	}
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			onBothEngines(t, func(s site) {
				var calls, ended atomic.Int64
				n := s.startOnBacklog(func(ctx context.Context, a *queue.Attempt) error {
					defer ended.Add(1)
					if calls.Add(1) <= quickOnes {
						return nil
					}
					return ending(ctx, a)
				})
				s.Eventually(calls.Load).Should(BeNumerically(">", quickOnes))
				s.Eventually(func(g Gomega) {
					stats := n.Stats()
					g.Expect(stats.Succeeded + stats.Failed).To(Equal(ended.Load()))
					g.Expect(s.number(n.db, `SELECT count(*) FROM hookgauge_attempts`)).To(BeEquivalentTo(ended.Load()))
					g.Expect(s.number(n.db, `SELECT count(*) FROM hookgauge_jobs WHERE lease <> 0`)).To(BeEquivalentTo(calls.Load() - ended.Load()))
					g.Expect(s.number(n.db, `SELECT count(*) FROM hookgauge_jobs WHERE attempts > 0`)).To(BeEquivalentTo(stats.Failed))
				}).Should(Succeed())
				s.Expect(calls.Load()).To(BeNumerically("<=", quickOnes+2*slots))
			})
		})
	}
}

func TestAStopLeavesNoJobLeasedAhead(t *testing.T) {
	onBothEngines(t, func(s site) {
		var ran tally
		n := s.startOnBacklog(func(ctx context.Context, a *queue.Attempt) error {
			time.Sleep(time.Millisecond)
			return ran.handle(ctx, a)
		})
		s.Eventually(func() int { return len(ran.seen()) }).Should(BeNumerically(">", 300))
		s.Expect(n.Shutdown(s.t.Context())).To(Succeed())
		s.Expect(s.number(n.db, `SELECT count(*) FROM hookgauge_jobs WHERE lease = 0 AND attempts = 0`)).To(BeEquivalentTo(backlog - len(ran.seen())))
	})
}
