package sender

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/wire"
)

// emitsAtOnce bounds the emits that have neither returned nor caused a call.
const emitsAtOnce = 4

type controls struct {
	subscribe, unsubscribe, emit, ping, rotate *control.Control
	emitting                                   chan struct{}
}

func (r *Run) prepareControls() {
	given := r.Config.Controls
	r.controls = controls{
		subscribe: r.Control(given.Subscribe), unsubscribe: r.Control(given.Unsubscribe), ping: r.Control(given.Ping), rotate: r.Control(given.Rotate),
		// A sender without a queue delivers, and retries, before its emit returns.
		emit: r.LastingControl(given.Emit), emitting: make(chan struct{}, emitsAtOnce),
	}
	if given.Emit == nil && given.Subscribe == nil {
		r.Traits.Fixed = true
	}
	r.Traits.MakesSecrets = r.controls.subscribe != nil && r.controls.subscribe.GivesSecret()
}

// isRemote reports whether anything in the configuration places the sender on another machine.
func (r *Run) isRemote() bool {
	if r.CalledFromAfar() || r.Started() {
		return r.CalledFromAfar()
	}
	for _, given := range []*config.Control{r.Config.Controls.Subscribe, r.Config.Controls.Emit} {
		if given.URL() == "" {
			continue
		}
		values := r.Values
		values.EndpointID, values.EventID, values.ObjectID, values.Text = "x", "x", "x", "x"
		// An address that cannot be read fails with its own message when the control runs.
		if filled, err := values.FillURL(given.URL()); err == nil {
			if parsed, err := url.Parse(filled); err == nil && !wire.IsLoopback(parsed.Hostname()) {
				return true
			}
		}
	}
	return false
}

// tidying returns a context for work that must be done even after an interrupt.
func tidying(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}

// refusal is the error of a control, with its HTTP or exit status.
type refusal struct {
	error
	status int
}

func (r *refusal) Unwrap() error { return r.error }

// Refused reports whether a control's error is the sender saying no, as opposed to a control
// that is broken, unauthorised or aimed at nothing.
func Refused(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	broken := []int{http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed}
	return ok && errors.Is(err, control.ErrFailed) && r.status < http.StatusInternalServerError && !slices.Contains(broken, r.status)
}
