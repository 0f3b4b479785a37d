package target

import (
	"cmp"
	"context"
	"net"

	"github.com/hookgauge/hookgauge/harness/config"
)

// DockerHost is the name under which containers may reach this machine.
const DockerHost = "host.docker.internal"

// Route says how a target reaches a server of the harness.
type Route struct {
	// Listen is the address for that server to listen on.
	Listen string
	// Host is the host for the URLs that the target is given.
	Host string
}

// RouteFrom works out the route before the target starts, given the configured
// listen address, which may be empty, as settings may be nil.
//
// A container cannot reach this machine's loopback, so for one the server moves
// from loopback to the address of Docker's bridge, and no wider.
func RouteFrom(ctx context.Context, settings *config.Start, listen string) (Route, error) {
	listen = cmp.Or(listen, Loopback(0))
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return Route{}, err
	}
	ip := net.ParseIP(host)
	everywhere, local := host == "" || ip.IsUnspecified(), host == "localhost" || ip.IsLoopback()
	inContainer := settings != nil && settings.InContainer()
	switch {
	case everywhere && !inContainer:
		return Route{Listen: listen, Host: "127.0.0.1"}, nil
	case !inContainer || (!everywhere && !local):
		return Route{Listen: listen, Host: host}, nil
	}
	if engine == nil {
		return Route{}, settings.Origin.Errorf("%w", errNoEngine)
	}
	route, err := engine.HostRoute(ctx)
	switch {
	case err != nil:
		return Route{}, settings.Origin.Errorf("%w", err)
	case route.Host == "":
		return Route{}, settings.Origin.Errorf("a rootless engine's containers cannot reach this machine's loopback, and it has no private address; " +
			"set listen (for a receiver, downstream.listen) to an address that they can reach")
	case route.Listen == "" || everywhere:
		return Route{Listen: listen, Host: route.Host}, nil
	default:
		return Route{Listen: net.JoinHostPort(route.Listen, port), Host: route.Host}, nil
	}
}
