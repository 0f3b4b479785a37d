package receiver

import (
	"net/http"
	"slices"
	"time"
)

const (
	firstResend = 50 * time.Millisecond
	lastResend  = 500 * time.Millisecond
	// comeback is how long a redeploy or a supervisor is given to bring the target back.
	comeback = 10 * time.Second
	// A target that asks for patience gets it; a bare 502 to 504 to one request is more often a crash behind a proxy.
	throttledPatience = 20 * time.Second
	gatewayPatience   = time.Second
	throttledTries    = 8
)

// Failed reports a 5xx that is the target's own, and no request for patience.
func (d Delivery) Failed() bool { return d.Status >= http.StatusInternalServerError && !d.Busy() }

// Answered reports that the target itself has answered the request, in whatever way.
func (d Delivery) Answered() bool { return d.Status != 0 && !d.Busy() }

// Noisy reports whether the target has failed requests that it took when they were repeated.
func (r *Run) Noisy() bool { return r.traffic.weather().noisy }

// Tries is how often a request must fail in a row before the failure counts as the target's answer to it.
func (r *Run) Tries() int {
	if r.Noisy() {
		return 6
	}
	return 3
}

// effort is how a run of attempts stands.
type effort struct {
	last   Delivery
	tries  int
	waited time.Duration
}

// repeat delivers, with growing gaps, for as long as again says so.
func (s *Scenario) repeat(deliver func() Delivery, again func(effort) bool) Delivery {
	var began time.Time
	var so effort
	for gap := firstResend; ; gap = min(2*gap, lastResend) {
		previous := so.last
		if so.last, so.tries = deliver(), so.tries+1; so.tries == 1 {
			began = so.last.Began
		}
		so.waited = so.last.Began.Sub(began)
		if !s.reconfigured.Load() {
			s.traffic.learn(so.last, s.throttledFor())
		}
		if previous.calm && previous.Crashed() && !so.last.Crashed() {
			s.traffic.notePassing(previous)
		}
		asked, _ := so.last.RetryAfter()
		if !again(so) || asked > max(s.MaxWait, throttledPatience) {
			return so.last
		}
		s.Sleep(max(asked, gap))
	}
}

func (r *Run) calibrated() bool { return r.Baseline.Answer.Accepted() }

// throttledFor is how long the target may turn everything away before the run stops waiting for it.
func (r *Run) throttledFor() time.Duration {
	if r.calibrated() {
		return max(r.MaxWait, comeback)
	}
	return min(r.MaxWait, throttledPatience)
}

// turnedAway reports whether the answer was about the target's state rather than the request, and may yet change.
func (s *Scenario) turnedAway(so effort) bool {
	now, last := s.traffic.weather(), so.last
	_, asked := last.RetryAfter()
	switch {
	case !last.Crashed() && !last.Busy():
		return false
	case s.Exited():
		return false
	case now.away > 0 && last.throttled():
		return now.away < s.throttledFor()
	case now.away > 0 && s.calibrated() && !last.TimedOut():
		return now.away < comeback
	case last.throttled() && now.limited && !s.reconfigured.Load():
		return so.tries < throttledTries || so.waited < min(s.MaxWait, throttledPatience) && last.calm
	case last.throttled() && now.limited, last.Status == http.StatusTooManyRequests, last.Busy() && asked:
		return so.tries < throttledTries || !s.calibrated() && so.waited < s.throttledFor()
	default:
		return last.Busy() && so.waited < gatewayPatience
	}
}

// Patiently repeats a delivery while the target is busy or away, and until a 5xx has shown that it recurs.
func (s *Scenario) Patiently(deliver func() Delivery) Delivery {
	failures := 0
	again := func(so effort) bool {
		if so.last.Failed() {
			failures++
		}
		return s.turnedAway(so) || so.last.Failed() && failures < s.Tries()
	}
	last := s.repeat(deliver, again)
	// Only a valid event can show that the trouble is not this request's own.
	if last.calm && !last.plain && (last.Busy() || last.Failed()) && s.canSendCanary() && s.stillWorks() {
		return s.repeat(deliver, s.turnedAway)
	}
	return last
}

func (r *Run) canSendCanary() bool { return r.HasKey && r.calibrated() && !r.reconfigured.Load() }

// stillWorks reports whether the target takes a valid event, waiting for it if it is busy or away.
func (s *Scenario) stillWorks() bool { return s.canary(false).Delivery.Accepted() }

// Sluggish reports whether the target takes or works only a few events a second, so that the run sends it fewer.
func (r *Run) Sluggish() bool { return r.timePerEvent() > sluggishPace }

func (r *Run) timePerEvent() time.Duration { return max(r.backlog.pace, r.traffic.weather().gap) }

// Cases is how many of the wanted variations of one theme the target has time for.
func (r *Run) Cases(wanted int) int {
	const fewest, worth = 3, 4 * time.Second
	if !r.Sluggish() {
		return wanted
	}
	return min(wanted, max(fewest, int(worth/r.timePerEvent())))
}

// Limited reports whether the target has turned valid events away for coming too fast.
func (r *Run) Limited() bool { return r.traffic.weather().limited }

// SlowToAnswer reports whether requests that wait for each other's answers would make the run long.
func (r *Run) SlowToAnswer() bool { return r.Baseline.Answer.Elapsed > 150*time.Millisecond }

// fitConnections opens more connections to a slow target that answers side by side, and fewer to one that answers
// in turn. Beside runs meanwhile, to save time.
func (s *Scenario) fitConnections(beside func()) {
	const tried, many, few = 8, 96, 12
	if !s.SlowToAnswer() || !s.Client().Loopback() {
		beside()
		return
	}
	took := make([]time.Duration, tried)
	s.Parallel(tried+1, func(i int) {
		if i == tried {
			beside()
		} else if delivery := s.Deliver(s.NewEvent(), plainEvent); delivery.Accepted() {
			took[i] = delivery.Elapsed
		}
	})
	// The first event may have met a cold start, so these are compared with each other.
	quickest, slowest := slices.Min(took), slices.Max(took)
	for _, client := range s.clients {
		switch {
		case quickest < 100*time.Millisecond:
		case slowest < 2*quickest:
			client.SetConnections(many)
		case slowest > 4*quickest:
			client.SetConnections(few)
		}
	}
}
