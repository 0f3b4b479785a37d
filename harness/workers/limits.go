package workers

import (
	"crypto/rand"
	"slices"
)

// Connections is how many connections of one invocation may wait for their answers at once. Cloudflare queues the rest.
const Connections = 6

// cutShortHeader marks a request whose invocation is to end with its answer.
const cutShortHeader = "Hookgauge-Cut-Short"

// Crowd is the most connections that one invocation had waiting. It is zero while none exceeds Connections.
type Crowd struct {
	Handler string `json:"handler"`
	Waiting int    `json:"waiting"`
}

func (w *Worker) noteCrowd(crowd Crowd) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if crowd.Waiting > w.crowd.Waiting {
		w.crowd = crowd
	}
	return nil
}

// Crowd returns the largest so far.
func (w *Worker) Crowd() Crowd {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.crowd
}

type cancellation struct {
	Request string `json:"request"`
	What    string `json:"what"`
}

func (w *Worker) noteCancelled(c cancellation) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelled[c.Request] = append(w.cancelled[c.Request], c.What)
	return nil
}

// CutShort returns a header for one request. Whatever the Worker tries after answering that request is cancelled,
// as Cloudflare may do, and the function lists it.
func (w *Worker) CutShort() (name, value string, cancelled func() []string) {
	value = w.prefix + rand.Text()
	return cutShortHeader, value, func() []string {
		w.mu.Lock()
		defer w.mu.Unlock()
		return slices.Clone(w.cancelled[value])
	}
}
