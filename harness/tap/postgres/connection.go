package postgres

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/harness/tap"
)

const headerSize = 5

// connection is a link past its start-up message.
type connection struct {
	*tap.Link
	// pending holds each Query, Execute and Sync until the server has answered it.
	pending tap.Queue[request]
	// copying is set once the server has asked for the data of a COPY.
	copying atomic.Bool
}

// request is a message that the server answers with a result, with ReadyForQuery, or with both.
type request struct {
	runs, syncs bool
	unit        *step.Unit
	// ticket is nil for what is no step.
	ticket *step.Ticket

	answer          tap.Answer
	counted, change bool
	failed          bool
}

func (r *request) sabotaged() bool { return r != nil && r.ticket != nil && r.ticket.Fails() }

func (c *connection) serve() error {
	front := &frontend{connection: c, transactions: tap.Transactions{Link: c.Link}, statements: map[string]prepared{}, portals: map[string]portal{}}
	back := &backend{connection: c}
	return c.Both(func() error { return pump(c.Up, front.pass) }, func() error { return pump(c.Down, back.pass) })
}

// pump sends what pass makes of each message.
func pump(pipe *tap.Pipe, pass func(message []byte) ([]byte, error)) error {
	var message bytes.Buffer
	for {
		header, err := pipe.Peek(headerSize)
		if err != nil {
			return err
		}
		size := int(int32(binary.BigEndian.Uint32(header[1:])))
		if size < headerSize-1 {
			return tap.ErrForeign
		}
		message.Reset()
		if err := pipe.Take(&message, size+1); err != nil {
			return err
		}
		out, err := pass(message.Bytes())
		if err != nil {
			return err
		}
		pipe.Send(out)
	}
}

// spelled adds the text of those values that may be integers or UUIDs in binary form.
func spelled(values [][]byte) [][]byte {
	for _, value := range values {
		switch len(value) {
		case 4:
			values = append(values, strconv.AppendUint(nil, uint64(binary.BigEndian.Uint32(value)), 10))
		case 8:
			values = append(values, strconv.AppendUint(nil, binary.BigEndian.Uint64(value), 10))
		case 16:
			values = append(values, []byte(uuid.UUID(value).String()))
		}
	}
	return values
}
