package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reports"
)

// Operation is one run of a control, and the calls that it causes.
type Operation struct {
	sc     *Scenario
	kind   Kind
	values control.Values
	route  *scripted.Route
	ok     scripted.Reply
	// earlier counts the route's calls that belong to earlier operations.
	earlier int
	// running ends when the control has returned.
	running context.Context
	end     func()

	mu       sync.Mutex
	script   scripted.Script
	follows  succession
	count    int
	returned time.Time
	failure  error
	outcome  *Outcome
}

// Outcome is what an operation did.
type Outcome struct {
	Kind Kind
	// Calls are all that arrived at the endpoint. Attempts are those that the script answered: the
	// operation's own call and its retries, or every read of a fan-out.
	Calls, Attempts []scripted.Call
	// Returned is when the control ended, or zero if it had not.
	Returned time.Time
	// Failure is set if the control reported one.
	Failure error
	// Cut is set if the operation's next attempt could not be waited for.
	Cut bool
	// Skipped holds, for each gap between attempts, the time that the advance control made pass in it.
	Skipped []time.Duration
}

// Gaps are the times between the attempts, as the app knew them.
func (o Outcome) Gaps() []time.Duration {
	gaps := backoff.Gaps(o.Attempts)
	for i, skipped := range o.Skipped {
		gaps[i] += skipped
	}
	return gaps
}

// Last is the latest attempt.
func (o Outcome) Last() scripted.Call { return o.Attempts[len(o.Attempts)-1] }

// Detached reports whether the control returned without waiting for an answer, as one that only queues the work does.
func (o Outcome) Detached() bool {
	if len(o.Attempts) == 0 {
		return false
	}
	ended := o.Last().Ended()
	return o.Failure == nil && !o.Returned.IsZero() && (ended.IsZero() || o.Returned.Before(ended))
}

// launch runs a control, and reports whether a call came. Once the control has reported success,
// it waits for one until the app has been silent for linger.
func (op *Operation) launch(trigger *control.Control, script scripted.Script, linger time.Duration) bool {
	sc := op.sc
	called, over, err := sc.turns.take(sc.Ctx)
	if err != nil {
		sc.Abort(err)
	}
	defer called()
	if sc.stuck.Load() && !sc.Alone() { // it would only keep the next from its turn
		over()
		sc.GiveUp("the app no longer calls a healthy API; see client/retry/after-failures")
	}
	op.script, op.earlier, op.follows = script, len(op.route.Calls()), op.sc.succession(op.kind)
	op.route.SetScript(op.answer)

	ctx, cancel := context.WithCancel(sc.Ctx)
	running, returned := context.WithCancel(context.Background())
	op.running, op.end = running, sync.OnceFunc(func() { op.conclude(); cancel(); over() })
	sc.Defer(op.end)
	sc.Log(reports.Control, "%s", op.kind)
	go func() {
		defer returned()
		_, err := trigger.Run(ctx, op.values)
		if ctx.Err() == nil {
			op.mu.Lock()
			defer op.mu.Unlock()
			op.returned, op.failure = time.Now(), err
		}
	}()
	return op.awaitFirst(linger)
}

// answer closes every connection: a transport silently repeats a call that fails on a reused one,
// which would make the count of attempts depend on what other scenarios had left in the pool.
func (op *Operation) answer(call scripted.Call, _ int) scripted.Reply {
	op.sc.Progress.Beat()
	op.sc.hideCredentials(call)
	if asksForToken(call) {
		return op.sc.issuer.grant().ThenClose()
	}
	op.mu.Lock()
	script := op.script
	if op.follows.admits(call) {
		op.count++
	} else {
		script = nil
	}
	nth := op.count
	op.mu.Unlock()
	if script == nil {
		return op.OK()
	}
	reply := script(call, nth)
	if reply.Success() {
		reply = op.ok.After(reply.Delay).WithHeader("Cache-Control", cmp.Or(reply.Header.Get("Cache-Control"), "no-store"))
	}
	return reply.ThenClose()
}

// Outcome is what the operation has done so far, or had done when it was ended.
func (op *Operation) Outcome() Outcome {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.outcome != nil {
		return *op.outcome
	}
	outcome := Outcome{Kind: op.kind, Calls: op.route.Calls()[op.earlier:], Returned: op.returned, Failure: op.failure}
	follows := op.sc.succession(op.kind)
	for _, call := range outcome.Calls {
		if follows.admits(call) {
			if len(outcome.Attempts) > 0 && op.sc.Advances() {
				outcome.Skipped = append(outcome.Skipped, op.sc.Skipped(outcome.Last().Arrived, call.Arrived))
			}
			outcome.Attempts = append(outcome.Attempts, call)
		}
	}
	return outcome
}

// conclude fixes the outcome, and makes the API healthy so that whatever is still at work can end.
func (op *Operation) conclude() {
	outcome := op.Outcome()
	op.mu.Lock()
	op.outcome, op.script = &outcome, nil
	op.mu.Unlock()
	for _, call := range outcome.Calls {
		op.sc.LogAt(call.Arrived, reports.Call, "%s", call)
		if call.Ended().IsZero() {
			op.route.Disconnect(call)
		}
	}
	switch {
	case outcome.Failure != nil:
		op.sc.LogAt(outcome.Returned, reports.Control, "%s failed: %v", op.kind, cause(outcome.Failure))
	case !outcome.Returned.IsZero():
		op.sc.LogAt(outcome.Returned, reports.Control, "%s reported success", op.kind)
	}
}

// cause leaves out where a control is configured, which a timeline need not repeat.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return cause(inner)
	}
	return err
}

// Abandon ends the operation where it stands.
func (op *Operation) Abandon() Outcome {
	op.end()
	return op.Outcome()
}

// Variation is how a second operation at an endpoint differs from the first.
type Variation int

// The variations.
const (
	Identical   Variation = iota // the same event, delivered again
	NewEvent                     // another event about the same object
	OtherObject                  // another event about another object
)

// Repeat runs the control again for the same endpoint, to its end. The outcome may have no attempts.
func (op *Operation) Repeat(variation Variation, script scripted.Script) Outcome {
	next := op.successor()
	if variation != Identical {
		next.values.EventID = newID("evt_")
	}
	if variation == OtherObject {
		next.values.ObjectID = newID("obj_")
	}
	var linger time.Duration
	switch {
	case op.sc.Baseline[op.kind].Detached():
		linger = queueing
	case op.sc.Confirming:
		linger = queueing / 8
	}
	next.launch(op.sc.controls[op.kind], script, linger)
	return next.Finish()
}

// Redrive has the app make the operation's call again, to a healthy API. The outcome may have no attempts.
func (op *Operation) Redrive() Outcome {
	next := op.successor()
	next.launch(op.sc.RedriveControl(), nil, queueing)
	return next.Finish()
}

func (op *Operation) successor() *Operation {
	op.end()
	return &Operation{sc: op.sc, kind: op.kind, values: op.values, route: op.route, ok: op.ok}
}

// DeadLetters counts the operation's dead letters, giving the app a moment to store one.
func (op *Operation) DeadLetters() int {
	return op.sc.AwaitDeadLetter(op.sc.Scene, op.values, session.Within(queueing))
}

// OK is the successful answer that the app needs to hear.
func (op *Operation) OK() scripted.Reply { return op.ok.ThenClose() }
