package receiver

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAPollerIsNotTakenForSlowWorkers(t *testing.T) {
	for name, c := range map[string]struct {
		// second is when the nth event ends.
		second func(n int) int
		pace   time.Duration
		sent   int
	}{
		"one worker":               {func(n int) int { return n }, time.Second, 4},
		"two workers":              {func(n int) int { return n / 2 }, 5 * time.Second / 11, 16},
		"one at once, then a poll": {func(n int) int { return min(n, 1) }, time.Second / 11, 16},
		"all in one poll":          {func(int) int { return 1 }, 0, 4},
	} {
		sent := 0
		pace := paceOf(func(count int) (done []time.Time) {
			for n := range count {
				done, sent = append(done, time.Unix(int64(c.second(n)), 0)), sent+1
			}
			return done
		})
		g := NewWithT(t)
		g.Expect(pace).To(Equal(c.pace), name)
		g.Expect(sent).To(Equal(c.sent), name)
	}
}
