// Package receiver plays a webhook provider, and the partner API behind it, against a receiver under test.
//
// Open reaches the target and calibrates; a Scenario then delivers events and records what came of them.
package receiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/harness/tap"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// Run is a receiver under test, and the means of judging it.
type Run struct {
	*session.Session
	Config config.Receiver
	// FakeProvider is the provider that the run plays, with its keys and samples.
	*FakeProvider
	Policy   Policy
	Baseline Baseline

	clients    []*wire.Client // one for each replica
	tls        *tls.Config
	controls   controls
	downstream *downstream

	watching
	taps taps
	plays
	// besides are the flows' own controls.
	besides map[*config.Control]*control.Control

	canaries canaries
	health   health
	traffic  *traffic
	backlog  backlog
	counts   counts
	// firstVainWait is when an event had first been awaited in vain after a restart.
	firstVainWait atomic.Pointer[time.Time]
	// fastest is the shortest time in which a fresh, valid event was acknowledged, in nanoseconds.
	fastest atomic.Int64
	// reconfigured is set while the target runs with other values than the run's.
	reconfigured atomic.Bool
	// ownLogs is the target's output before it was first reconfigured.
	ownLogs atomic.Pointer[string]
}

// Blank returns a run with no target behind it, which is enough to list the checks.
func Blank() *Run {
	generic := provider.MustLoad(provider.Generic)
	fake, err := newFakeProvider(generic, "", &config.Receiver{}, nil, "")
	if err != nil {
		panic(err) // the built-in provider is tested
	}
	run := newRun(context.Background(), config.Receiver{}, scene.Settings{})
	run.FakeProvider = fake
	run.Policy = run.newPolicy()
	return run
}

// Open starts or reaches the receiver, finds its provider if none is given, and shows that it takes a
// valid event. The error says why it does not.
func Open(ctx context.Context, cfg config.Receiver, settings scene.Settings) (*Run, error) {
	return open(ctx, cfg, settings, false, nil)
}

// OpenForLoad is Open for more events than watch could follow. A started target still gets its variables.
func OpenForLoad(ctx context.Context, cfg config.Receiver, settings scene.Settings) (*Run, error) {
	return open(ctx, cfg, settings, true, nil)
}

// open starts the target again without the taps that kept it from working, so that the other checks still run.
func open(ctx context.Context, cfg config.Receiver, settings scene.Settings, unwatched bool, bypassed map[string]error) (*Run, error) {
	run := newRun(ctx, cfg, settings)
	run.unwatched, run.taps.bypassed = unwatched, bypassed
	if err := run.Open(session.Startup{Prepare: run.prepare, Connect: run.connect, Calibrate: run.calibrate}); err != nil {
		run.Close()
		inTheWay := run.taps.inTheWay()
		maps.DeleteFunc(inTheWay, func(_ string, trouble error) bool { return !errors.Is(trouble, tap.ErrTLS) })
		if len(inTheWay) > 0 && bypassed == nil && cfg.Start != nil && ctx.Err() == nil {
			return open(ctx, cfg, settings, unwatched, inTheWay)
		}
		return nil, run.taps.explain(err)
	}
	return run, nil
}

func newRun(ctx context.Context, cfg config.Receiver, settings scene.Settings) *Run {
	run := &Run{Config: cfg, traffic: &traffic{}}
	run.Session = session.New(ctx, settings, &run.Config)
	return run
}

// Logs is the end of a started target's output. Its complaints about values that the run withheld are left out.
func (r *Run) Logs() string {
	if logs := r.ownLogs.Load(); logs != nil {
		return *logs
	}
	return r.Session.Logs()
}

// Describe fills in what the report says about the run as a whole.
func (r *Run) Describe(report *reports.Report) {
	r.Summarise(report, session.Summary{Target: r.Client().String(), Policy: r.Policy.describe(), SeesEffects: r.SeesEffects()})
	report.Provider, report.Bundled = r.Provider.Name, r.Baseline.Answer.Header.Get("Server") == reports.Reference
	r.describeFlows(report)
	if trouble := r.TapTrouble(); trouble != "" {
		report.Notes = append(report.Notes, "Steps may have gone unseen. "+trouble+".")
	}
	if report.Notes = append(report.Notes, r.traffic.notes()...); !r.HasKey {
		report.Gaps = append(report.Gaps, "with no secret, no valid event could be sent; give --secret or HOOKGAUGE_SECRET")
	}
}

// Close ends everything that the run started.
func (r *Run) Close() {
	r.Session.Close()
	r.taps.close()
	r.closeWatch()
}

// Client sends to the first replica.
func (r *Run) Client() *wire.Client { return r.clients[0] }

// SignedURL is the first replica's URL as the provider knows it.
func (r *Run) SignedURL() string { return r.signedURL(0) }

// signedURL is a replica's URL as the provider knows it.
func (r *Run) signedURL(replica int) string {
	public, _ := r.Values.FillURL(r.Config.PublicURL) // connect has shown that it can be filled
	return cmp.Or(public, r.clients[replica].URL())
}

// SeesEffects reports whether the run can count what an event did.
func (r *Run) SeesEffects() bool {
	return r.HasKey && (r.Config.Controls.Effects != nil || r.Config.Downstream != nil || r.Watches())
}

// Replicas is how many copies of the target can be addressed.
func (r *Run) Replicas() int { return len(r.clients) }

// MayFlood reports whether the run may send many or huge requests.
func (r *Run) MayFlood() bool { return r.AllowRemote || len(r.clients) > 0 && r.clients[0].Loopback() }

// Nearby reports whether the target answers too fast for a slow link to lie between.
func (r *Run) Nearby() bool { return time.Duration(r.fastest.Load()) < 20*time.Millisecond }

// FloodSize is the size wanted, or less for a target that would take too long over so many events in turn.
func (r *Run) FloodSize(wanted int) int {
	const longest, smallest = 6 * time.Second, 20
	if r.backlog.pace > 0 && r.Sluggish() {
		return min(wanted, max(simultaneous, int(2*longest/r.timePerEvent())))
	}
	return min(wanted, max(smallest, int(longest/time.Duration(max(r.fastest.Load(), 1)))))
}

func (r *Run) noteSpeed(valid Delivery) {
	if fastest := r.fastest.Load(); valid.Accepted() && (fastest == 0 || int64(valid.Elapsed) < fastest) {
		r.fastest.Store(int64(valid.Elapsed))
	}
}
