package queue_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/queue"
)

func TestJobsWaitIntactForAWorker(t *testing.T) {
	onBothEngines(t, func(s site) {
		sent := queue.Job{ID: "évt-1", Key: "k", Meta: []byte{0, 0xff}, Body: []byte(strings.Repeat("\x00\xfe😀", 50_000))}
		s.Expect(s.enqueue(s.start(nil, queue.Options{}), sent)).To(Equal(1))

		got := make(chan queue.Attempt, 1)
		s.drain(s.start(func(_ context.Context, a *queue.Attempt) error { got <- *a; return nil }, queue.Options{}))
		s.Expect(got).To(Receive(Equal(queue.Attempt{Job: sent, Number: 1})))
	})
}

func TestRacingCopiesOnTwoNodesRunOnce(t *testing.T) {
	onBothEngines(t, func(s site) {
		var ran tally
		nodes := []node{s.start(ran.handle, queue.Options{}), s.start(ran.handle, queue.Options{})}
		var stored atomic.Int64
		var senders sync.WaitGroup
		for i := range 8 {
			senders.Go(func() {
				for _, j := range jobs("a", 30) {
					stored.Add(int64(s.enqueue(nodes[i%2], j, j)))
				}
			})
		}
		senders.Wait()
		s.drain(nodes[0])
		s.Expect(stored.Load()).To(BeEquivalentTo(30))
		s.Expect(ran.seen()).To(HaveLen(30))
		s.Expect(slices.Compact(slices.Sorted(slices.Values(ran.seen())))).To(HaveLen(30))
	})
}

func TestAnyRememberedNameMakesADuplicateUntilItExpires(t *testing.T) {
	onBothEngines(t, func(s site) {
		named := func(names ...string) queue.Job { return queue.Job{ID: "x", Dedup: names} }
		n := s.start(nil, queue.Options{})
		s.Expect(s.enqueue(n, named("a", "b"))).To(Equal(1))
		s.Expect(s.enqueue(n, named("c", "b"))).To(BeZero())
		s.Expect(s.enqueue(n, named("c"))).To(BeZero())
		s.Expect(s.enqueue(n, named(), named())).To(Equal(2))

		forgetful := s.start(nil, queue.Options{Retention: time.Millisecond})
		s.Expect(s.enqueue(forgetful, named("d"))).To(Equal(1))
		s.Eventually(func() int { return s.enqueue(forgetful, named("d")) }).WithPolling(100 * time.Millisecond).Should(Equal(1))
		s.Expect(s.enqueue(n, named("a"))).To(BeZero(), "a name keeps the retention it was stored with")
	})
}

func TestAFailingJobBacksOffDiesAlertsAndIsRedriven(t *testing.T) {
	onBothEngines(t, func(s site) {
		ctx := s.t.Context()
		var healed atomic.Bool
		var alertTries atomic.Int32
		alerts := make(chan queue.Alert, 9)
		n := s.start(func(_ context.Context, a *queue.Attempt) error {
			a.Note = "noted"
			if healed.Load() {
				return nil
			}
			panic("broken\x00\xff")
		}, queue.Options{
			LogAttempts: true,
			Retry:       queue.Retry{Attempts: 3, First: 30 * time.Millisecond, Factor: 2, NoJitter: true},
			Alert: func(_ context.Context, a queue.Alert) error {
				if alertTries.Add(1) == 1 {
					return errors.New("the pager is down")
				}
				alerts <- a
				return nil
			},
		})
		s.enqueue(n, job("poison"))
		s.Eventually(alerts).Should(Receive(And(HaveField("ID", "poison"), HaveField("Attempts", 3))))

		log, err := n.Attempts(ctx, "", "poison", 10)
		s.Expect(log, err).To(HaveExactElements(HaveField("Number", 3), HaveField("Number", 2), HaveField("Note", "noted")))
		s.Expect(log[1].Started.Sub(log[2].Started)).To(BeNumerically(">=", 30*time.Millisecond))
		s.Expect(log[0].Started.Sub(log[1].Started)).To(BeNumerically(">=", 60*time.Millisecond))
		s.Expect(s.dead(n, queue.Filter{Contains: "of poi"})).To(ConsistOf(HaveField("Error", HavePrefix("panic: broken"))))
		s.Expect(s.dead(n, queue.Filter{Contains: "%"})).To(BeEmpty())

		healed.Store(true)
		s.Expect(n.db.Redrive(ctx, queue.Filter{ID: "other"})).To(BeZero())
		s.Expect(n.db.Redrive(ctx, queue.Filter{ID: "poison"})).To(Equal(1))
		s.Expect(n.db.Redrive(ctx, queue.Filter{ID: "poison"})).To(BeZero())
		s.Eventually(n.Stats).Should(And(HaveField("Succeeded", int64(1)), HaveField("Failed", int64(3))))
		s.Expect(s.dead(n, queue.Filter{})).To(BeEmpty())
	})
}

func TestResendingADeadJobTriesItAfresh(t *testing.T) {
	onBothEngines(t, func(s site) {
		var calls atomic.Int32
		n := s.start(func(context.Context, *queue.Attempt) error {
			calls.Add(1)
			return queue.Permanent(errors.New("no"))
		}, queue.Options{})
		s.enqueue(n, job("a"), job("b"))
		s.drain(n)
		s.Expect(s.enqueue(n, job("a"))).To(BeZero())
		s.drain(n)
		s.Expect(calls.Load()).To(BeEquivalentTo(3))

		letters := s.dead(n, queue.Filter{})
		s.Expect(s.dead(n, queue.Filter{After: letters[0].Seq})).To(Equal(letters[1:]))
		s.Expect(n.db.Discard(s.t.Context(), queue.Filter{ID: "a"})).To(Equal(1))
		s.Expect(s.dead(n, queue.Filter{})).To(ConsistOf(HaveField("ID", "b")))
	})
}

func TestBadNamesAndOptionsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir()+"/a b?c#d%41.db")
	n := s.start(nil, queue.Options{})
	s.Expect(s.location + "-wal").To(BeAnExistingFile())
	for _, id := range []string{"a\x00", "\xff", strings.Repeat("x", 513)} {
		s.Expect(n.Enqueue(t.Context(), job("good"), job(id))).Error().To(MatchError(ContainSubstring("UTF-8 with no NUL")))
	}
	s.Expect(s.enqueue(n, job("good"))).To(Equal(1))

	for cause, options := range map[string]queue.Options{
		"no name": {},
		"lease":   {Name: "q", Lease: time.Millisecond},
		"workers": {Name: "q", Workers: -1},
		"factor":  {Name: "q", Retry: queue.Retry{Factor: 0.5}},
	} {
		s.Expect(queue.New(n.db, nil, options)).Error().To(MatchError(ContainSubstring(cause)))
	}
}

func TestDelayStaysWithinItsStepAndNeverOverflows(t *testing.T) {
	g := NewWithT(t)
	retry := queue.Retry{First: time.Second, Factor: 2, Max: time.Minute}
	for attempt, step := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 7: time.Minute, 5000: time.Minute} {
		delays := map[time.Duration]bool{}
		for range 50 {
			delay := retry.Delay(attempt)
			g.Expect(delay).To(BeNumerically("~", step*3/4, step/4))
			delays[delay] = true
		}
		g.Expect(len(delays)).To(BeNumerically(">", 40))
	}
}
