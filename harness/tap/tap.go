// Package tap stands between a target and its database or queue. A tap passes every byte on, tells a
// step.Recorder what it sees, and carries out the faults that it is given.
//
// A program links a protocol only by importing the package of that name below this one.
package tap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/step"
)

// Protocol is what a tap speaks.
type Protocol struct {
	// Name is for messages, such as "Postgres".
	Name string
	// Route returns how to reach the server of a URL, and changes the URL so that a client speaks without TLS.
	// Its errors must not quote the URL.
	Route func(*url.URL) (Dialer, error)
	// Serve carries one connection until either side ends it.
	Serve func(*Link) error
}

// Dialer connects to the real server.
type Dialer func(context.Context) (net.Conn, error)

var protocols = map[string]Protocol{}

// Register is for the init function of a protocol's package.
func Register(protocol Protocol, schemes ...string) {
	for _, scheme := range schemes {
		protocols[scheme] = protocol
	}
}

// goDSN finds the server in an address as Go's MySQL driver spells it.
var goDSN = regexp.MustCompile(`@tcp\(([^)]*)\)`)

// asURL takes "jdbc:" off an address, and makes a URL of a goDSN.
func asURL(address string) string {
	if server := goDSN.FindStringSubmatch(address); server != nil {
		return "mysql://" + server[1]
	}
	return strings.TrimPrefix(address, "jdbc:")
}

// protocolOf also knows SQLAlchemy's "postgresql+psycopg".
func protocolOf(address string) (Protocol, bool) {
	scheme, _, found := strings.Cut(asURL(address), "://")
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	protocol, known := protocols[scheme]
	return protocol, found && known
}

// Supports reports whether this program can tap the server at a URL.
func Supports(address string) bool {
	_, known := protocolOf(address)
	return known
}

// Options say what to tap.
type Options struct {
	// Name is the source of the tap's steps.
	Name string
	// URL is the real server's.
	URL string
	// Listen is the tap's address, and Host the name by which the target reaches it.
	Listen, Host string
	Steps        *step.Recorder
}

// Tap is a listening proxy. It is safe for concurrent use.
type Tap struct {
	Options
	protocol Protocol
	dial     Dialer
	address  string
	listener net.Listener
	stop     context.CancelFunc
	tasks    sync.WaitGroup

	connected, understood atomic.Bool
	trouble               atomic.Pointer[error]
}

// Open starts a tap. Its errors do not quote the URL, which may hold a password.
func Open(options Options) (*Tap, error) {
	protocol, known := protocolOf(options.URL)
	if !known {
		return nil, errors.New("this program links no tap for that kind of server")
	}
	bare := asURL(options.URL)
	address, err := url.Parse(bare)
	if err != nil {
		return nil, errors.New("it is not a URL; a special character in its password must be percent-encoded")
	}
	dial, err := protocol.Route(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	t := &Tap{Options: options, protocol: protocol, dial: dial, listener: listener, stop: stop}
	address.Host = net.JoinHostPort(options.Host, strconv.Itoa(t.Port()))
	t.address = strings.TrimSuffix(options.URL, bare) + address.String()
	if goDSN.MatchString(options.URL) {
		t.address = goDSN.ReplaceAllLiteralString(options.URL, "@tcp("+address.Host+")")
	}
	t.tasks.Go(func() { t.accept(ctx) })
	return t, nil
}

// Address is the URL for the target: the server's, with the tap in its place.
func (t *Tap) Address() string { return t.address }

// Port is the port on which the tap listens.
func (t *Tap) Port() int { return t.listener.Addr().(*net.TCPAddr).Port }

// Close ends every connection.
func (t *Tap) Close() {
	t.stop()
	_ = t.listener.Close()
	t.tasks.Wait()
}

func (t *Tap) accept(ctx context.Context) {
	for {
		app, err := t.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors: let some connections end
		default:
			t.connected.Store(true)
			t.tasks.Go(func() { t.carry(ctx, app) })
		}
	}
}

// TCP is the Dialer for a URL's host.
func TCP(address *url.URL, defaultPort string) Dialer {
	return Network("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), defaultPort)))
}

// Network is the Dialer for a plain address.
func Network(network, address string) Dialer {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, network, address) }
}
