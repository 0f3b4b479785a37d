package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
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
	conn, err := Tunnel(ctx, c.proxy, address, c.tls)
	if err != nil {
		// Not wrapped: a refusal by the proxy must not read as one by the target.
		return nil, fmt.Errorf("the proxy %s of HTTPS_PROXY: %s", c.proxy.Host, err.Error())
	}
	return conn, nil
}

// Tunnel connects to the address through an HTTP, HTTPS or SOCKS proxy. The TLS settings may be nil.
func Tunnel(ctx context.Context, through *url.URL, address string, settings *tls.Config) (net.Conn, error) {
	if through.Scheme != "http" && through.Scheme != "https" {
		socks, err := proxy.FromURL(through, nil)
		if dialer, canCancel := socks.(proxy.ContextDialer); canCancel {
			return dialer.DialContext(ctx, "tcp", address)
		}
		return nil, err
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", addressOf(through))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn := raw
	if through.Scheme == "https" {
		conn = tls.Client(raw, tlsFor(through, settings))
	}
	if err := askForTunnel(conn, address, through.User); err != nil {
		_ = raw.Close()
		return nil, err
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, address string, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": {"hookgauge"}}}
	if user != nil {
		request.Header.Set("Proxy-Authorization", Basic(user))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d to CONNECT; NO_PROXY lists the hosts to reach without it", response.StatusCode)
	}
	return err
}

// byteByByte keeps a buffer from reading ahead into what the far end sends through the tunnel.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// Basic is the value of an Authorization header for the user.
func Basic(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

func addressOf(server *url.URL) string {
	return net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme]))
}

func tlsFor(server *url.URL, settings *tls.Config) *tls.Config {
	config := cmp.Or(settings, &tls.Config{MinVersion: tls.VersionTLS12}).Clone()
	config.ServerName = server.Hostname()
	return config
}
