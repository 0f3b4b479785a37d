package target

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Loopback is the address of a port on 127.0.0.1.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// claims keep other runs on this machine from a port while its target has yet to bind it, or is down: they would judge
// each other's targets. A claim is the next UDP port, held until the process ends. The target may want its own for HTTP/3.
var claims sync.Map

// FreePort picks below the range of outgoing connections, so that none of them
// can take the port while a killed target is down.
func FreePort() (port int, err error) {
	const first, count, tries = 15000, 8500, 200
	for range tries {
		port = first + 2*rand.IntN(count)
		if err = claim(port); err == nil {
			return port, nil
		}
	}
	return 0, errors.Join(errors.New("found no free port"), err)
}

func claim(port int) error {
	held, err := net.ListenPacket("udp", Loopback(port+1))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", Loopback(port))
	if err != nil {
		return errors.Join(err, held.Close())
	}
	claims.Store(port, held) // or the collector would close it
	return listener.Close()
}
