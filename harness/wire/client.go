// Package wire sends HTTP/1.1 requests exactly as they are written, each on a connection of its own.
//
// net/http would respell header names, refuse odd bytes and hide how a body is framed, and a reused
// connection lets one refused request spoil the next. Redirects are never followed. A proxy is only
// used as a tunnel for HTTPS.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/internal/tunnel"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// RemoteConnections is the most connections that a Client opens to a host that is not loopback.
const RemoteConnections = 4

const (
	// loopbackConnections keeps a slow target's queue short enough for its answers to come in time.
	loopbackConnections = 32
	// Development servers often queue only five connections, and one more costs a second's delay. So a
	// request holds one of a few turns until it is answered or has had time to be accepted.
	loopbackTurns = 5
	acceptTime    = 10 * time.Millisecond
	redialAfter   = 100 * time.Millisecond
)

// Client sends requests to one host. It is safe for concurrent use.
type Client struct {
	url      *url.URL
	tls      *tls.Config
	proxy    *url.URL
	headers  signature.Headers
	loopback bool
	open     chan struct{}
	turns    chan struct{}
}

// ParseURL reads the URL of a target, and says what is wrong with a bad one without repeating its credentials.
func ParseURL(raw string) (*url.URL, error) {
	if strings.TrimSpace(raw) == "" {
		return nil, errors.New("the target's URL is empty")
	}
	if !strings.HasPrefix(raw, "http://") && !strings.HasPrefix(raw, "https://") {
		return nil, errors.New("the target's URL must start with http:// or https://")
	}
	parsed, err := url.Parse(raw)
	if err != nil {
		return nil, errors.New("the target's URL is malformed: check its port, and write # / ? and % in a password as %23 %2F %3F and %25")
	}
	if parsed.Hostname() == "" {
		return nil, errors.New("the target's URL has no host")
	}
	return parsed, nil
}

// IsLoopback reports whether a host name or address is this machine's loopback.
func IsLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// NewClient returns a client for the URL. The headers, such as a gateway's credentials, go with every request.
func NewClient(rawURL string, config *tls.Config, headers signature.Headers) (*Client, error) {
	parsed, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	client := &Client{url: parsed, tls: config, headers: headers, loopback: IsLoopback(parsed.Hostname())}
	client.open, client.turns = make(chan struct{}, RemoteConnections), make(chan struct{}, loopbackTurns)
	if client.loopback {
		client.open = make(chan struct{}, loopbackConnections)
	}
	if client.proxy, err = ProxyFor(parsed); err != nil {
		return nil, err
	}
	return client, nil
}

// URL is where the client sends, without user info: the URL that a provider would sign.
func (c *Client) URL() string {
	public := *c.url
	public.User, public.Fragment = nil, ""
	return public.String()
}

// String is the URL in a form that holds no secret.
func (c *Client) String() string { return mask.ShowURL(c.URL()) }

// Loopback reports whether the host is this machine.
func (c *Client) Loopback() bool { return c.loopback }

// Connections is the most that the client has open at once.
func (c *Client) Connections() int { return cap(c.open) }

// SetConnections changes that for a loopback host. No request may be under way.
func (c *Client) SetConnections(most int) {
	if c.loopback {
		c.open = make(chan struct{}, most)
	}
}

// takeTurn waits until another connection may be opened.
func (c *Client) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case c.open <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.turns <- struct{}{} // every turn expires
	expiry := time.AfterFunc(acceptTime, func() { <-c.turns })
	return func() {
		if expiry.Stop() {
			<-c.turns
		}
		<-c.open
	}, nil
}

func (c *Client) connect(ctx context.Context) (net.Conn, error) {
	address := tunnel.AddressOf(c.url)
	if c.proxy != nil {
		return c.tunnel(ctx, address)
	}
	var dialer net.Dialer
	if c.loopback {
		// Loopback connects at once unless the queue is full, and then the kernel would wait a second.
		dialer.Timeout = redialAfter
	}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	for c.loopback && os.IsTimeout(err) && ctx.Err() == nil {
		conn, err = dialer.DialContext(ctx, "tcp", address)
	}
	return conn, err
}

func (c *Client) dial(ctx context.Context) (net.Conn, error) {
	conn, err := c.connect(ctx)
	if err != nil || c.url.Scheme == "http" {
		return conn, err
	}
	secured := tls.Client(conn, tunnel.TLSFor(c.url, c.tls))
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}
