// Package client gives checks the means to act on an outbound API client: an API that answers from
// a script, and the controls that make the app call it. It records what arrives and judges nothing.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/target"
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

// Run is one client, ready to be judged. The zero value has no client behind it.
type Run struct {
	Config   config.Client
	Settings scene.Settings
	// Baseline holds an operation of each kind that has a control, against a healthy API.
	Baseline map[Kind]Outcome
	// Remote is set if the app is not on this machine.
	Remote bool

	controls             map[Kind]*control.Control
	deadLetters, redrive *control.Control
	server               *scripted.Server
	target               *target.Target
	values               control.Values
	ownDataDir           string
	turns                *turns
	issuer               issuer
	// lastCall is when any call last arrived, in Unix nanoseconds.
	lastCall atomic.Int64
	// refused is set once the app has declined to call at all, as an open circuit breaker does.
	refused atomic.Bool
	// down is set once the app has gone on declining for the longest wait.
	down atomic.Bool
}

// Open starts the scripted API and, if configured, the app, and has the app make its first calls.
func Open(ctx context.Context, settings config.Client, shared scene.Settings) (*Run, error) {
	r := &Run{Config: settings, Settings: shared}
	if err := r.open(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) open(ctx context.Context) error {
	if err := r.prepareControls(); err != nil {
		return err
	}
	route, err := target.RouteFrom(ctx, r.Config.Start, r.Config.Listen)
	if err != nil {
		return err
	}
	if r.server, err = scripted.Listen(route.Listen); err != nil {
		return err
	}
	r.server.Fallback().SetScript(r.answerStray)
	r.Remote = r.Config.PublicURL != "" || r.Config.Start == nil && route.Host != "localhost" && !net.ParseIP(route.Host).IsLoopback()
	r.turns = newTurns(r.Shared(), r.Remote)
	r.values.DownstreamURL = cmp.Or(strings.TrimSuffix(r.Config.PublicURL, "/"), "http://"+net.JoinHostPort(route.Host, strconv.Itoa(r.server.Port())))
	if r.Config.Start != nil {
		if r.target, err = target.Start(ctx, r.Config.Start, r.values); err != nil {
			return err
		}
		r.values = r.target.Values()
	} else {
		// A command that is a fresh process each time needs somewhere to keep its cache.
		if r.ownDataDir, err = os.MkdirTemp("", "hookgauge-client-"); err != nil {
			return err
		}
		r.values.DataDir = r.ownDataDir
	}
	return r.calibrate(ctx)
}

func (r *Run) prepareControls() error {
	tls, err := r.Config.TLSConfig()
	prepare := func(settings *config.Control, lasting bool) *control.Control {
		prepared, failed := control.New(settings, control.Options{TLS: tls, Headers: r.Config.Headers, Unbounded: lasting})
		err = errors.Join(err, failed)
		return prepared
	}
	r.controls = map[Kind]*control.Control{}
	for _, kind := range r.Kinds() {
		r.controls[kind] = prepare(r.Control(kind), true)
	}
	if len(r.controls) == 0 {
		return errors.New("there is no way to make the app call an API; give client.controls.read, write or fan_out in the configuration, as docs/clients.md shows")
	}
	r.deadLetters, r.redrive = prepare(r.Config.Controls.DeadLetters, false), prepare(r.Config.Controls.Redrive, true)
	return err
}

// Control is the configured control of a kind of operation, or nil.
func (r *Run) Control(kind Kind) *config.Control {
	given := r.Config.Controls
	return map[Kind]*config.Control{Read: given.Read, Write: given.Write, FanOut: given.FanOut}[kind]
}

// Kinds lists the kinds of operation that have a control.
func (r *Run) Kinds() []Kind {
	var kinds []Kind
	for _, kind := range []Kind{Read, Write, FanOut} {
		if r.Control(kind) != nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Shared reports whether operations may meet in one process, and so share a pool, a limiter or a thread.
func (r *Run) Shared() bool {
	for _, kind := range r.Kinds() {
		if r.Control(kind).Command == "" {
			return true
		}
	}
	return r.Config.Start != nil
}

// Policy is what the client is held to.
func (r *Run) Policy() config.ClientPolicy { return r.Config.Policy }

// Describe fills in what the report says about the client.
func (r *Run) Describe(report *reports.Report) {
	report.Policy, report.Target = r.describePolicy(), r.controls[r.Kinds()[0]].String()
	if r.deadLetters != nil {
		report.Tier = reports.Effects
	}
	if start := r.Config.Start; start != nil {
		report.Target, report.ImageDigest = cmp.Or(start.Command, start.Image, start.Build), r.target.ImageDigest()
		if report.Tier == reports.Effects {
			report.Tier = reports.Recovery
		}
	}
	for _, kind := range r.Kinds() {
		baseline := r.Baseline[kind]
		report.Bundled = report.Bundled || baseline.Attempts[0].Header.Get("User-Agent") == reports.Reference
		if baseline.Failure != nil {
			report.Notes = append(report.Notes, fmt.Sprintf("The app took a 200 for a failure; client.response sets the answer's body. %v", baseline.Failure))
		}
	}
	if r.refused.Load() {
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
	maps.Copy(described, policy.Retry.Describe())
	return described
}

// Logs is the end of a started app's output.
func (r *Run) Logs() string {
	if r.target == nil {
		return ""
	}
	return r.target.Logs()
}

// Close stops whatever the run started.
func (r *Run) Close() {
	for _, each := range r.controls {
		_ = each.Close()
	}
	_ = errors.Join(r.deadLetters.Close(), r.redrive.Close(), r.target.Close(), os.RemoveAll(r.ownDataDir))
	if r.server != nil {
		r.server.Close()
	}
}
