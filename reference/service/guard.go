package service

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Protect returns a site that only its operator can use. With a token, requests
// need "Authorization: Bearer TOKEN". Without one the listener must be on loopback
// or a Unix socket, and requests that a web page could make are refused.
// [HealthPath] is open either way.
func Protect(listener net.Listener, token string, handler http.Handler) (Site, error) {
	tcp, isTCP := listener.Addr().(*net.TCPAddr)
	var guarded http.Handler
	switch token = strings.TrimSpace(token); {
	case token != "":
		guarded = requireToken(token, handler)
	case !isTCP:
		guarded = handler
	case tcp.IP.IsLoopback():
		guarded = requireLocalHost(http.NewCrossOriginProtection().Handler(handler))
	default:
		return Site{}, fmt.Errorf("%s is not a loopback address, so it needs a token", tcp)
	}
	return Site{listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == HealthPath {
			handler.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})}, nil
}

func requireToken(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			Refuse(w, http.StatusUnauthorized, "want the header Authorization: Bearer TOKEN")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// requireLocalHost stops a page whose own name has been pointed at loopback.
func requireLocalHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(host); !address.IsLoopback() && !strings.EqualFold(host, "localhost") {
			Refuse(w, http.StatusForbidden, "without a token, only requests addressed to localhost are served")
			return
		}
		next.ServeHTTP(w, r)
	})
}
