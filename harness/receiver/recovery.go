package receiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/target"
	"github.com/hookgauge/hookgauge/reports"
)

// Gather waits for the other scenarios of the stage. Those that share a kill use it to finish what needs a
// free worker before any of them ties one up.
func (s *Scenario) Gather() { s.Together(func() error { return nil }) }

// Kill ends every replica with SIGKILL, once for all the scenarios of the stage.
func (s *Scenario) Kill() {
	s.Together(s.target.Kill)
	s.Log(reports.Process, "killed the target with SIGKILL")
}

// Restart starts the target again, once for all the scenarios of the stage.
func (s *Scenario) Restart() {
	s.Together(func() error {
		if err := s.target.Restart(s.ctx); err != nil {
			s.health.doubt.Store(true)
			return fmt.Errorf("restarting the target: %w", err)
		}
		// The requests that the kill cut off say nothing about this life.
		s.health.doubt.Store(false)
		s.health.takeSuspects()
		return nil
	})
	s.Log(reports.Process, "started the target again")
}

// AskToStop sends every replica SIGTERM.
func (s *Scenario) AskToStop() {
	if err := s.target.Stop(); err != nil {
		s.Abort(err)
	}
	s.Log(reports.Process, "asked the target to stop with SIGTERM")
}

// AwaitExit waits for the target to end by itself, for as long as an orchestrator would.
func (s *Scenario) AwaitExit() {
	ctx, cancel := context.WithTimeout(s.Ctx, min(10*time.Second, s.MaxWait))
	defer cancel()
	if s.target.Wait(ctx) != nil {
		s.Log(reports.Process, "the target was still running, and was killed")
	}
}

// RestartWith gives the target other values until the next scenario begins, and reports whether it started.
func (s *Scenario) RestartWith(what string, change func(*control.Values)) (started bool) {
	s.reconfigured.Store(true)
	s.ownLogs.CompareAndSwap(nil, new(s.target.Logs()))
	err := s.target.RestartWith(s.Ctx, change)
	if errors.As(err, new(*target.NotReadyError)) {
		s.Log(reports.Process, "the target did not start %s", what)
		return false
	}
	if err != nil {
		s.Abort(err)
	}
	s.Log(reports.Process, "restarted the target %s", what)
	return true
}

// Services lists the containers that run beside the target.
func (r *Run) Services() []string {
	if !r.Started() {
		return nil
	}
	return r.target.Services()
}

// Pause freezes a service until resume is called or the scenario ends.
func (s *Scenario) Pause(service string) (resume func()) {
	if err := s.target.Pause(s.Ctx, service); err != nil {
		s.Abort(err)
	}
	s.Log(reports.Process, "paused the service %s", service)
	paused := true
	resume = func() {
		if !paused {
			return
		}
		paused = false
		if err := s.target.Unpause(s.ctx, service); err != nil {
			s.Abort(err)
		}
		s.Log(reports.Process, "resumed the service %s", service)
	}
	s.Defer(resume)
	return resume
}
