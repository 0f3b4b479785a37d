package sender

import (
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

const (
	// longestAdvised is the longest timeout that Standard Webhooks recommends.
	longestAdvised = 30 * time.Second
	// longTimeout is one that makes up most of a run.
	longTimeout = 4 * time.Second
	// endlessLimit ends an endless answer. Half of it is still more than socket buffers hold.
	endlessLimit = 32 << 20

	fixTimeout = "Put one deadline on the whole attempt, from connecting to the last byte of the answer."
)

func (s suite) timeout() {
	level := check.MustIf(s.Policy().Timeout > 0, "the policy declares a timeout")
	fits := check.Need{What: "a timeout within --max-wait", Met: s.Policy().Timeout.Std() <= s.MaxWait, Unlock: "--max-wait"}

	s.checks.Describe("an endpoint that never answers", func() {
		hung := record(s, s.occupying(), func(sc *sender.Scenario) timedOut {
			event := s.outwait(sc, scripted.Hang())
			if first := event.Attempts()[0]; first.Abandoned && s.Policy().Timeout == 0 && !sc.Confirming {
				sc.Note("no timeout is declared; the sender hung up after %s", backoff.Round(first.HungUp.Sub(first.Arrived)))
			}
			owed := sc.Schedule().GapsThatFit() > 0 && event.Attempts()[0].Abandoned && sc.LearnPace() && (event.Await(2, sc.Longest(1)) || sc.Retries())
			return timedOut{event.Delivery(), owed}
		})

		hung.It("is given up on", check.Check{
			ID: "sender/timeout/no-answer", Level: level, Needs: s.emitting(fits), Source: rule("Request timeouts"),
			Why: "Each silent endpoint keeps a worker for good, until none is left.", Fix: fixTimeout,
		}, check.On(func(t timedOut) sender.Delivery { return t.Delivery }, s.hangUpInTime))

		hung.It("gets the event again", check.Check{
			ID: "sender/timeout/retried", Level: s.ifRetriesDeclared(), Needs: s.retrying(fits), Source: rule("Delivery success and failure"),
			Why: "An event that met an overloaded endpoint is lost.", Fix: "Treat a timeout as a failed attempt, and retry it.",
		}, beRetriedAfterTimeout)
	})

	s.checks.Describe("an answer whose body drips without end", func() {
		interval := min(s.Policy().Timeout.Or(time.Second)/5, time.Second)
		dripped := record(s, s.occupying(), each(func(sc *sender.Scenario, reply scripted.Reply) sender.Delivery {
			return s.outwait(sc, reply).Delivery()
		}, scripted.Drip(500, interval), scripted.Drip(200, interval)))

		dripped.It("is given up on", check.Check{
			ID: "sender/timeout/slow-body", Level: level, Needs: s.emitting(fits), Source: rule("Request timeouts"),
			Why: "A timeout that ends at the headers, or starts again with each byte, lets an endpoint keep a worker for good.", Fix: fixTimeout,
		}, s.stopReading)
	})

	s.checks.Describe("an endless answer", func() {
		flooded := record(s, scene.Alone, func(sc *sender.Scenario) sender.Delivery {
			event := sc.Send(scripted.Endless(200, endlessLimit), scripted.OK())
			for taken := int64(0); taken <= endlessLimit/2; taken = event.Attempts()[0].Taken {
				event.Wait(time.Second+sc.Quiet(), func(calls []scripted.Call) bool { return calls[0].Taken > taken || !calls[0].HungUp.IsZero() })
				if event.Attempts()[0].Taken == taken {
					break
				}
			}
			return event.Delivery()
		})

		flooded.It("is not read to its end", check.Check{
			ID: "sender/timeout/endless-body", Level: check.Should, Needs: s.emitting(s.flood()),
			Why: "If the answer is kept in memory, any endpoint can exhaust it.", Fix: "Read at most a few kilobytes of an answer, then close it.",
		}, readLittle)
	})

	s.checks.Describe("many deliveries", func() {
		counted := record(s, scene.Alone, countConnections)

		counted.It("leave few connections open", check.Check{
			ID: "sender/timeout/connections-closed", Level: check.Must, Needs: s.emitting(s.flood()),
			Why: "The sender runs out of file descriptors, and stops delivering.", Fix: "Close every answer, and share one HTTP client between deliveries.",
		}, beFew)
	})
}

// deadline is when a call must have been given up, with room for a busy machine.
func (s suite) deadline() time.Duration {
	if declared := s.Policy().Timeout.Std(); declared > 0 {
		return declared + declared/4 + 500*time.Millisecond
	}
	return min(longestAdvised+2*time.Second, s.MaxWait)
}

func (s suite) outwait(sc *sender.Scenario, reply scripted.Reply) *sender.Event {
	event := sc.Send(reply, scripted.OK())
	event.Wait(time.Until(event.Attempts()[0].Arrived.Add(s.deadline())), func(calls []scripted.Call) bool { return !calls[0].HungUp.IsZero() })
	return event
}

func (s suite) hangUpInTime(d sender.Delivery) check.Finding {
	call, declared := d.Attempts[0], s.Policy().Timeout.Std()
	switch waited := backoff.Round(call.HungUp.Sub(call.Arrived)); {
	case call.Abandoned && waited < declared/2:
		return check.Tolerated("hung up after %s, though the policy gives an endpoint %s", waited, declared).Showing(d.Exchange(0)).ToConfirm()
	case !call.HungUp.IsZero():
		return check.Met("hung up after %s", waited)
	case declared > 0:
		return check.Unmet("still waited after %s for %s; the policy says %s", backoff.Round(s.deadline()), waitedFor(call), declared).Showing(d.Exchange(0)).
			Overdue(s.deadline()).Akin("no timeout")
	case s.deadline() < longestAdvised:
		return check.Lacking("--max-wait", "still waited after %s, which is all that --max-wait allows", s.deadline())
	default:
		return check.Unmet("still waited after %s for %s; want a timeout of 15s to 30s", s.deadline(), waitedFor(call)).Showing(d.Exchange(0))
	}
}

func waitedFor(call scripted.Call) string {
	if call.Reply.Mode == scripted.Hanging {
		return "an answer"
	}
	return "the end of a " + call.Reply.String()
}

// timedOut is a delivery whose first attempt got no answer.
type timedOut struct {
	sender.Delivery
	// owed is set if the sender timed out, and retries other failures.
	owed bool
}

func beRetriedAfterTimeout(t timedOut) check.Finding {
	if !t.owed {
		return check.Inapplicable("the sender does not time out, or retries nothing")
	}
	return beRetried(t.Delivery)
}

func (s suite) stopReading(seen []sender.Delivery) check.Finding {
	failed, finding := seen[0], check.Each(s.hangUpInTime)(seen)
	if open := failed.Attempts[0]; open.HungUp.IsZero() && len(failed.Attempts) > 1 && failed.Attempts[1].Arrived.Sub(open.Arrived) < s.Longest(1)+s.Quiet() {
		return check.Tolerated("went on to its retry, but left the connection open beyond %s", backoff.Round(s.deadline())).Showing(failed.Exchange(0)).ToConfirm()
	}
	return finding
}

func readLittle(d sender.Delivery) check.Finding {
	if taken := d.Attempts[0].Taken; taken > endlessLimit/2 {
		return check.Unmet("read %s of an answer; want a bound", humanize.IBytes(uint64(taken))).Showing(d.Exchange(0))
	}
	return check.Met("stopped reading early")
}

// connections is how many stayed open after a number of deliveries.
type connections struct{ delivered, open int }

const (
	wave = 10
	// leakProof is more connections than any pool keeps for one endpoint that gets a wave at a time.
	leakProof = 200
)

func (c connections) growing() bool { return c.open*4 >= c.delivered*3 }

// countConnections sends waves of events for as long as nearly each leaves a connection open.
func countConnections(sc *sender.Scenario) connections {
	endpoint, end := sc.NewEndpoint(), time.Now().Add(sc.MaxWait)
	page := scripted.Always(scripted.OK().WithBody("text/plain", make([]byte, 4<<10)))
	var seen connections
	for seen.growing() && seen.delivered < leakProof && time.Now().Before(end) {
		sc.Parallel(wave, func(int) { endpoint.Emit(page).Arrived() })
		sc.Sleep(20 * time.Millisecond)
		seen = connections{seen.delivered + wave, endpoint.OpenConnections()}
	}
	return seen
}

func beFew(c connections) check.Finding {
	switch {
	case !c.growing():
		return check.Met("%d connections were open after %d deliveries", c.open, c.delivered)
	case c.delivered < leakProof:
		return check.Lacking("--max-wait", "%d deliveries fit in --max-wait, too few to tell a leak from a pool", c.delivered)
	}
	return check.Unmet("%d connections were still open after %d deliveries, sent %d at a time", c.open, c.delivered, wave)
}
