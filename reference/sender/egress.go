package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"

	"github.com/hookgauge/hookgauge/internal/tunnel"
	"github.com/hookgauge/hookgauge/reference/service"
)

// egress makes the connections of a sender that refuses private addresses. A proxy is
// given the very address that was checked, never a name that it could resolve otherwise.
type egress struct {
	allowed  func(netip.Addr) bool
	lookUp   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	proxyFor func(*url.URL) (*url.URL, error)
}

// routeKey finds in a dial's context the route of the request that caused it.
type routeKey struct{}

type route struct {
	proxy *url.URL // nil for none
	// relayed says that the transport itself speaks to the proxy, so that is what it dials.
	relayed bool
}

// guard makes a transport connect through e.
func (e egress) guard(transport *http.Transport) {
	transport.DialContext = e.dial
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if way, _ := r.Context().Value(routeKey{}).(route); way.relayed {
			return way.proxy, nil
		}
		return nil, nil
	}
}

// plan returns the context with which to send to target.
func (e egress) plan(ctx context.Context, target string) (context.Context, error) {
	parsed, err := service.ParseURL(target)
	if err != nil {
		return nil, err
	}
	through, err := e.proxyFor(parsed)
	if err != nil {
		return nil, errors.New("the proxy in the environment is not a URL")
	}
	if through == nil {
		return ctx, nil
	}
	// A URL that holds an address leaves the proxy nothing to resolve.
	address, notAnAddress := netip.ParseAddr(parsed.Hostname())
	if notAnAddress == nil && !e.allowed(address) {
		return nil, ErrPrivateAddress
	}
	return context.WithValue(ctx, routeKey{}, route{through, notAnAddress == nil}), nil
}

func (e egress) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, service.DialTimeout)
	defer cancel()
	way, _ := ctx.Value(routeKey{}).(route)
	switch {
	case way.proxy == nil:
		return (&net.Dialer{Control: e.refusePrivate}).DialContext(ctx, network, address)
	case way.relayed:
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := e.lookUp(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = ErrPrivateAddress
	// IPv4 comes first, as many proxies have nothing else.
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return cmp.Compare(a.Unmap().BitLen(), b.Unmap().BitLen()) })
	for _, checked := range addresses {
		if !e.allowed(checked) {
			continue
		}
		var conn net.Conn
		if conn, err = tunnel.Dial(ctx, way.proxy, net.JoinHostPort(checked.Unmap().String(), port), nil); err == nil {
			return conn, nil
		}
		err = fmt.Errorf("the proxy: %w", err)
	}
	return nil, err
}

// refusePrivate is a dialer's Control. It sees the very address about to be
// connected to, so no spelling and no change in DNS can get past it.
func (e egress) refusePrivate(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !e.allowed(target.Addr()) {
		return ErrPrivateAddress
	}
	return nil
}
