package sender

import (
	"errors"
	"syscall"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
)

// Scenario is a scene that acts on the sender.
type Scenario struct {
	*scene.Scene
	*Run
}

// Play performs a scenario. Where the sender cannot take all of them at once, it waits for its turn.
func (r *Run) Play(s *scene.Scene, act func(*Scenario)) {
	if r.lanes != nil {
		r.lanes <- struct{}{}
		s.Defer(func() { <-r.lanes })
	}
	scenario := &Scenario{s, r}
	if r.stopped.Load() {
		s.GiveUp("the sender had stopped delivering; see sender/durability/keeps-running")
	}
	// A sender that an earlier scenario brought down must not fail this one too.
	if s.Confirming && r.Exited() {
		r.StartAgain(s)
	}
	crashedBefore := r.crashed.Load()
	act(scenario)
	// What it had stored may bring it down again, whatever this scenario did.
	if crashedBefore {
		scenario.giveUpIfExited()
	}
}

func (s *Scenario) giveUpIfExited() {
	if s.Exited() {
		s.GiveUp("the sender exited; see sender/durability/keeps-running")
	}
}

// Send emits one event to a new endpoint, which gives the replies in turn and then repeats the last.
// It returns once the first attempt has arrived.
func (s *Scenario) Send(replies ...scripted.Reply) *Event {
	return s.NewEndpoint().Emit(scripted.Sequence(replies...)).Arrived()
}

// Probe reports whether the sender still delivers a new event to a new endpoint. The error is that of a control.
func (s *Scenario) Probe() (bool, error) {
	endpoint, err := s.TryEndpoint(nil)
	if err != nil {
		return false, err
	}
	event := endpoint.Begin(nil, "")
	if err := event.Accepted(); err != nil {
		return false, err
	}
	if !event.Await(1, 0) {
		s.lackIfBackingOff(endpoint.inbox)
		return false, nil
	}
	return true, nil
}

// Revive restarts a sender that has stopped, if it can. If that does not help, later scenarios do not wait for it.
func (s *Scenario) Revive() {
	s.crashed.Store(s.Exited())
	s.StartAgain(s.Scene)
	s.stopped.Store(!s.Started() || !s.Delivers())
}

// Delivers is Probe for a caller to whom the cause does not matter.
func (s *Scenario) Delivers() bool {
	delivered, _ := s.Probe()
	return delivered
}

// Gone reports whether the sender's process is gone, given the error of a control.
func (s *Scenario) Gone(err error) bool {
	return s.Exited() || errors.Is(err, syscall.ECONNREFUSED)
}

// UntilCrash returns a script that gives the reply until the sender has been killed, and succeeds after that.
func (s *Scenario) UntilCrash(reply scripted.Reply) scripted.Script {
	born := s.Kills()
	return func(scripted.Call, int) scripted.Reply {
		if s.Kills() == born {
			return reply
		}
		return scripted.OK()
	}
}

// ExhaustRetries fails one event until its attempts are spent, and waits for its dead letter.
func (s *Scenario) ExhaustRetries() *Event {
	event := s.Send(scripted.Status(500))
	if s.Schedule().Advanced && s.LearnPace() {
		s.FollowRetries(spared{event})
	} else {
		event.Exhaust()
	}
	if event.AwaitDeadLetter() < 1 && len(event.Attempts()) < s.Policy().Retry.Total() && !event.endpoint.Delivers() {
		s.Skip("the sender paused the endpoint before the event's attempts were spent")
	}
	return event
}

// spared is a failing event whose endpoint takes another event before each long gap, so that days of failure do not disable it.
type spared struct{ *Event }

func (w spared) Await(n int, due time.Duration) bool {
	if due > time.Hour {
		w.endpoint.Begin(nil, "").Wait(w.endpoint.scenario.Quiet(), scripted.AtLeast(1))
	}
	return w.Event.Await(n, due)
}

// ShareDeadLetter keeps a dead event and its endpoint for [Scenario.SharedDeadLetter].
func (s *Scenario) ShareDeadLetter(event *Event) {
	event.endpoint.lasting.Store(true)
	s.deadLetter.Store(event)
}

// SharedDeadLetter returns the event that an earlier scenario shared, which saves waiting out the schedule
// again, or else exhausts a new one.
func (s *Scenario) SharedDeadLetter() *Event {
	event := s.deadLetter.Swap(nil)
	if event == nil {
		return s.ExhaustRetries()
	}
	event.endpoint.scenario = s
	event.CountDeadLetters() // time may have been advanced past its retention
	return event
}
