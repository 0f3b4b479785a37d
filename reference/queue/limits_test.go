package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/reference/queue"
)

func TestHangingKeysKeepToTheirLimitAndStarveNobody(t *testing.T) {
	onBothEngines(t, func(s site) {
		var held, done tally
		n := s.start(func(ctx context.Context, a *queue.Attempt) error {
			if a.Key == "healthy" {
				return done.handle(ctx, a)
			}
			return held.hold(ctx, a)
		}, queue.Options{Workers: 40, Timeout: time.Hour, Limit: func(string) queue.Limit { return queue.Limit{Concurrency: 8} }})

		s.enqueue(n, jobs("first", 100)...)
		s.Eventually(held.seen).Should(HaveLen(8))
		s.Consistently(held.seen).Should(HaveLen(8))
		for i := range 9 { // at eight each they would take every worker
			s.enqueue(n, jobs(fmt.Sprint("hanging", i, "-"), 20)...)
		}
		s.enqueue(n, jobs("healthy", 20)...)
		s.Eventually(done.seen).Should(HaveLen(20))
	})
}

func TestARateLimitSpacesOneKeyOnly(t *testing.T) {
	onBothEngines(t, func(s site) {
		var ran tally
		rates := map[string]float64{"slow": 50, "stuck": 0.001}
		n := s.start(ran.handle, queue.Options{Limit: func(key string) queue.Limit { return queue.Limit{Rate: rates[key]} }})
		started := time.Now()
		s.enqueue(n, jobs("stuck", 5)...)
		s.enqueue(n, jobs("slow", 11)...)
		s.Eventually(ran.seen).Should(HaveLen(12))
		s.Expect(time.Since(started)).To(BeNumerically(">=", 180*time.Millisecond))
		s.Expect(strings.Count(strings.Join(ran.seen(), " "), "stuck")).To(Equal(1))
	})
}

func TestThrottledHoldsBackTheKeyAndRetryAfterOnlyTheJob(t *testing.T) {
	onBothEngines(t, func(s site) {
		var ran tally
		n := s.start(func(ctx context.Context, a *queue.Attempt) error {
			_ = ran.handle(ctx, a)
			if a.Key == "throttled" {
				return queue.Throttled(errors.New("429"), time.Hour)
			}
			return queue.RetryAfter(errors.New("503"), time.Hour)
		}, queue.Options{Retry: queue.Retry{First: time.Millisecond}})
		throttled, other := jobs("throttled", 2), jobs("other", 2)
		s.enqueue(n, throttled[0], other[0])
		s.Eventually(n.Stats).Should(HaveField("Failed", int64(2)))
		s.enqueue(n, throttled[1], other[1])
		s.Eventually(ran.seen).Should(ContainElement("other1"))
		s.Consistently(ran.seen).Should(ConsistOf("throttled0", "other0", "other1"))
	})
}

func TestAdviceOnNoErrorIsASuccess(t *testing.T) {
	NewWithT(t).Expect([]error{queue.Permanent(nil), queue.RetryAfter(nil, time.Hour), queue.Throttled(nil, time.Hour)}).To(HaveEach(BeNil()))
}
