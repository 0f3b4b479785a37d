package fuzz

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// Receiver is a deployed receiver as a target. A 2xx accepts, a 5xx or no answer is a crash, and
// any other status refuses.
type Receiver struct{ Client *wire.Client }

// URL implements Target.
func (r Receiver) URL() string { return r.Client.URL() }

// busyPause is the rest that a receiver gets after saying that it is busy.
const busyPause = 200 * time.Millisecond

// Judge implements Target.
func (r Receiver) Judge(ctx context.Context, cases []provider.Case) ([]Answer, error) {
	answers := make([]Answer, len(cases))
	var senders errgroup.Group
	senders.SetLimit(wire.RemoteConnections)
	for i, c := range cases {
		senders.Go(func() (err error) {
			answers[i], err = r.answer(ctx, c)
			return err
		})
	}
	if err := senders.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}

func (r Receiver) answer(ctx context.Context, c provider.Case) (Answer, error) {
	got := r.Client.Send(ctx, c.Request(), wire.Manner{Timeout: answerTimeout})
	answer := Answer{Outcome: Rejected, Detail: got.String()}
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case !got.Connected:
		return answer, fmt.Errorf("the receiver cannot be reached: %s", got.Problem())
	case got.Accepted():
		answer.Outcome = Accepted
	case got.Busy():
		answer.Outcome = Undecided
		time.Sleep(busyPause)
	case got.Status == 0 && !got.SentWhole: // it hung up on a large body
	case got.Crashed():
		answer.Outcome, answer.Costly = Crashed, got.TimedOut()
	}
	if exchange := got.Exchange(); exchange != nil {
		answer.Response = exchange.Response
	}
	return answer, nil
}
