package target

import (
	"context"
	"net"
	"runtime"

	"github.com/moby/moby/client"

	"github.com/hookgauge/hookgauge/harness/config"
)

const dockerHost = "host.docker.internal"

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
	if listen == "" {
		listen = loopback(0)
	}
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return Route{}, err
	}
	ip := net.ParseIP(host)
	everywhere, local := host == "" || ip.IsUnspecified(), host == "localhost" || ip.IsLoopback()
	inContainer := settings != nil && settings.Command == ""
	switch {
	case everywhere && !inContainer:
		return Route{Listen: listen, Host: "127.0.0.1"}, nil
	case !inContainer || (!everywhere && !local):
		return Route{Listen: listen, Host: host}, nil
	}
	gateway, err := bridgeAddress(ctx)
	switch {
	case err != nil:
		return Route{}, settings.Origin.Errorf("%w", err)
	case gateway == "":
		return Route{Listen: listen, Host: dockerHost}, nil
	case everywhere:
		return Route{Listen: listen, Host: gateway}, nil
	default:
		return Route{Listen: net.JoinHostPort(gateway, port), Host: gateway}, nil
	}
}

// bridgeAddress is this machine's address on Docker's bridge. It is empty where
// Docker runs in a virtual machine, which forwards dockerHost to loopback.
func bridgeAddress(ctx context.Context) (string, error) {
	provider, err := connect(ctx)
	if err != nil {
		return "", err
	}
	defer provider.Close()
	if runtime.GOOS != "linux" {
		return "", nil
	}
	bridge, err := provider.Client().NetworkInspect(ctx, "bridge", client.NetworkInspectOptions{})
	if err != nil {
		return "", err
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return "", err
	}
	for _, address := range own {
		ip, _, _ := net.ParseCIDR(address.String()) // nil for any other kind of address
		for _, subnet := range bridge.Network.IPAM.Config {
			// A fresh daemon leaves the gateway out, and then it is the subnet's first address.
			if ip.String() == subnet.Gateway.String() || (!subnet.Gateway.IsValid() && ip.String() == subnet.Subnet.Masked().Addr().Next().String()) {
				return ip.String(), nil
			}
		}
	}
	return "", nil
}
