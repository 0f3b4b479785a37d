package sender

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/suites/judge"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

func (s suite) durability() {
	s.checks.Describe("a burst of events for a slow endpoint", func() {
		burst := record(s, scene.Alone, sendBurst)

		burst.It("arrives in full", check.Check{
			ID: "sender/durability/backlog", Level: check.Must, Needs: s.emitting(s.queued(), s.flood()),
			Why: "Events that the sender accepted vanish just when there are most of them.",
			Fix: "Keep the backlog on disk. When it is full, refuse the emit instead of dropping an event.",
		}, arriveInFull)
	})

	s.checks.Describe("after a kill and a restart, an event", func() {
		// Once the sender has lost an event that no worker had claimed, there is no lease to wait for.
		var forgets atomic.Bool
		waiting := record(s, scene.Killed, func(sc *sender.Scenario) sender.Delivery {
			seen := s.crashAfter(sc, scripted.Status(503), s.MaxWait/2, func() bool { return false })
			forgets.Store(!seen.Delivered() && !seen.GivenUp())
			return seen
		})

		waiting.It("that was waiting for its retry arrives", check.Check{
			ID: "sender/durability/pending", Level: check.Must, Needs: s.retrying(s.queued(), s.started()),
			Why: "Every deploy or crash loses the events of each endpoint that was down.",
			Fix: "Write each event and its next attempt to disk before the emit returns.",
		}, s.survive)

		sending := record(s, scene.Killed, func(sc *sender.Scenario) sender.Delivery {
			// Queues often take a dead worker's job back only after a minute.
			return s.crashAfter(sc, scripted.Hang(), s.MaxWait*5/4, func() bool { return s.Policy().RecoverWithin == 0 && forgets.Load() })
		})

		sending.It("that was being sent arrives", check.Check{
			ID: "sender/durability/in-flight", Level: check.MustIf(s.Policy().RecoverWithin > 0, "the policy declares recover_within"), Needs: s.retrying(s.queued(), s.started()),
			Why: "A delivery that is marked as being sent stays so for ever.",
			Fix: "Claim a delivery with a lease that expires, and take it again when it has.",
		}, s.survive)
	})
}

// survival is the first scenario to run alone, so that those after it find a sender that works.
func (s suite) survival() {
	s.checks.Describe("a sender whose endpoints fail", func() {
		tried := record(s, scene.Alone, func(sc *sender.Scenario) standstill {
			if seen := lookForStandstill(sc, "during the checks before this one"); seen.stopped {
				return seen
			}
			sc.Send(scripted.Reset(), scripted.OK()).Wait(sc.Quiet(), scripted.AtLeast(2))
			return lookForStandstill(sc, "after an endpoint reset a connection")
		})

		tried.It("keeps running", check.Check{
			ID: "sender/durability/keeps-running", Level: check.Must, Needs: s.emitting(s.queued()),
			Why: "Any one endpoint can stop the deliveries to all.", Fix: fixTransport,
		}, goOn)
	})
}

// standstill is a sender that delivers nothing any more, if stopped is set.
type standstill struct {
	stopped, exited bool
	when            string
}

// lookForStandstill restarts a sender that has stopped, if it can.
func lookForStandstill(sc *sender.Scenario, when string) standstill {
	delivered, err := sc.Probe()
	exited := sc.Gone(err)
	switch {
	case exited:
	case err != nil:
		sc.Abort(err)
	case delivered || sc.Delivers():
		return standstill{}
	}
	sc.Revive()
	return standstill{stopped: true, exited: exited, when: when}
}

func goOn(seen standstill) check.Finding {
	upset := []string{"sender/request/once", "sender/status/*", "sender/retry/*", "sender/timeout/*", "sender/isolation/*", "sender/dead-letter/*", "sender/durability/*"}
	switch {
	case seen.exited:
		return check.Unmet("the sender exited %s", seen.when).Explaining(upset...)
	case seen.stopped:
		return check.Unmet("the sender still runs and accepts events, but sent neither of two new ones %s, and no declared gap explains that", seen.when).
			FixedBy("Find what its workers are waiting for, or why they ended. If it holds events back while an earlier one backs off, declare policy.retry.").
			Explaining(upset...)
	default:
		return check.Met("the sender still delivered")
	}
}

// backlog counts what became of a burst.
type backlog struct {
	accepted, missing int
	// draining is set if events were still arriving when the wait ended.
	draining bool
}

