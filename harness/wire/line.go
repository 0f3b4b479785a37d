package wire

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// Line sends ordinary requests one after another on a connection that it keeps, which load needs for
// speed. It is for one goroutine, and takes none of its client's turns.
type Line struct {
	// Resent counts the requests that were sent again because the kept connection turned out to be closed.
	Resent int

	ctx     context.Context
	client  *Client
	timeout time.Duration
	buffer  []byte

	conn    net.Conn
	answers answerReader
	unwatch func() bool
	// silent is set until the first byte of an answer comes.
	silent    bool
	last      Answer
	lastBytes []byte
}

// Line returns a line that lasts as long as ctx, on which each exchange may take timeout.
func (c *Client) Line(ctx context.Context, timeout time.Duration) *Line {
	return &Line{ctx: ctx, client: c, timeout: timeout}
}

// Send sends the request and reads the answer, whose Exchange holds only until the next Send.
func (l *Line) Send(request *signature.Request) Answer {
	head := l.client.appendHead(l.buffer[:0], request, Manner{})
	l.buffer = append(head, request.Body...) //nolint:gocritic // one buffer makes one write
	answer := Answer{Request: request, Began: time.Now(), head: l.buffer[:len(head)], timeout: l.timeout}
	kept := l.conn != nil
	l.silent = true
	err := l.exchange(&answer)
	if err != nil && kept && l.silent && !os.IsTimeout(err) && l.ctx.Err() == nil {
		l.Resent++
		err = l.exchange(&answer)
	}
	if os.IsTimeout(err) {
		err = context.DeadlineExceeded
	}
	if err != nil {
		answer.Err = cmp.Or(l.ctx.Err(), err)
	}
	answer.Elapsed = time.Since(answer.Began)
	return answer
}

func (l *Line) exchange(answer *Answer) error {
	deadline := answer.Began.Add(l.timeout)
	if l.conn == nil {
		ctx, cancel := context.WithDeadline(l.ctx, deadline)
		defer cancel()
		conn, err := l.client.dial(ctx)
		if err != nil {
			return err
		}
		l.conn, l.answers, l.unwatch = conn, newAnswerReader(conn), context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	}
	// Whatever stops these two stops the read too, unless the server has answered early.
	_ = l.conn.SetDeadline(deadline)
	_, err := l.conn.Write(l.buffer)
	answer.Connected, answer.SentWhole = true, err == nil
	// While the other lines take their turn the answer often arrives, which saves a read that would only block.
	runtime.Gosched()
	reusable, err := l.read(answer)
	if !reusable || !answer.SentWhole {
		l.Close()
	}
	return err
}

// read parses an answer unless it repeats the last one byte for byte, as most do under load.
func (l *Line) read(answer *Answer) (reusable bool, err error) {
	l.answers.limited.N = maxAnswer
	in := l.answers.buffered
	if _, err := in.Peek(1); err != nil {
		return false, err
	}
	l.silent = false
	arrived, _ := in.Peek(in.Buffered()) // what is buffered cannot fail, here or below
	if bytes.Equal(arrived, l.lastBytes) {
		answer.Status, answer.Header, answer.Body = l.last.Status, l.last.Header, l.last.Body
		_, _ = in.Discard(len(arrived))
		return true, nil
	}
	l.lastBytes = append(l.lastBytes[:0], arrived...)
	reusable, err = l.answers.read(answer)
	l.last = *answer
	if cameInPieces := l.answers.limited.N < maxAnswer; cameInPieces || !reusable {
		l.lastBytes = l.lastBytes[:0]
	}
	return reusable, err
}

// Close ends the kept connection, if there is one.
func (l *Line) Close() {
	if l.conn != nil {
		l.unwatch()
		_ = l.conn.Close()
		l.conn = nil
	}
}
