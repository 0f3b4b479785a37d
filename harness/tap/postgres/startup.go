package postgres

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"

	"github.com/hookgauge/hookgauge/harness/tap"
)

// The codes that open a connection.
const (
	cancelRequest = 80877102
	sslRequest    = 80877103
	gssRequest    = 80877104

	openingSize  = 8
	tlsHandshake = 0x16
)

func serve(link *tap.Link) error {
	refusedTLS := false
	for {
		first, err := link.Up.Peek(1)
		switch {
		case err != nil && refusedTLS:
			link.Complain(tap.ErrTLS)
			return err
		case err != nil:
			return err
		case first[0] == tlsHandshake:
			return link.PassThrough(tap.ErrTLS)
		case first[0] != 0:
			return link.PassThrough(tap.ErrForeign)
		}
		opening, err := link.Up.Peek(openingSize)
		if err != nil {
			return err
		}
		size, code := int(binary.BigEndian.Uint32(opening)), binary.BigEndian.Uint32(opening[4:])
		_, secured := link.Server.(*tls.Conn)
		switch {
		case code == sslRequest && link.InsistsOnTLS() && !secured:
			return link.PassThrough(tap.ErrTLS)
		case code == sslRequest, code == gssRequest:
			// A client that only prefers TLS now goes on without.
			_, _ = link.Up.Discard(openingSize)
			refusedTLS = refusedTLS || code == sslRequest
			link.Down.Send([]byte{'N'})
			if err := link.Down.Out.Flush(); err != nil {
				return err
			}
		case code == cancelRequest:
			return link.PassThrough(nil)
		case code>>16 == 3 && size >= openingSize:
			var startup bytes.Buffer
			if err := link.Up.Take(&startup, size); err != nil {
				return err
			}
			link.Understood()
			link.Up.Send(startup.Bytes())
			return (&connection{Link: link}).serve()
		default:
			return link.PassThrough(tap.ErrForeign)
		}
	}
}
