package wire

import (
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
	err := l.exchange(&answer)
	if err != nil && kept && l.answers.limited.N == maxAnswer && !os.IsTimeout(err) && l.ctx.Err() == nil {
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
	reusable, err := l.answers.read(answer)
	if !reusable || !answer.SentWhole {
		l.Close()
	}
	return err
}

// Close ends the kept connection, if there is one.
func (l *Line) Close() {
	if l.conn != nil {
		l.unwatch()
		_ = l.conn.Close()
		l.conn = nil
	}
}
