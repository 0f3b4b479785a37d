package receiver

import (
	"errors"
	"fmt"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// prepare does everything that needs no answer from the target.
func (r *Run) prepare() (err error) {
	cfg := &r.Config
	if cfg.URL == "" {
		return errors.New("no receiver to judge: give its URL, or receiver.url in " + config.DefaultName)
	}
	if r.tls, err = cfg.TLSConfig(); err != nil {
		return err
	}
	if r.FakeProvider, err = configuredFakeProvider(cfg, r.RunID); err != nil {
		return err
	}
	r.Policy, r.Values.Secret = r.newPolicy(), r.keys.Verifying
	r.Masker.Add(r.keys.Signing)
	for _, sample := range r.Samples {
		r.Masker.LearnBody(sample.step.Sample)
	}
	r.besides = map[*config.Control]*control.Control{}
	for _, f := range r.Flows {
		for _, step := range f.Steps {
			r.Masker.LearnBody(step.Sample)
			if step.Beside != nil {
				r.Masker.LearnControl(step.Beside)
				r.besides[step.Beside] = r.Control(step.Beside)
			}
		}
	}
	r.controls = controls{r.Control(cfg.Controls.Prepare), r.Control(cfg.Controls.Effects), r.Control(cfg.Controls.State)}
	if err := r.prepareWatch(); err != nil {
		return err
	}
	if err := r.prepareTaps(); err != nil {
		return err
	}
	r.redirectProviderAPI()
	r.serveDownstream()
	return r.serveKeys()
}

// connect makes a client for each replica.
func (r *Run) connect() error {
	headers := config.HeaderList(r.Config.Headers)
	// An event's type belongs to the samples: handshakes and some checks send other types.
	possible := []*provider.Provider{r.Provider}
	if r.Config.Provider == "" && len(headers) > 0 {
		possible = provider.All()
	}
	for _, p := range possible {
		headers.Del(p.Event.Type.Header)
	}
	ports := []int{r.Values.Port}
	if r.Started() && r.Config.URL.Uses(config.Port) {
		ports = r.Target.Ports()
	}
	for _, port := range ports {
		values := r.Values
		values.Port = port
		address, err := values.FillURL(r.Config.URL)
		if err != nil {
			return fmt.Errorf("receiver.url: %w", err)
		}
		client, err := wire.NewClient(address, r.tls, headers)
		if err != nil {
			return err
		}
		r.clients = append(r.clients, client)
	}
	if _, err := r.Values.FillURL(r.Config.PublicURL); err != nil {
		return fmt.Errorf("receiver.public_url: %w", err)
	}
	return r.connectWatch()
}

// controls are the user's ways into the target. One that was not given is nil.
type controls struct {
	prepare, effects, state *control.Control
}
