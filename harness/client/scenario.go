package client

import (
	"net/http"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
)

// Scenario is one performance of a scenario against the client.
type Scenario struct {
	*scene.Scene
	*Run
}

// Enter joins a scene to the run.
func (r *Run) Enter(own *scene.Scene) *Scenario { return &Scenario{own, r} }

// Do has the app carry out one operation against a script, and follows it to its end.
func (sc *Scenario) Do(kind Kind, script scripted.Script) Outcome {
	return sc.Begin(kind, 1, script).Finish()
}

// Begin starts an operation at an endpoint of its own, and returns once its first call has arrived.
// Count is HOOKGAUGE_COUNT. A script's [scripted.OK] becomes the answer that the app needs to hear.
func (sc *Scenario) Begin(kind Kind, count int, script scripted.Script) *Operation {
	if sc.Confirming && sc.Shared() {
		sc.revive()
	}
	op := sc.prepare(kind, count)
	if !op.launch(sc.controls[kind], script, queueing) {
		if failure := op.Outcome().Failure; failure != nil {
			sc.refused.Store(sc.Shared())
			sc.GiveUp("the app made no call: %v", failure)
		}
		if sc.stuck.Load() {
			sc.GiveUp("the %s control neither called nor ended; see client/retry/after-failures", kind)
		}
		if !sc.Baseline[kind].Detached() {
			sc.dropped.Store(true)
		}
		sc.GiveUp("the %s control made no call", kind)
	}
	return op
}

// Drops reports whether the app has been seen to drop a call in silence.
func (r *Run) Drops() bool { return r.dropped.Load() }

// Several calls act for 0 to n-1: side by side, unless one operation's failures stop the app from making the next.
func (sc *Scenario) Several(n int, act func(i int)) {
	if !sc.Confirming || !sc.refused.Load() {
		sc.Parallel(n, act)
		return
	}
	for i := range n {
		act(i)
	}
}

// AwaitCalm waits until the other scenarios have started their operations, so that short gaps can be measured.
func (sc *Scenario) AwaitCalm() {
	const poll = 20 * time.Millisecond
	for sc.Sleep(poll); !sc.turns.idle(); {
		sc.Sleep(poll)
	}
}

// Declines reports whether the app now fails an operation without making its call, as an open circuit breaker does.
func (sc *Scenario) Declines() bool {
	if !sc.Shared() || sc.works() {
		return false
	}
	sc.refused.Store(true)
	return true
}

// GiveUpIfBreakerOpen ends a scenario that ran beside others if the app has declined to call: it may have held
// back the very retry that a check looks for. The scenario is then repeated alone.
func (sc *Scenario) GiveUpIfBreakerOpen() {
	if !sc.Confirming && sc.refused.Load() {
		sc.GiveUp("the app stopped calling while scenarios ran side by side")
	}
}

func (sc *Scenario) works() bool { return len(sc.Try(sc.Kinds()[0], nil).Attempts) > 0 }

// Try is Do for an app that may make no call, so that the outcome may have no attempts.
func (sc *Scenario) Try(kind Kind, script scripted.Script) Outcome {
	op := sc.prepare(kind, 1)
	op.launch(sc.controls[kind], script, queueing)
	return op.Finish()
}

// Lull gives an app that queues its work the time to start whatever is due: it lets a later operation through.
func (sc *Scenario) Lull() {
	// A remote app's turns may all be taken by operations that wait like this one.
	if !sc.Remote && sc.Baseline[sc.Kinds()[0]].Detached() {
		sc.works()
	} else {
		sc.Sleep(instant)
	}
}

// revive gets the app calling again after whatever earlier scenarios did to it.
func (sc *Scenario) revive() {
	if sc.down.Load() && sc.stuck.Load() {
		sc.GiveUp("the app no longer calls a healthy API; see client/retry/after-failures")
	}
	// What an app leaks adds up, so one that has hung starts afresh for each scenario.
	if sc.Exited() || sc.hung.Load() {
		sc.Restart()
	}
	restartable := sc.Started()
	for began := time.Now(); !sc.works(); sc.Sleep(max(50*time.Millisecond, time.Since(began)/10)) {
		sc.refused.Store(true)
		switch waited := time.Since(began); {
		case sc.down.Load(), sc.stuck.Load(), waited > sc.MaxWait:
			sc.down.Store(true)
			sc.GiveUp("the app no longer calls a healthy API")
		case restartable && waited > time.Second:
			sc.StartAgain(sc.Scene) // which closes a circuit breaker sooner than waiting does
			restartable = false
		}
	}
}

// prepare makes an operation with a fresh endpoint and fresh ids.
func (sc *Scenario) prepare(kind Kind, count int) *Operation {
	name := newID("")
	values := sc.Values
	// The name is not the last segment, so it survives whatever the app appends or resolves against the URL.
	values.EndpointURL, values.Count = sc.Values.DownstreamURL+"/"+name+"/api", count
	values.EventID, values.ObjectID, values.Text = newID("evt_"), newID("obj_"), awkwardText
	body := []byte(`{"id":"` + values.ObjectID + `","ok":true}`)
	if sc.Config.Response != "" {
		var err error
		if body, err = values.FillJSON(sc.Config.Response); err != nil {
			sc.Abort(err)
		}
	}
	return &Operation{
		sc: sc, kind: kind, values: values, route: sc.Server.Route(scripted.Match{Path: "/" + name}, nil),
		ok: scripted.JSON(http.StatusOK, body).WithHeader("Cache-Control", "no-store"),
	}
}

const awkwardText = "a \"quoted\" back\\slash\n日本語 🎉"
