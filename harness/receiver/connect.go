package receiver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/target"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// connect prepares everything that needs no answer from the target, so that a mistake in the
// configuration is reported before anything is started.
func (r *Run) connect(ctx context.Context) (err error) {
	cfg := &r.Config
	if cfg.URL == "" {
		return errors.New("no receiver to judge: give its URL, or receiver.url in " + config.DefaultName)
	}
	r.Masker.Add(cfg.Secret, cfg.PreviousSecret, cfg.PrivateKey, cfg.VerifyToken)
	tlsConfig, err := cfg.TLSConfig()
	if err != nil {
		return err
	}
	if r.Speaker, err = configuredSpeaker(cfg); err != nil {
		return err
	}
	r.Masker.Add(r.keys.Signing)
	r.values.Secret = r.keys.Verifying
	options := control.Options{TLS: tlsConfig, Headers: cfg.Headers, HeadersFor: cfg.URL, Contract: cfg.Contract}
	if err := r.controls.open(cfg.Controls, options); err != nil {
		return err
	}
	if err := r.openDownstream(ctx); err != nil {
		return err
	}
	if cfg.Start != nil {
		if r.target, err = target.Start(ctx, cfg.Start, r.values); err != nil {
			return err
		}
		r.values = r.target.Values()
	}
	return r.openClients(tlsConfig)
}

func configuredHeaders(cfg *config.Receiver) (headers signature.Headers) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Headers)) {
		headers.Add(name, cfg.Headers[name])
	}
	return headers
}

func (r *Run) openClients(tlsConfig *tls.Config) error {
	headers := configuredHeaders(&r.Config)
	// An event's type belongs to the samples: handshakes and some checks send other types.
	possible := []*provider.Provider{r.Provider}
	if r.Config.Provider == "" && len(headers) > 0 {
		possible = provider.All()
	}
	for _, p := range possible {
		headers.Del(p.Event.Type.Header)
	}
	ports := []int{r.values.Port}
	if r.Started() && r.Config.URL.Uses(config.Port) {
		ports = r.target.Ports()
	}
	for _, port := range ports {
		values := r.values
		values.Port = port
		address, err := values.FillURL(r.Config.URL)
		if err != nil {
			return fmt.Errorf("receiver.url: %w", err)
		}
		r.Masker.AddURL(address)
		client, err := wire.NewClient(address, tlsConfig, headers)
		if err != nil {
			return err
		}
		r.clients = append(r.clients, client)
	}
	public, err := r.values.FillURL(r.Config.PublicURL)
	if err != nil {
		return fmt.Errorf("receiver.public_url: %w", err)
	}
	r.Masker.AddURL(public)
	return nil
}

// controls are the user's ways into the target. One that was not given is nil.
type controls struct {
	prepare, effects, state, deadLetters, redrive *control.Control
}

func (c *controls) open(settings config.ReceiverControls, options control.Options) error {
	var problems []error
	open := func(settings *config.Control) *control.Control {
		opened, err := control.New(settings, options)
		problems = append(problems, err)
		return opened
	}
	*c = controls{open(settings.Prepare), open(settings.Effects), open(settings.State), open(settings.DeadLetters), open(settings.Redrive)}
	return errors.Join(problems...)
}

func (c *controls) close() {
	for _, opened := range []*control.Control{c.prepare, c.effects, c.state, c.deadLetters, c.redrive} {
		_ = opened.Close() // they only read, or have long finished
	}
}
