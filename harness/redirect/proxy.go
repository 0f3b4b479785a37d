package redirect

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/hookgauge/hookgauge/internal/tunnel"
)

const proxyUser = "hookgauge"

func refuse(caller net.Conn, status int) {
	fmt.Fprintf(caller, "HTTP/1.1 %d %s\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status, http.StatusText(status))
}

// proxy serves one request to an HTTPS proxy. A host that is not listed is reached as it would have been without it.
func (g *Gateway) proxy(ctx context.Context, caller buffered) {
	request, err := http.ReadRequest(caller.reader)
	if err != nil {
		return
	}
	listed := g.lists(request.URL.Hostname())
	allowed := subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(tunnel.Basic(url.UserPassword(proxyUser, g.password)))) == 1
	const established = "HTTP/1.1 200 OK\r\n\r\n"
	switch {
	case !listed && !allowed:
		refuse(caller, http.StatusProxyAuthRequired)
	case request.Method != http.MethodConnect:
		g.forward(ctx, caller, request, listed)
	case listed:
		_, _ = io.WriteString(caller, established)
		g.toDownstream(ctx, tls.Server(caller, g.tls))
	default:
		far, err := g.tunnel(ctx, request.URL.Host)
		if err != nil {
			refuse(caller, http.StatusBadGateway)
			return
		}
		_, _ = io.WriteString(caller, established)
		splice(caller, far)
	}
}

// forward serves a client, such as axios, that gives a proxy the whole https URL in place of a CONNECT.
func (g *Gateway) forward(ctx context.Context, caller net.Conn, request *http.Request, listed bool) {
	request.Header.Del("Proxy-Authorization")
	request.Close = true
	if listed {
		if far, err := dial(ctx, g.downstream); err == nil {
			_ = request.Write(far) // splice notices a broken connection
			splice(caller, far)
		}
		return
	}
	request.RequestURI = ""
	transport := &http.Transport{DisableCompression: true, Proxy: func(r *http.Request) (*url.URL, error) { return g.upstreamFor(r.URL) }}
	answer, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		refuse(caller, http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	answer.ProtoMajor, answer.ProtoMinor, answer.Close = 1, 1, true
	_ = answer.Write(caller)
}

func (g *Gateway) upstreamFor(address *url.URL) (*url.URL, error) {
	if choose := g.upstream.Load(); choose != nil {
		return (*choose)(address)
	}
	return nil, nil
}

func (g *Gateway) tunnel(ctx context.Context, address string) (net.Conn, error) {
	upstream, err := g.upstreamFor(&url.URL{Scheme: "https", Host: address})
	switch {
	case err != nil:
		return nil, err
	case upstream == nil:
		return dial(ctx, address)
	}
	return tunnel.Dial(ctx, upstream, address, nil)
}