// sendBurst slows the endpoint without failing a call, so that the sender has no reason to give an event up.
func sendBurst(sc *sender.Scenario) backlog {
	const size, least, budget = 120, 40, 5 * time.Second
	endpoint, began, gate := sc.NewEndpoint(), time.Now(), scripted.NewGate()
	slow := scripted.Always(scripted.Hold(gate).AtMost(min(sc.Policy().Timeout.Or(time.Second)*2/3, 2*time.Second)))
	var mu sync.Mutex
	var events []*sender.Event
	for sent := 0; sent < size && (sent < least || time.Since(began) < budget && !sc.Traits.Broadcasts); sent += wave {
		sc.Parallel(wave, func(int) {
			// A refusal is honest back-pressure: only what the sender accepted is owed.
			if event := endpoint.Begin(slow, ""); event.Accepted() == nil {
				mu.Lock()
				defer mu.Unlock()
				events = append(events, event)
			}
		})
	}
	gate.Release(scripted.OK())
	if len(events) == 0 {
		sc.GiveUp("the sender refused every event of the burst")
	}
	seen := backlog{accepted: len(events), draining: !endpoint.Drain(events)}
	for _, event := range events {
		if len(event.Attempts()) == 0 && event.CountDeadLetters() < 1 {
			seen.missing++
		}
	}
	return seen
}

func arriveInFull(b backlog) check.Finding {
	switch {
	case b.missing == 0:
		return check.Met("all %d accepted events arrived", b.accepted)
	case b.draining:
		return check.Lacking("--max-wait", "%d of %d events had arrived, and more were coming, when --max-wait ended", b.accepted-b.missing, b.accepted)
	}
	return check.Unmet("accepted %d events, and never sent %d of them", b.accepted, b.missing).ToConfirm()
}

// crashAfter waits for the event as long as the policy says, or else for the time given, unless that has become moot.
func (s suite) crashAfter(sc *sender.Scenario, reply scripted.Reply, undeclared time.Duration, moot func() bool) sender.Delivery {
	sc.NeedPace()
	endpoint, gate := sc.NewEndpoint(), scripted.NewGate()
	var event *sender.Event
	sc.KillAndRestart(sc.Scene, scene.Phases{
		// The first attempt is held until the emit has returned, so that a slow control does not use up the schedule.
		Occupy: func() {
			if event = endpoint.Emit(sc.UntilCrash(scripted.Hold(gate))).Arrived(); !event.Returned(2*time.Second + sc.Usual()) {
				sc.GiveUp("the emit control had not succeeded before the kill, so the sender never promised to keep the event")
			}
		},
		LastMoment: func() { gate.Release(reply); sc.LetFailureSinkIn(sc.Scene) },
	})

	before, recovery := len(event.Attempts()), s.Policy().RecoverWithin.Or(undeclared)
	over := func() bool { return event.Delivery().Delivered() || moot() }
	// The time to recover passes in earnest too, since the advance control need not move leases.
	session.Poll(sc.Scene, session.Within(recovery), 10*time.Millisecond, func() bool {
		if !over() && sc.Schedule().Advanced {
			sc.Advance(sc.Scene, recovery+sc.Longest(before))
			sc.AwaitReaction(sc.Scene, over)
		}
		return over()
	})
	if !event.AwaitSuccess(min(sc.Longest(before), sc.MaxWait)) {
		if sc.NeedRetries(); before >= s.Policy().Retry.Total() && s.Policy().Retry.Total() > 0 {
			sc.GiveUp("the event's attempts were spent before the kill")
		}
		if event.CountDeadLetters() < 1 && moot() {
			sc.Skip("the sender does not even keep an event that waits for its retry; see sender/durability/pending")
		}
	}
	return event.Delivery()
}

func (s suite) survive(d sender.Delivery) check.Finding {
	survived := judge.SurviveAKill()(judge.Killed{Work: "the event", Done: d.Delivered(), Dead: d.DeadLetters > 0, Waited: d.Silence()})
	if !d.Delivered() && d.DeadLetters < 1 && s.Policy().RecoverWithin == 0 {
		// No load explains so long a wait, so it is not repeated.
		survived.Message, survived.Doubtful = survived.Message+", or slower than that; policy.recover_within sets the wait", false
	}
	if !d.Delivered() {
		return survived
	}
	findings := []check.Finding{survived, repeatThePayload(d)}
	if s.identified().Met {
		if finding := s.keepItsID(d); finding.Outcome == reports.Fail {
			findings = append(findings, finding)
		}
	}
	return check.Worst(findings...)
}
