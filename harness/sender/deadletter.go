package sender

import (
	"time"

	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/reports"
)

// Redrive has the sender send the event's dead letter again.
func (ev *Event) Redrive() {
	s := ev.endpoint.scenario
	s.Log(reports.Control, "redrive %s", ev.ID)
	if _, err := s.controls.redrive.Run(s.Ctx, ev.values()); err != nil {
		s.Abort(err)
	}
}

// CountDeadLetters asks for the event's dead letters and records the answer, which is
// [Uncounted] without a control for them.
func (ev *Event) CountDeadLetters() int {
	s := ev.endpoint.scenario
	if s.controls.deadLetters == nil {
		return Uncounted
	}
	count := func(values control.Values) int {
		n, err := s.controls.deadLetters.Count(s.Ctx, values)
		if err != nil {
			s.Abort(err)
		}
		return n
	}
	values := ev.values()
	if ev.letters = count(values); ev.letters > 0 {
		// Counting by endpoint is as good, since each scenario has its own.
		if values.EventID = s.idPrefix + token(idOwnLength); !mentions(s.Config.Controls.DeadLetters, "HOOKGAUGE_ENDPOINT_") && count(values) > 0 {
			s.Abort(s.Config.Controls.DeadLetters.Origin.Errorf("counts a dead letter for an event that was never emitted; it must count those of HOOKGAUGE_EVENT_ID only"))
		}
	}
	s.Log(reports.Control, "%d dead letters of %s", ev.letters, ev.ID)
	return ev.letters
}

// AwaitDeadLetter asks until the event has a dead letter or patience runs out, and reports which.
func (ev *Event) AwaitDeadLetter() bool {
	s := ev.endpoint.scenario
	// Some senders give up only when the attempt after the last one falls due.
	deadline := time.Now().Add(min(s.Longest(s.Policy().Retry.Total()), s.Settings.MaxWait/4) + s.patience())
	for pause := 20 * time.Millisecond; ev.CountDeadLetters() == 0 && time.Now().Before(deadline); pause *= 2 {
		s.Sleep(min(pause, time.Second))
	}
	return ev.letters > 0
}
