// Package sender gives checks the means to act on a webhook sender: endpoints that answer from a
// script, events, and the sender's controls. It records what arrives and judges nothing.
package sender

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/target"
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

// Run is one sender, ready to be judged. The zero value has no sender behind it.
type Run struct {
	Options
	Settings scene.Settings
	Signing  Signing
	Traits   Traits
	// Baseline holds the first events, which were delivered before any scenario began.
	Baseline []Delivery
	// Contract is what payloads are held against, if one was given.
	Contract *contract.Contract

	controls controls
	route    target.Route
	server   *scripted.Server
	target   *target.Target
	values   control.Values
	// fixed is the endpoint of a sender that has only one.
	fixed *Endpoint
	// idPrefix starts every event id of this run.
	idPrefix string
	pace     pace
	lanes    chan struct{}
	life     atomic.Int64
	buried   atomic.Pointer[Event]
	spares   spares
	kept     sync.Map // the endpoints still subscribed

	mu    sync.Mutex
	notes []string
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
	// Roomy is set if the sender makes so many calls at once that a few which hang delay no other.
	Roomy bool
	// Inline is set if the sender has no queue, and delivers before its emit returns.
	Inline bool
	// CarriesText is set if HOOKGAUGE_TEXT reaches the payload.
	CarriesText bool
	// MakesSecrets is set if the sender chooses each endpoint's secret.
	MakesSecrets bool
}

// Open starts the harness's endpoints and, if configured, the sender, and has it deliver its first events.
func Open(ctx context.Context, options Options, settings scene.Settings) (*Run, error) {
	r := &Run{Options: options, Settings: settings, idPrefix: "evt_" + token(idPrefixLength)}
	if err := r.open(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) open(ctx context.Context) (err error) {
	if r.Contract, err = contract.Load(r.Config.Contract); err != nil {
		return err
	}
	for key, address := range map[string]string{"url": string(r.Config.URL), "public_url": r.Config.PublicURL} {
		if address != "" && !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "${") {
			return fmt.Errorf("the sender's %s must start with http:// or https://", key)
		}
	}
	if r.route, err = target.RouteFrom(ctx, r.Config.Start, r.Config.Listen); err != nil {
		return err
	}
	if r.server, err = scripted.Listen(r.route.Listen); err != nil {
		return err
	}
	if err = r.chooseSigning(); err != nil {
		return err
	}
	r.Settings.Masker.AddURL(string(r.Config.URL))
	r.Traits.Fixed = r.Config.FixedEndpoint
	r.values = control.Values{Secret: r.Signing.keys.Signing, EndpointURL: r.baseURL() + fixedPath}
	if r.Config.Start != nil {
		if r.target, err = target.Start(ctx, r.Config.Start, r.values); err != nil {
			return err
		}
		r.values = r.target.Values()
	}
	if r.Config.URL != "" {
		if err = r.adoptAPI(ctx); err != nil {
			return err
		}
	}
	if err = r.prepareControls(); err != nil {
		return err
	}
	r.Traits.Remote = r.isRemote()
	r.Traits.OnePort = r.Traits.Remote || r.Traits.Fixed
	if r.Guarded() {
		return nil
	}
	return r.calibrate(ctx)
}

// fixedPath is where a sender with one endpoint is told to deliver. Any other path serves as well.
const fixedPath = "/webhooks"

func (r *Run) baseURL() string {
	return cmp.Or(strings.TrimSuffix(r.Config.PublicURL, "/"), r.urlOf("http", r.server))
}

func (r *Run) urlOf(scheme string, server *scripted.Server) string {
	return scheme + "://" + net.JoinHostPort(r.route.Host, strconv.Itoa(server.Port()))
}

// Policy is what the sender is held to.
func (r *Run) Policy() config.SenderPolicy { return r.Config.Policy }

// Guarded reports whether this is the run of the address guard, in which nothing is expected to arrive.
func (r *Run) Guarded() bool { return r.GuardOnly && r.Policy().Guard }

// Note adds a line to the report that is no verdict.
func (r *Run) Note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// Describe fills in what the report says about the sender.
func (r *Run) Describe(report *reports.Report) {
	report.Provider, report.Policy = r.Signing.Name, r.describePolicy()
	report.Bundled = len(r.Baseline) > 0 && r.Baseline[0].Attempts[0].Header.Get("User-Agent") == reports.Reference
	if r.Signing.Keyless {
		report.Gaps = append(report.Gaps, "no signature could be verified; give --secret, sender.public_key, or a secret_path on subscribe")
	}
	if r.controls.deadLetters != nil {
		report.Tier = reports.Effects
	}
	switch {
	case r.target != nil:
		report.Target = cmp.Or(r.Config.Start.Command, r.Config.Start.Image, r.Config.Start.Build)
		report.ImageDigest = r.target.ImageDigest()
		if report.Tier == reports.Effects {
			report.Tier = reports.Recovery
		}
	case r.Config.URL != "":
		report.Target = string(r.Config.URL)
	case r.controls.emit != nil:
		report.Target = r.controls.emit.String()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	report.Notes = append(report.Notes, r.notes...)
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
	declare(policy.Guard, "guard", "true")
	if policy.DisableOn410 != nil {
		described["disable_on_410"] = strconv.FormatBool(*policy.DisableOn410)
	}
	maps.Copy(described, policy.Retry.Describe())
	return described
}

// Logs is the end of a started sender's output.
func (r *Run) Logs() string {
	if r.target == nil {
		return ""
	}
	return r.target.Logs()
}

// Close removes the endpoints that are left, and stops whatever the run started.
func (r *Run) Close() {
	var all sync.WaitGroup
	for endpoint := range r.kept.Range {
		all.Go(func() { _ = endpoint.(*Endpoint).unsubscribe(context.Background()) })
	}
	all.Wait()
	_ = errors.Join(r.controls.close(), r.target.Close())
	if r.server != nil {
		r.server.Close()
	}
}

func token(length int) string { return strings.ToLower(rand.Text()[:length]) }
