package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/hookgauge/hookgauge/internal/tunnel"
)

// ProxyFor follows HTTPS_PROXY and NO_PROXY. A plain request goes direct, since a proxy would rewrite it.
func ProxyFor(target *url.URL) (*url.URL, error) {
	if target.Scheme != "https" {
		return nil, nil
	}
	through, err := httpproxy.FromEnvironment().ProxyFunc()(target)
	if err != nil {
		return nil, errors.New("HTTPS_PROXY is not a URL such as http://proxy.example:3128")
	}
	return through, nil
}

// tunnel connects to the address through the client's proxy.
func (c *Client) tunnel(ctx context.Context, address string) (net.Conn, error) {
	conn, err := tunnel.Dial(ctx, c.proxy, address, c.tls)
	if err != nil {
		// Not wrapped: a refusal by the proxy must not read as one by the target.
		return nil, fmt.Errorf("the proxy %s of HTTPS_PROXY: %s", c.proxy.Host, err.Error())
	}
	return conn, nil
}
