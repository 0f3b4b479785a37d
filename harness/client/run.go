// Package client gives checks the means to act on an outbound API client: an API that answers from
// a script, and the controls that make the app call it. It records what arrives and judges nothing.
package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

// Kind is a kind of operation, named as its control is.
type Kind string

// The kinds of operation.
const (
	Read   Kind = "read"
	Write  Kind = "write"
	FanOut Kind = "fan_out"
)

// Run is one client, ready to be judged.
type Run struct {
	*session.Session
	Config config.Client
	// Baseline holds an operation of each kind that has a control, against a healthy API.
	Baseline map[Kind]Outcome
	// Remote is set if the app is not on this machine.
	Remote bool

	controls   map[Kind]*control.Control
	ownDataDir string
	turns      *turns
	issuer     issuer
	// refused is set once the app has declined to call at all, as an open circuit breaker does.
	refused atomic.Bool
	// dropped is set once an operation has reported success and made no call.
	dropped atomic.Bool
	// down is set once the app has gone on declining for the longest wait.
	down atomic.Bool
	// hung is set once an operation has neither called nor ended, and stuck until the app has been restarted since.
	hung, stuck atomic.Bool
}

// Blank returns a run with no client behind it, which is enough to list the checks.
func Blank() *Run { return newRun(context.Background(), config.Client{}, scene.Settings{}) }

func newRun(ctx context.Context, cfg config.Client, settings scene.Settings) *Run {
	r := &Run{Config: cfg}
	r.Session = session.New(ctx, settings, &r.Config)
	return r
}

// Open starts the scripted API and, if configured, the app, and has the app make its first calls.
func Open(ctx context.Context, cfg config.Client, settings scene.Settings) (*Run, error) {
	r := newRun(ctx, cfg, settings)
	if err := r.Open(session.Startup{Prepare: r.prepare, Calibrate: r.calibrate}); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) prepare() (err error) {
	r.controls = map[Kind]*control.Control{}
	for _, kind := range r.Kinds() {
		r.controls[kind] = r.LastingControl(r.Trigger(kind))
	}
	if len(r.controls) == 0 {
		return errors.New("there is no way to make the app call an API; give client.controls.read, write or fan_out in the configuration, as docs/clients.md shows")
	}
	r.Server.Fallback().SetScript(r.answerStray)
	r.Remote, r.Values.DownstreamURL = r.CalledFromAfar(), r.BaseURL()
	r.turns = newTurns(r.Shared(), r.Remote)
	if r.Config.Start == nil {
		// A command that is a fresh process each time needs somewhere to keep its cache.
		r.ownDataDir, err = os.MkdirTemp("", "hookgauge-client-")
		r.Values.DataDir = r.ownDataDir
	}
	return err
}

// Trigger is the configured control of a kind of operation, or nil.
func (r *Run) Trigger(kind Kind) *config.Control {
	given := r.Config.Controls
	return map[Kind]*config.Control{Read: given.Read, Write: given.Write, FanOut: given.FanOut}[kind]
}

// Kinds lists the kinds of operation that have a control.
func (r *Run) Kinds() []Kind {
	var kinds []Kind
	for _, kind := range []Kind{Read, Write, FanOut} {
		if r.Trigger(kind) != nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Shared reports whether operations may meet in one process, and so share a pool, a limiter or a thread.
func (r *Run) Shared() bool {
	for _, kind := range r.Kinds() {
		if r.Trigger(kind).Command == "" {
			return true
		}
	}
	return r.Config.Start != nil
}

// Policy is what the client is held to.
func (r *Run) Policy() config.ClientPolicy { return r.Config.Policy }

// Describe fills in what the report says about the client.
func (r *Run) Describe(report *reports.Report) {
	summary := session.Summary{Policy: r.describePolicy(), SeesEffects: r.CountsDeadLetters()}
	if !r.Started() {
		summary.Target = r.controls[r.Kinds()[0]].String()
	}
	r.Summarise(report, summary)
	for _, kind := range r.Kinds() {
		baseline := r.Baseline[kind]
		report.Bundled = report.Bundled || baseline.Attempts[0].Header.Get("User-Agent") == reports.Reference
		if baseline.Failure != nil {
			report.Notes = append(report.Notes, fmt.Sprintf("The app took a 200 for a failure; client.response sets the answer's body. %v", baseline.Failure))
		}
	}
	if r.refused.Load() && !r.hung.Load() {
		report.Notes = append(report.Notes, "After failures the app made no calls for a while, as a circuit breaker does, so scenarios were repeated one at a time.")
	}
}

func (r *Run) describePolicy() map[string]string {
	policy := r.Policy()
	described := map[string]string{
		"timeout": policy.Timeout.String(), "max_connections": strconv.Itoa(policy.MaxConnections), "rate": policy.Rate.String(),
		"cache": strconv.FormatBool(policy.Cache), "retry_writes": strconv.FormatBool(policy.RetryWrites),
		"keys_from_event": strconv.FormatBool(policy.KeysFromEvent),
	}
	maps.DeleteFunc(described, func(_, value string) bool {
		return value == "false" || value == "0" || value == "0s" || value == "0/0s"
	})
	return described
}

// Close stops whatever the run started.
func (r *Run) Close() {
	r.Session.Close()
	_ = os.RemoveAll(r.ownDataDir) // the verdict stands without
}
