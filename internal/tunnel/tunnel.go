// Package tunnel connects through a proxy.
package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// Dial connects to the address through an HTTP, HTTPS or SOCKS proxy. The TLS settings may be nil.
func Dial(ctx context.Context, through *url.URL, address string, settings *tls.Config) (net.Conn, error) {
	var dialer proxy.ContextDialer = new(net.Dialer)
	switch through.Scheme {
	case "http":
	case "https":
		dialer = &tls.Dialer{Config: TLSFor(through, settings)}
	default:
		socks, err := proxy.FromURL(through, proxy.Direct)
		if dialer, canCancel := socks.(proxy.ContextDialer); canCancel {
			return dialer.DialContext(ctx, "tcp", address)
		}
		return nil, err
	}
	conn, err := dialer.DialContext(ctx, "tcp", AddressOf(through))
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err = connect(conn, through.User, address); !keep() || err != nil {
		_ = conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

func connect(conn net.Conn, user *url.Userinfo, address string) error {
	const longestAnswer = 64 << 10
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": {"hookgauge"}}}
	if user != nil {
		request.Header.Set("Proxy-Authorization", Basic(user))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(byteByByte{io.LimitReader(conn, longestAnswer)}), request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && answer.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d to CONNECT; NO_PROXY lists the hosts to reach without it", answer.StatusCode)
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

// AddressOf is the host and port to dial for an HTTP or HTTPS server.
func AddressOf(server *url.URL) string {
	return net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), map[string]string{"http": "80", "https": "443"}[server.Scheme]))
}

// TLSFor copies the settings, which may be nil, for a connection to the server.
func TLSFor(server *url.URL, settings *tls.Config) *tls.Config {
	config := cmp.Or(settings, &tls.Config{MinVersion: tls.VersionTLS12}).Clone()
	config.ServerName = server.Hostname()
	return config
}
