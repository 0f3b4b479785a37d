package fuzz

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// baselineTries allows for a verifier that refuses some signatures only, which is a finding and
// no reason to stop.
const baselineTries = 24

// checkBaseline fails unless a plain, correctly signed event is accepted.
func (c *campaign) checkBaseline(ctx context.Context) error {
	var answer Answer
	for try := 0; try < baselineTries && !answer.Costly; try++ {
		var err error
		if answer, err = c.trySigned(ctx, c.own, c.own.signer.Sign); err != nil || answer.Outcome == Accepted {
			return err
		}
	}
	refused := fmt.Sprintf("a plain, correctly signed %s event is not accepted (%s)", c.provider.Name, answer.words())
	for _, mistake := range c.own.mistakes {
		if answer.Costly {
			break
		}
		var err error
		answer, err = c.trySigned(ctx, c.own, func(r *signature.Request, at time.Time) error {
			if !mistake.Sign(r, at) {
				return errNoDifference
			}
			return nil
		})
		if err == nil && answer.Outcome == Accepted {
			return fmt.Errorf("%s; the verifier accepts it when %s", refused, mistake.Description)
		}
	}
	return fmt.Errorf("%s; check the provider and the secret", refused)
}

var errNoDifference = errors.New("the mistake makes no difference")

// takesSecretFromCase reports whether the verifier uses the secret that each case tells it, as
// opposed to one of its own. It tries a few, since the verifier may fail on some.
func (c *campaign) takesSecretFromCase(ctx context.Context) (bool, error) {
	if c.live || c.traits.Asymmetric {
		return false, nil
	}
	for range tries {
		keys, err := generateKeyring(c.scheme)
		if err != nil {
			return false, err
		}
		answer, err := c.trySigned(ctx, keys, keys.signer.Sign)
		if err != nil || answer.Outcome == Accepted || answer.Costly {
			return answer.Outcome == Accepted, err
		}
	}
	return false, nil
}

// trySigned sends one fresh event.
func (c *campaign) trySigned(ctx context.Context, keys *keyring, sign func(*signature.Request, time.Time) error) (Answer, error) {
	r := c.newEvent().Request(c.url, 1)
	if err := sign(r, time.Now()); err != nil {
		return Answer{}, err
	}
	answers, err := c.judge(ctx, []trial{{cases: []provider.Case{c.newCase(keys, r)}}})
	if err != nil {
		return Answer{}, err
	}
	return answers[0], nil
}
