package scene

import (
	"fmt"
	"runtime/debug"

	"github.com/hookgauge/hookgauge/reports"
)

// Stop is why a scenario ended early. Every check that judges the scenario gets this outcome.
type Stop struct {
	Outcome reports.Outcome
	Reason  string
}

// Abort ends the scenario because something on the harness's side broke, such as a control.
func (s *Scene) Abort(err error) {
	panic(&Stop{reports.Error, err.Error()})
}

// GiveUp ends the scenario because the target left it nothing to judge. It is tried once more, alone.
func (s *Scene) GiveUp(format string, args ...any) {
	panic(&Stop{reports.Inconclusive, fmt.Sprintf(format, args...)})
}

// Skip ends the scenario because it turned out not to apply to this target.
func (s *Scene) Skip(format string, args ...any) {
	panic(&Stop{reports.Skip, fmt.Sprintf(format, args...)})
}

// Follow ends the scenario for the reason that another scene ended, if there is one.
func (s *Scene) Follow(stop *Stop) {
	if stop != nil {
		panic(stop)
	}
}

// catch turns any panic into a Stop, so that a bug in one scenario cannot leave started targets running.
func catch(act func()) (stop *Stop) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Stop:
			stop = cause
		default:
			stop = &Stop{reports.Error, fmt.Sprintf("bug in hookgauge: %v\n%s", cause, debug.Stack())}
		}
	}()
	act()
	return nil
}
