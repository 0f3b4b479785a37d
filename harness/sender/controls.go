package sender

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

// emitsAtOnce bounds the emits that have neither returned nor caused a call.
const emitsAtOnce = 4

type controls struct {
	subscribe, unsubscribe, emit, ping, rotate, deadLetters, redrive *control.Control
	emitting                                                         chan struct{}
}

func (r *Run) controlOptions() (control.Options, error) {
	tls, err := r.Config.TLSConfig()
	return control.Options{TLS: tls, Headers: r.Config.Headers, HeadersFor: r.Config.URL, Contract: r.Config.Contract}, err
}

func (r *Run) prepareControls() error {
	options, err := r.controlOptions()
	if err != nil {
		return err
	}
	prepare := func(settings *config.Control, options control.Options) *control.Control {
		prepared, failed := control.New(settings, options)
		err = errors.Join(err, failed)
		return prepared
	}
	// A sender without a queue delivers, and retries, before its emit returns.
	lasting := options
	lasting.Unbounded = true
	given := r.Config.Controls
	r.controls = controls{
		subscribe: prepare(given.Subscribe, options), unsubscribe: prepare(given.Unsubscribe, options),
		emit: prepare(given.Emit, lasting), ping: prepare(given.Ping, options), rotate: prepare(given.Rotate, options),
		deadLetters: prepare(given.DeadLetters, options), redrive: prepare(given.Redrive, options),
		emitting: make(chan struct{}, emitsAtOnce),
	}
	if given.Emit == nil && given.Subscribe == nil {
		r.Traits.Fixed = true
	}
	r.Traits.MakesSecrets = r.controls.subscribe != nil && r.controls.subscribe.GivesSecret()
	return err
}

func (c controls) close() error {
	return errors.Join(c.subscribe.Close(), c.unsubscribe.Close(), c.emit.Close(), c.ping.Close(),
		c.rotate.Close(), c.deadLetters.Close(), c.redrive.Close())
}

// isRemote reports whether anything in the configuration places the sender on another machine.
func (r *Run) isRemote() bool {
	if r.Config.PublicURL != "" {
		return true
	}
	if r.Config.Start != nil {
		return false
	}
	hosts := []string{r.route.Host}
	for _, given := range []*config.Control{r.Config.Controls.Subscribe, r.Config.Controls.Emit} {
		var address config.Template
		switch {
		case given != nil && given.HTTP != nil:
			address = given.HTTP.URL
		case given != nil && given.GraphQL != nil:
			address = given.GraphQL.URL
		default:
			continue
		}
		values := r.values
		values.EndpointID, values.EventID, values.ObjectID, values.Text = "x", "x", "x", "x"
		// An address that cannot be read fails with its own message when the control runs.
		if filled, err := values.FillURL(address); err == nil {
			if parsed, err := url.Parse(filled); err == nil {
				hosts = append(hosts, parsed.Hostname())
			}
		}
	}
	for _, host := range hosts {
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return true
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

// mentions reports whether a control's text holds the name of a value.
func mentions(c *config.Control, name string) bool {
	return strings.Contains(fmt.Sprint(c.Command, c.HTTP, c.SQL, c.GraphQL), name)
}
