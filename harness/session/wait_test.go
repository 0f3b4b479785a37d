package session_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/madeup"
	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

func never(ctx context.Context) bool {
	<-ctx.Done()
	return false
}

func TestAWaitLastsWhileTheTargetWorksAndNoLonger(t *testing.T) {
	for name, c := range map[string]struct{ busyFor, want time.Duration }{
		"an idle target":      {0, 10 * time.Second},
		"work that ends soon": {5 * time.Second, 10 * time.Second},
		"a backlog":           {30 * time.Second, 32 * time.Second},
		"work without end":    {time.Hour, 70 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var progress session.Pulse
			result := scene.Solo(t.Context(), func(s *scene.Scene) {
				go func() {
					for began := time.Now(); time.Since(began) < c.busyFor; progress.Beat() {
						select {
						case <-time.After(time.Second):
						case <-s.Ctx.Done():
							return
						}
					}
				}()
				session.Await(s, session.Within(10*time.Second).While(&progress, 2*time.Second+time.Millisecond, time.Minute), never)
			})
			NewWithT(t).Expect(result.Elapsed).To(BeNumerically("~", c.want, time.Millisecond), name)
		})
	}
}

func TestAWaitEndsSoonAfterItHasBecomeMoot(t *testing.T) {
	for mootAfter, want := range map[time.Duration]time.Duration{2 * time.Second: 2 * time.Second, time.Hour: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			result := scene.Solo(t.Context(), func(s *scene.Scene) {
				session.Await(s, session.Within(10*time.Second).Unless(func() bool { return time.Since(began) >= mootAfter }), never)
			})
			NewWithT(t).Expect(result.Elapsed).To(Equal(want))
		})
	}
}

func TestAnInterruptEndsAWaitAndItsScenario(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		result := scene.Solo(ctx, func(s *scene.Scene) { session.Await(s, session.Within(time.Hour), never) })
		NewWithT(t).Expect(result).To(And(HaveField("Elapsed", time.Second), HaveField("Stop.Outcome", reports.Error)))
	})
}

func TestPollAsksLessOftenAndOnceAfterTheDeadline(t *testing.T) {
	for comesAfter, want := range map[time.Duration]bool{time.Second: true, time.Minute: true, time.Minute + time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			began, asked, came := time.Now(), 0, false
			result := scene.Solo(t.Context(), func(s *scene.Scene) {
				came = session.Poll(s, session.Within(time.Minute), 10*time.Millisecond, func() bool {
					asked++
					return time.Since(began) >= comesAfter
				})
			})
			g := NewWithT(t)
			g.Expect(came).To(Equal(want))
			g.Expect(result.Elapsed).To(BeNumerically("~", min(comesAfter, time.Minute), time.Second/2))
			g.Expect(asked).To(BeNumerically("<", 15+2*comesAfter.Seconds()))
		})
	}
}

// retrying is work that is tried again after each of its gaps, on the test's clock.
type retrying struct {
	gaps []time.Duration
	made int
}

func (w *retrying) Attempts() []scripted.Call { return madeup.Attempts(500, w.gaps[:w.made]...) }

func (w *retrying) Await(_ int, due time.Duration) bool {
	if w.made == len(w.gaps) || w.gaps[w.made] > due {
		time.Sleep(due)
		return false
	}
	time.Sleep(w.gaps[w.made])
	w.made++
	return true
}

func TestRetriesAreFollowedAsFarAsMaxWaitAllows(t *testing.T) {
	seconds := func(counts ...int) (gaps []time.Duration) {
		for _, count := range counts {
			gaps = append(gaps, time.Duration(count)*time.Second)
		}
		return gaps
	}
	endless := make([]time.Duration, 1000)
	doubling := &config.Retry{Attempts: 5, First: config.Duration(10 * time.Second)}
	for name, c := range map[string]struct {
		policy   *config.Retry
		gaps     []time.Duration
		attempts int
		took     time.Duration
	}{
		"a schedule that is cut short": {doubling, seconds(10, 20, 40, 80), 3, 30 * time.Second},
		"a target that gives up":       {doubling, seconds(10), 2, 30 * time.Second},
		"undeclared gaps that end":     {nil, seconds(1, 3, 9), 4, 49 * time.Second},
		"undeclared gaps that go on":   {nil, seconds(1, 3, 9, 27, 81), 5, time.Minute},
		"a tight loop":                 {nil, endless, backoff.MostAttempts, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			run := session.New(t.Context(), scene.Settings{MaxWait: time.Minute}, &config.Sender{Policy: config.SenderPolicy{Retry: c.policy}})
			run.NoteFirstGap(time.Second)
			work, began := &retrying{gaps: c.gaps}, time.Now()
			run.FollowRetries(work)
			NewWithT(t).Expect(work.Attempts()).To(HaveLen(c.attempts), name)
			NewWithT(t).Expect(time.Since(began)).To(Equal(c.took), name)
		})
	}
}
