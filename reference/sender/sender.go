// Package sender delivers webhooks. An event is on disk before [Sender.Publish]
// returns; each endpoint then gets it freshly signed, with retries, within limits
// of its own, so that a failing endpoint delays no other. What cannot be delivered
// becomes a dead letter. [Sender.API] offers the same over HTTP.
package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/semaphore"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/service"
)

// Defaults for the zero fields of [Config].
const (
	DefaultProvider     = "standard-webhooks"
	DefaultWorkers      = 4096
	DefaultConcurrency  = 24
	DefaultMaxBody      = 2 << 20
	DefaultOverlap      = 24 * time.Hour
	DefaultDisableAfter = 5 * 24 * time.Hour
)

// Config describes a sender. The zero value is ready for production.
type Config struct {
	// Provider says how deliveries are signed.
	Provider *provider.Provider
	// Secret is for endpoints that are registered without one. Leave it empty, so
	// that each gets its own, unless all endpoints have one owner.
	Secret string
	// Limit applies to each endpoint that has none of its own.
	Limit queue.Limit
	// AllowPrivate permits endpoints on loopback and private networks. Leave it
	// off wherever others choose the URLs.
	AllowPrivate bool
	// MaxBody is the largest request that the API takes, in bytes.
	MaxBody int64
	// Overlap is how long an old secret goes on signing after a rotation.
	Overlap time.Duration
	// DisableAfter is how long an endpoint may do nothing but fail.
	DisableAfter time.Duration
	// UserAgent is sent with every delivery.
	UserAgent string
	// Queue tunes workers, the timeout, retries, leases and alerts. Its Name
	// defaults to "sender". Its Limit, LogAttempts and Adaptive are set by the sender.
	Queue queue.Options
}

// Sender keeps endpoints and delivers events to them. It is safe for concurrent use.
type Sender struct {
	config    Config
	db        *queue.DB
	endpoints *directory
	poster    service.Poster
	egress    *egress             // nil if private addresses are allowed
	pacing    *semaphore.Weighted // of large bodies
	queue     *queue.Queue
	ready     chan struct{} // closed once queue is set
}

// New starts a sender and its workers. All senders on one database share their endpoints.
func New(ctx context.Context, db *queue.DB, config Config) (*Sender, error) {
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	endpoints, err := openDirectory(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("read the endpoints: %w", err)
	}
	s := &Sender{config: config, db: db, endpoints: endpoints, ready: make(chan struct{})}
	s.poster, s.pacing = service.NewPoster(max(config.Limit.Concurrency, 256)), semaphore.NewWeighted(pacedBytes*int64(runtime.GOMAXPROCS(0)))
	s.poster.Transport.MaxIdleConns = min(s.poster.Transport.MaxIdleConns, service.OpenFiles()/8)
	if !config.AllowPrivate {
		s.egress = &egress{IsPublic, net.DefaultResolver.LookupNetIP, httpproxy.FromEnvironment().ProxyFunc()}
		s.egress.guard(s.poster.Transport)
	}
	config.Queue.Limit, config.Queue.LogAttempts, config.Queue.Adaptive = s.limit, true, true
	config.Queue.CopiesBodies = changesBody(config.Provider)
	config.Queue.Workers = min(config.Queue.Workers, service.OpenFiles()/2) // hanging endpoints must leave some for the API
	if s.queue, err = queue.New(db, s.deliver, config.Queue); err != nil {
		return nil, err
	}
	close(s.ready)
	return s, nil
}

func (c Config) withDefaults() Config {
	if c.Provider == nil {
		c.Provider = provider.MustLoad(DefaultProvider)
	}
	c.Limit.Concurrency = cmp.Or(c.Limit.Concurrency, DefaultConcurrency)
	c.MaxBody = cmp.Or(c.MaxBody, DefaultMaxBody)
	c.Overlap = cmp.Or(c.Overlap, DefaultOverlap)
	c.DisableAfter = cmp.Or(c.DisableAfter, DefaultDisableAfter)
	c.UserAgent = cmp.Or(c.UserAgent, "hookgauge-sender")
	c.Queue.Name = cmp.Or(c.Queue.Name, "sender")
	c.Queue.Workers = cmp.Or(c.Queue.Workers, DefaultWorkers)
	return c
}

func (c Config) validate() error {
	switch {
	case !c.Provider.Signature.Traits().SignsBody:
		return fmt.Errorf("the provider %s does not sign the whole body, so it cannot protect events of your own", c.Provider.Name)
	case c.Limit.Concurrency < 0 || c.Limit.Rate < 0 || math.IsNaN(c.Limit.Rate):
		return errors.New("an endpoint's concurrency and rate cannot be negative")
	case c.MaxBody < 0 || c.Overlap < 0 || c.DisableAfter < 0:
		return errors.New("the body limit, the overlap and the time to disable cannot be negative")
	case c.Secret != "":
		_, err := c.Provider.Signature.KeysFor(c.Secret)
		return err
	}
	return nil
}

// Queue is the queue behind the sender. A job's ID is the event's, and its Key the endpoint's.
func (s *Sender) Queue() *queue.Queue { return s.queue }

// Shutdown stops the sender as [queue.Queue.Shutdown] does.
func (s *Sender) Shutdown(ctx context.Context) error {
	defer s.poster.Transport.CloseIdleConnections()
	return s.queue.Shutdown(ctx)
}
