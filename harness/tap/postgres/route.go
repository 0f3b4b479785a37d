// Package postgres taps the Postgres protocol. Import it for its side effect.
package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hookgauge/hookgauge/harness/database"
	"github.com/hookgauge/hookgauge/harness/tap"
)

func init() {
	tap.Register(tap.Protocol{Name: "Postgres", Route: route, Serve: serve}, database.Schemes(database.Postgres)...)
}

// serverSettings say how the server is reached, which is now the tap's business.
var serverSettings = []string{"host", "port", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword"}

func route(address *url.URL) (tap.Dialer, error) {
	query, own := address.Query(), url.Values{}
	for _, name := range serverSettings {
		if query.Has(name) {
			own[name] = query[name]
		}
	}
	config, err := pgconn.ParseConfig((&url.URL{Scheme: "postgres", Host: address.Host, Path: "/", RawQuery: own.Encode()}).String())
	if err != nil {
		return nil, errors.New("its host, port or TLS settings cannot be used")
	}
	// Some drivers refuse a setting that they do not know, so sslmode is only ever changed, and never added.
	if len(own) > 0 || query.Has("channel_binding") {
		for _, name := range append(serverSettings, "channel_binding") {
			query.Del(name)
		}
		if own.Has("sslmode") {
			query.Set("sslmode", "disable")
		}
		address.RawQuery = query.Encode()
	}
	dial := tap.Network(pgconn.NetworkAddress(config.Host, config.Port))
	if !slices.Contains([]string{"require", "verify-ca", "verify-full"}, own.Get("sslmode")) || config.TLSConfig == nil {
		return dial, nil
	}
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		secured, err := secure(ctx, conn, config.TLSConfig)
		if err != nil {
			_ = conn.Close()
		}
		return secured, err
	}, nil
}

func secure(ctx context.Context, conn net.Conn, config *tls.Config) (net.Conn, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	answer := make([]byte, 1)
	if _, err := conn.Write(encode(&pgproto3.SSLRequest{})); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(conn, answer); err != nil || answer[0] != 'S' {
		return nil, errors.New("the server offers no TLS, which sslmode demands")
	}
	secured := tls.Client(conn, config)
	return secured, secured.HandshakeContext(ctx)
}

func encode(message pgproto3.Message) []byte {
	encoded, _ := message.Encode(nil) // only a message of a gigabyte fails
	return encoded
}
