// Package receiver plays a webhook provider, and the partner API behind it, against a receiver under test.
//
// Open reaches the target and calibrates; a Scenario then delivers events and records what came of them.
package receiver

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/target"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// Run is a receiver under test, and the means of judging it.
type Run struct {
	scene.Settings
	Config config.Receiver
	// Speaker is the provider that the run plays, with its keys and samples.
	*Speaker
	Policy   Policy
	Baseline Baseline

	// ctx outlives scenarios, for work that several of them share.
	ctx        context.Context
	values     control.Values
	clients    []*wire.Client // one for each replica
	controls   controls
	downstream *downstream
	target     *target.Target

	witnesses witnesses
	health    health
	// lastProgress is when an owed effect last appeared, in Unix nanoseconds.
	lastProgress atomic.Int64
	// fastest is the shortest time in which a fresh, valid event was acknowledged, in nanoseconds.
	fastest atomic.Int64
	// reconfigured is set while the target runs with other values than the run's.
	reconfigured atomic.Bool
	// ownLogs is the target's output before it was first reconfigured.
	ownLogs atomic.Pointer[string]
	notes   []string
}

// Blank returns a run with no target behind it, which is enough to list the checks.
func Blank() *Run {
	generic := provider.MustLoad(provider.Generic)
	speaker, err := newSpeaker(generic, "", &config.Receiver{}, nil)
	if err != nil {
		panic(err) // the built-in provider is tested
	}
	return &Run{Speaker: speaker, Policy: newPolicy(config.ReceiverPolicy{}, generic)}
}

// Open starts or reaches the receiver, finds its provider if none is given, and shows that it takes a
// valid event. The error says why it does not.
func Open(ctx context.Context, cfg config.Receiver, settings scene.Settings) (*Run, error) {
	run := &Run{Settings: settings, Config: cfg, ctx: ctx}
	err := run.connect(ctx)
	if err == nil {
		err = run.calibrate(ctx)
	}
	if err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

// Close ends everything that the run started.
func (r *Run) Close() {
	r.controls.close()
	_ = r.target.Close() // the verdict stands even if a container resists removal
	if r.downstream != nil {
		r.downstream.server.Close()
	}
}

// Logs is the end of a started target's output. Its complaints about values that the run withheld are left out.
func (r *Run) Logs() string {
	if logs := r.ownLogs.Load(); logs != nil {
		return *logs
	}
	if r.target == nil {
		return ""
	}
	return r.target.Logs()
}

// Describe fills in what the report says about the run as a whole.
func (r *Run) Describe(report *reports.Report) {
	report.Provider, report.Target, report.Notes = r.Provider.Name, r.URL(), r.notes
	report.Policy = r.Policy.describe()
	report.Bundled = r.Baseline.Answer.Header.Get("Server") == reports.Reference
	if r.SeesEffects() {
		report.Tier = reports.Effects
	}
	if r.SeesEffects() && r.Started() {
		report.Tier = reports.Recovery
	}
	if r.Started() {
		report.ImageDigest = r.target.ImageDigest()
	}
	if !r.HasKey {
		report.Gaps = append(report.Gaps, "with no secret, no valid event could be sent; give --secret or HOOKGAUGE_SECRET")
	}
}

// URL is where the first replica takes events.
func (r *Run) URL() string { return r.clients[0].URL() }

// Client sends to the first replica.
func (r *Run) Client() *wire.Client { return r.clients[0] }

// SignedURL is the first replica's URL as the provider knows it.
func (r *Run) SignedURL() string { return r.signedURL(0) }

// signedURL is a replica's URL as the provider knows it.
func (r *Run) signedURL(replica int) string {
	public, _ := r.values.FillURL(r.Config.PublicURL) // connect has shown that it can be filled
	return cmp.Or(public, r.clients[replica].URL())
}

// SeesEffects reports whether the run can count what an event did.
func (r *Run) SeesEffects() bool {
	return r.HasKey && (r.Config.Controls.Effects != nil || r.Config.Downstream != nil)
}

// Started reports whether the run can kill and restart the target.
func (r *Run) Started() bool { return r.target != nil }

// Replicas is how many copies of the target can be addressed.
func (r *Run) Replicas() int { return len(r.clients) }

// MayFlood reports whether the run may send many or huge requests.
func (r *Run) MayFlood() bool { return r.AllowRemote || len(r.clients) > 0 && r.clients[0].Loopback() }

// Nearby reports whether the target answers too fast for a slow link to lie between.
func (r *Run) Nearby() bool { return time.Duration(r.fastest.Load()) < 20*time.Millisecond }

// FloodSize is the size wanted, or less for a target that would take too long over so many events in turn.
func (r *Run) FloodSize(wanted int) int {
	const longest, smallest = 6 * time.Second, 20
	return min(wanted, max(smallest, int(longest/time.Duration(max(r.fastest.Load(), 1)))))
}

func (r *Run) noteSpeed(valid Delivery) {
	if fastest := r.fastest.Load(); valid.Accepted() && (fastest == 0 || int64(valid.Elapsed) < fastest) {
		r.fastest.Store(int64(valid.Elapsed))
	}
}

func (r *Run) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}
