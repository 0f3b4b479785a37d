package sender

import (
	"errors"
	"syscall"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/reports"
)

// Scenario is a scene that acts on the sender.
type Scenario struct {
	*scene.Scene
	*Run
}

// Enter starts a scenario. Where the sender cannot take all of them at once, it waits for its turn.
func (r *Run) Enter(s *scene.Scene) *Scenario {
	if r.lanes != nil {
		r.lanes <- struct{}{}
		s.Defer(func() { <-r.lanes })
	}
	scenario := &Scenario{s, r}
	// A sender that an earlier scenario brought down must not fail this one too.
	if s.Confirming && r.target != nil && !r.target.Alive() {
		scenario.Revive()
	}
	return scenario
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
	return event.Await(1, 0), nil
}

// Delivers is Probe for a caller to whom the cause does not matter.
func (s *Scenario) Delivers() bool {
	delivered, _ := s.Probe()
	return delivered
}

// Stalled reports whether the sender accepts events and, twice over, does not send them.
func (s *Scenario) Stalled() bool {
	for range 2 {
		if delivered, err := s.Probe(); delivered || err != nil {
			return false
		}
	}
	return true
}

// Exited reports whether the sender's process is gone, given the error of a control.
func (s *Scenario) Exited(err error) bool {
	return s.target != nil && !s.target.Alive() || errors.Is(err, syscall.ECONNREFUSED)
}

// Revive restarts a started sender that a scenario has left unusable.
func (s *Scenario) Revive() {
	if s.target != nil {
		if err := s.target.Restart(s.Ctx); err != nil {
			s.Abort(err)
		}
	}
}

// UntilCrash returns a script that gives the reply until the sender has been killed, and succeeds after that.
func (s *Scenario) UntilCrash(reply scripted.Reply) scripted.Script {
	born := s.life.Load()
	return func(scripted.Call, int) scripted.Reply {
		if s.life.Load() == born {
			return reply
		}
		return scripted.OK()
	}
}

// Ready waits for the other scenarios of the stage. What must be in progress at the crash starts after it.
func (s *Scenario) Ready() { s.Together(func() error { return nil }) }

// Crash kills the sender and starts it again, once for all the scenarios of the stage.
func (s *Scenario) Crash() {
	s.Together(func() error {
		if err := s.target.Kill(); err != nil {
			return err
		}
		s.life.Add(1)
		return s.target.Restart(s.Ctx)
	})
	s.Log(reports.Process, "killed the sender and started it again")
}

// Bury fails one event until its attempts are spent, and waits for its dead letter.
func (s *Scenario) Bury() *Event {
	event := s.Send(scripted.Status(500))
	event.Exhaust()
	if !event.AwaitDeadLetter() && len(event.Attempts()) < s.Policy().Retry.Total() && !event.endpoint.Delivers() {
		s.Skip("the sender paused the endpoint before the event's attempts were spent")
	}
	return event
}

// Bequeath keeps a buried event and its endpoint for [Scenario.Inherit].
func (s *Scenario) Bequeath(event *Event) {
	event.endpoint.lasting.Store(true)
	s.buried.Store(event)
}

// Inherit returns the event that an earlier scenario buried, which saves waiting out the schedule
// again, or else buries one.
func (s *Scenario) Inherit() *Event {
	event := s.buried.Swap(nil)
	if event == nil {
		return s.Bury()
	}
	event.endpoint.scenario = s
	return event
}
