// Package mysql taps the protocol of MySQL and MariaDB. Import it for its side effect.
package mysql

import (
	"bytes"
	"encoding/binary"
	"net/url"

	"github.com/hookgauge/hookgauge/harness/database"
	"github.com/hookgauge/hookgauge/harness/tap"
)

func init() {
	tap.Register(tap.Protocol{Name: "MySQL", Route: route, Serve: serve}, database.Schemes(database.MySQL)...)
}

func route(address *url.URL) (tap.Dialer, error) { return tap.TCP(address, "3306"), nil }

// The capabilities that change how packets are read.
const (
	compress         = 1 << 5
	protocol41       = 1 << 9
	useTLS           = 1 << 11
	deprecateEOF     = 1 << 24
	optionalMetadata = 1 << 25
	zstd             = 1 << 26
	queryAttributes  = 1 << 27
	// cacheMetadata is among MariaDB's own, which are the upper half here.
	cacheMetadata = 1 << 36
)

// serve follows the login, whose packets it passes on unread but for the capabilities.
func serve(link *tap.Link) error {
	greeting, err := readPacket(link.Down)
	if err != nil {
		return err
	}
	// A client that only prefers TLS goes on without, if the server seems to have none.
	offered := readGreeting(greeting.payload(), !link.InsistsOnTLS())
	if link.Down.Send(greeting); link.Down.Out.Flush() != nil {
		return tap.ErrCut
	}

	header, err := link.Up.Peek(headerSize)
	if err != nil {
		link.Suspect(tap.ErrTLS) // such a client leaves on reading the greeting, but so does a probe of the port
		return err
	}
	if header[3] != 1 || header[2] != 0 {
		return link.PassThrough(tap.ErrForeign)
	}
	login, err := readPacket(link.Up)
	if err != nil {
		return err
	}
	link.Up.Send(login)
	const fixedPart = 32
	payload := login.payload()
	if len(payload) < fixedPart {
		return link.PassThrough(tap.ErrForeign)
	}
	asked := uint64(binary.LittleEndian.Uint32(payload)) | uint64(binary.LittleEndian.Uint32(payload[fixedPart-4:]))<<32
	switch agreed := asked & offered; {
	case asked&useTLS != 0:
		return link.PassThrough(tap.ErrTLS)
	case agreed&(compress|zstd) != 0:
		return link.PassThrough(tap.ErrCompressed)
	case agreed&protocol41 == 0, agreed&optionalMetadata != 0:
		return link.PassThrough(tap.ErrForeign)
	default:
		link.Understood()
		c := &connection{Link: link, capabilities: agreed}
		return c.Both(newClient(c).pump, (&server{connection: c}).pump)
	}
}

// readGreeting returns the server's capabilities, and may withdraw its offer of TLS.
func readGreeting(greeting []byte, withdrawTLS bool) uint64 {
	// After the version come the connection's id, eight bytes of the challenge, and a filler.
	const beforeFlags, upperFlags, mariaFlags, fixedPart = 1 + 4 + 8 + 1, 5, 14, 18
	flags := greeting[min(bytes.IndexByte(greeting, 0)+beforeFlags, len(greeting)):]
	if len(flags) < fixedPart || greeting[0] != 10 {
		return 0
	}
	if withdrawTLS {
		flags[1] &^= useTLS >> 8
	}
	read := binary.LittleEndian
	return uint64(read.Uint16(flags)) | uint64(read.Uint16(flags[upperFlags:]))<<16 | uint64(read.Uint32(flags[mariaFlags:]))<<32
}
