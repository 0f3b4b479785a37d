// Package sender gives checks the means to act on a webhook sender: endpoints that answer from a
// script, events, and the sender's controls. It records what arrives and judges nothing.
package sender

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

// Options say which sender to judge, and how.
type Options struct {
	Config config.Sender
	// GuardOnly says that only the checks of the guard topic are selected.
	GuardOnly bool
	// Invite asks a person to send an event to the URL, when there is no emit control.
	Invite func(url string)
}

// Run is one sender, ready to be judged.
type Run struct {
	Options
	*session.Session
	Signing Signing
	Traits  Traits
	// Baseline holds the first events, which were delivered before any scenario began.
	Baseline []Delivery
	// Doubled is one of them if every event arrives twice, so that a second call is no sign of a retry.
	Doubled *Delivery
	// Contract is what payloads are held against, if one was given.
	Contract *contract.Contract

	controls controls
	// fixed is the endpoint of a sender that has only one.
	fixed *Endpoint
	// idPrefix starts every event id of this run.
	idPrefix   string
	pace       pace
	lanes      chan struct{}
	deadLetter atomic.Pointer[Event]
	spares     spares
	markers    markers
	// stopped is set once the sender delivers nothing any more, and a restart has not helped.
	stopped atomic.Bool
	// crashed is set once it has been seen to exit by itself.
	crashed atomic.Bool
	kept    sync.Map // the endpoints still subscribed
}

// Traits are what the configuration and the first events showed about a sender.
type Traits struct {
	// Remote is set if the sender is not on this machine.
	Remote bool
	// OnePort is set if the sender can reach only the harness's main listener.
	OnePort bool
	// Fixed is set if the sender has a single endpoint.
	Fixed bool
	// Broadcasts is set if every event goes to every endpoint.
	Broadcasts bool
	// ManyWorkers is set if the sender makes so many calls at once that a few which hang delay no other.
	ManyWorkers bool
	// Serial is set if the sender has a single endpoint and makes one call at a time, so that scenarios would queue behind each other.
	Serial bool
	// Inline is set if the sender has no queue, and delivers before its emit returns.
	Inline bool
	// CarriesText is set if HOOKGAUGE_TEXT reaches the payload.
	CarriesText bool
	// MakesSecrets is set if the sender chooses each endpoint's secret.
	MakesSecrets bool
}

// Blank returns a run with no sender behind it, which is enough to list the checks.
func Blank() *Run { return newRun(context.Background(), Options{}, scene.Settings{}) }

func newRun(ctx context.Context, options Options, settings scene.Settings) *Run {
	r := &Run{Options: options}
	r.Session = session.New(ctx, settings, &r.Config)
	r.idPrefix = "evt_" + r.RunID
	return r
}

// Open starts the harness's endpoints and, if configured, the sender, and has it deliver its first events.
func Open(ctx context.Context, options Options, settings scene.Settings) (*Run, error) {
	r := newRun(ctx, options, settings)
	if err := r.Open(session.Startup{Prepare: r.prepare, Connect: r.connect, Calibrate: r.calibrate}); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) prepare() (err error) {
	if r.Contract, err = contract.Load(r.Config.Contract); err != nil {
		return err
	}
	if address := string(r.Config.URL); address != "" && !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "${") {
		return errors.New("the sender's url must start with http:// or https://")
	}
	if err = r.chooseSigning(); err != nil {
		return err
	}
	if err = r.prepareGuard(); err != nil {
		return err
	}
	r.Traits.Fixed = r.Config.FixedEndpoint
	r.Values = control.Values{RunID: r.RunID, Secret: r.Signing.keys.Signing, EndpointURL: r.BaseURL() + fixedPath}
	return nil
}

func (r *Run) connect() error {
	if r.Config.URL != "" {
		if err := r.adoptAPI(); err != nil {
			return err
		}
	}
	r.prepareControls()
	r.Traits.Remote = r.isRemote()
	r.Traits.OnePort = r.Traits.Remote || r.Traits.Fixed
	return nil
}

// fixedPath is where a sender with one endpoint is told to deliver. Any other path serves as well.
const fixedPath = "/webhooks"

// Policy is what the sender is held to.
func (r *Run) Policy() config.SenderPolicy { return r.Config.Policy }

// Guarded reports whether this is the run of the address guard, in which nothing is expected to arrive.
func (r *Run) Guarded() bool { return r.GuardOnly && r.Policy().Guard && r.Config.GuardEnv == nil }

// Describe fills in what the report says about the sender.
func (r *Run) Describe(report *reports.Report) {
	report.Provider = r.Signing.Name
	report.Bundled = len(r.Baseline) > 0 && r.Baseline[0].Attempts[0].Header.Get("User-Agent") == reports.Reference
	if r.Signing.Keyless {
		report.Gaps = append(report.Gaps, "no signature could be verified; give --secret, sender.public_key, or a secret_path on subscribe")
	}
	if header := r.Signing.Unknown; header != "" {
		report.Gaps = append(report.Gaps, header+" follows no scheme that hookgauge knows, so no signature was verified; describe it in a file for --provider, or declare `provider: none`")
	}
	summary := session.Summary{Policy: r.describePolicy(), SeesEffects: r.CountsDeadLetters(), OnlyWatched: r.controls.emit == nil}
	switch {
	case r.Started():
	case r.Config.URL != "":
		summary.Target = mask.ShowURL(string(r.Config.URL))
	case r.controls.emit != nil:
		summary.Target = r.controls.emit.String()
	}
	r.Summarise(report, summary)
}

func (r *Run) describePolicy() map[string]string {
	policy, described := r.Policy(), map[string]string{}
	declare := func(declared bool, key, value string) {
		if declared {
			described[key] = value
		}
	}
	declare(policy.Timeout != 0, "timeout", policy.Timeout.String())
	declare(policy.RecoverWithin != 0, "recover_within", policy.RecoverWithin.String())
	declare(policy.Lease != 0, "lease", policy.Lease.String())
	declare(policy.DisableAfter != 0, "disable_after", policy.DisableAfter.String())
	if policy.FanOut != nil {
		described["fan_out"] = strconv.FormatBool(*policy.FanOut)
	}
	declare(policy.Guard, "guard", "true")
	if policy.DisableOn410 != nil {
		described["disable_on_410"] = strconv.FormatBool(*policy.DisableOn410)
	}
	return described
}

// Close removes the endpoints that are left, and stops whatever the run started.
func (r *Run) Close() {
	var all sync.WaitGroup
	for endpoint := range r.kept.Range {
		all.Go(func() { _ = endpoint.(*Endpoint).unsubscribe(context.Background()) })
	}
	all.Wait()
	r.Session.Close()
}

func token(length int) string { return strings.ToLower(rand.Text()[:length]) }
