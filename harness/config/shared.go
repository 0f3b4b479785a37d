package config

import (
	"maps"
	"slices"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// Role is one of the sections of a file.
type Role interface {
	Shared() Shared
	// Assume completes the section with what is known of the target itself.
	Assume(Defaults)
}

// Shared is what the sections have in common, wherever each keeps it.
type Shared struct {
	Section Section
	// URL is the target's own, to which Headers are confined if it is set.
	URL      Template
	Headers  map[string]string
	TLS      TLS
	Contract *Contract
	Start    *Start
	// Listens is set if the target calls a server of the harness's, at Listen or through PublicURL.
	Listens           bool
	Listen, PublicURL string
	// Hosts are the names under which a started target reaches that server too.
	Hosts []string

	Retry                *Retry
	DeadLetters, Redrive *Control
	Advance              *Control
	Lifecycle
	// AnyURL is URL, or else that of a control which makes the target work.
	AnyURL Template
}

// Shared implements Role. A started receiver may post alerts even if it declares no downstream.
func (r *Receiver) Shared() Shared {
	shared := Shared{
		Section: ReceiverSection, URL: r.URL, Headers: r.Headers, TLS: r.TLS, Contract: r.Contract, Start: r.Start,
		Listens: r.Downstream != nil || r.Start != nil,
		Retry:   r.Policy.Retry, DeadLetters: r.Controls.DeadLetters, Redrive: r.Controls.Redrive, Advance: r.Controls.Advance,
		Lifecycle: r.Controls.Lifecycle, AnyURL: r.URL,
	}
	if r.Downstream != nil {
		shared.Listen, shared.PublicURL, shared.Hosts = r.Downstream.Listen, r.Downstream.PublicURL, r.Downstream.Hosts
	}
	return shared
}

// Shared implements Role.
func (s *Sender) Shared() Shared {
	return Shared{
		Section: SenderSection, URL: s.URL, Headers: s.Headers, TLS: s.TLS, Contract: s.Contract, Start: s.Start,
		Listens: true, Listen: s.Listen, PublicURL: s.PublicURL,
		Retry: s.Policy.Retry, DeadLetters: s.Controls.DeadLetters, Redrive: s.Controls.Redrive, Advance: s.Controls.Advance,
		Lifecycle: s.Controls.Lifecycle, AnyURL: firstURL(s.URL, s.Controls.Emit, s.Controls.Subscribe),
	}
}

// Shared implements Role.
func (c *Client) Shared() Shared {
	return Shared{
		Section: ClientSection, Headers: c.Headers, TLS: c.TLS, Start: c.Start,
		Listens: true, Listen: c.Listen, PublicURL: c.PublicURL,
		Retry: c.Policy.Retry, DeadLetters: c.Controls.DeadLetters, Redrive: c.Controls.Redrive, Advance: c.Controls.Advance,
		Lifecycle: c.Controls.Lifecycle, AnyURL: firstURL("", c.Controls.Read, c.Controls.Write, c.Controls.FanOut),
	}
}

// HeaderList puts configured headers in the order of their names, so that every run sends them alike.
func HeaderList(configured map[string]string) (headers signature.Headers) {
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		headers.Add(name, configured[name])
	}
	return headers
}
