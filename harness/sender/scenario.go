package sender

import (
	"time"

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

// Delivers reports whether the sender still delivers a new event to a new endpoint.
func (s *Scenario) Delivers() bool {
	endpoint, err := s.TryEndpoint(nil)
	return err == nil && endpoint.Delivers()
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
	event.AwaitDeadLetter()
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

// SleepUntil waits for a moment that may have passed already.
func (s *Scenario) SleepUntil(moment time.Time) { s.Sleep(time.Until(moment)) }
