package sender

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
)

const (
	// manyCalls is more than the side-by-side scenarios ever keep waiting at once.
	manyCalls = 8
	// Each event of a sender that broadcasts costs a call to every endpoint, so few exist at a time.
	// A remote one is a real service. The scenarios that share a kill must fit.
	fewLanes = 4
)

// calibrate has the sender deliver its first events, and learns from them how to treat it.
func (r *Run) calibrate(own *scene.Scene) {
	if r.Guarded() {
		return
	}
	s := &Scenario{own, r}
	if r.Traits.Fixed {
		s.fixEndpoint()
	}
	// The first endpoints are removed when this scene ends, so that they get none of the events after it.
	s.Follow(scene.Solo(s.Ctx, func(first *scene.Scene) {
		if s := (&Scenario{first, r}); r.controls.emit == nil {
			s.invite()
		} else {
			s.deliverBaseline()
		}
	}).Stop)
	r.recogniseSigning()
	r.Signing.Keyless = r.Signing.Provider != nil && !r.sharesKey()
	if r.controls.emit != nil {
		// A sender that cannot take this is treated as a small one.
		scene.Solo(s.Ctx, func(own *scene.Scene) { (&Scenario{own, r}).measureWorkers() })
	}
	if r.controls.emit != nil && r.Schedule().Advanced {
		s.Follow(scene.Solo(s.Ctx, func(own *scene.Scene) { (&Scenario{own, r}).calibrateAdvance() }).Stop)
	}
	if r.Advances() && !r.Schedule().Declared() {
		r.Note("the advance control was not used, since policy.retry gives no gaps")
	}
	if r.Traits.Broadcasts || r.Traits.Remote && !r.AllowRemote {
		r.lanes = make(chan struct{}, fewLanes)
	}
}

func (s *Scenario) calibrateAdvance() {
	event := s.Send(scripted.Status(503))
	s.CalibrateAdvance(s.Scene, event, s.Lull, func() bool { return event.Outcome().GivenUp() })
	s.pace.probe.Do(func() {
		s.pace.retried = len(event.Attempts()) > 1
		s.pace.neverRetries.Store(!s.pace.retried)
	})
}

func (s *Scenario) fixEndpoint() {
	endpoint := &Endpoint{URL: s.Values.EndpointURL, scenario: s, inbox: s.newInbox(s.Server.Fallback(), s.Signing.greeter(s.Values.EndpointURL, s.Signing.keys)), keys: s.Signing.keys}
	s.fixed = s.must(endpoint, endpoint.subscribe())
}

// invite waits for an event that a person, or the ping control, makes the sender send.
func (s *Scenario) invite() {
	endpoint := s.NewEndpoint()
	var delivery Delivery
	if s.controls.ping != nil {
		delivery = endpoint.Ping()
	} else {
		before := len(endpoint.inbox.route.Calls())
		if s.Invite != nil {
			s.Invite(endpoint.URL)
		}
		delivery = endpoint.nextOwnEvent(before, s.MaxWait)
	}
	if len(delivery.Attempts) == 0 {
		s.GiveUp("no event reached %s within %s; send one while hookgauge waits, raise --max-wait, or give sender.controls.emit",
			endpoint.URL, delivery.Silence())
	}
	s.Baseline = []Delivery{delivery}
}

// deliverBaseline sends two events to two endpoints. The second leaves just after a poller has
// looked, so its delay is the longest that is usual.
func (s *Scenario) deliverBaseline() {
	endpoints := s.NewEndpoints(2)
	s.Traits.Inline, s.Baseline = true, nil
	var events []*Event
	for _, endpoint := range endpoints {
		// The answer waits a moment for the emit to return, which it does only if the sender has a queue.
		gate, moment := scripted.NewGate(), min(s.Policy().Timeout.Or(time.Second)/3, 300*time.Millisecond)
		event := endpoint.Emit(scripted.Always(scripted.Hold(gate).AtMost(moment)))
		for deadline := time.Now().Add(s.MaxWait); !event.Wait(100*time.Millisecond, scripted.AtLeast(1)); {
			if time.Now().After(deadline) || s.Exited() {
				s.GiveUp("%s", s.explainSilence(event))
			}
		}
		event.Returned(moment)
		s.Traits.Inline = s.Traits.Inline && (!event.emission.hasReturned() || !event.Attempts()[0].Pending())
		gate.Release(scripted.OK())
		event.Wait(moment, scripted.FirstIsOver)
		delivery := event.Outcome()
		if delivery.Failure != nil {
			s.Abort(delivery.Failure)
		}
		s.Baseline, events = append(s.Baseline, delivery), append(events, event)
		s.pace.usual = max(s.pace.usual, delivery.Delay())
	}
	if len(events[0].Attempts()) > 1 && s.doublesEach(endpoints[0]) {
		s.Doubled = new(events[0].Delivery())
	}
	s.Traits.CarriesText = bytes.Contains(s.Baseline[0].Attempts[0].Body, []byte(plainText))
	s.Traits.Broadcasts = !s.Traits.Fixed && slices.ContainsFunc(endpoints, (*Endpoint).gotOthers)
}

// doublesEach reports whether several events in a row, each answered at once, all arrive twice.
func (s *Scenario) doublesEach(endpoint *Endpoint) bool {
	for range 4 {
		if !endpoint.Emit(nil).Arrived().Wait(time.Second+s.Quiet(), scripted.AtLeast(2)) {
			return false
		}
	}
	return true
}

func (e *Endpoint) gotOthers() bool {
	e.inbox.mu.Lock()
	defer e.inbox.mu.Unlock()
	return e.inbox.gotOthers
}

func (s *Scenario) explainSilence(event *Event) string {
	tried := fmt.Sprintf("the emit control, %s, succeeded, but %s did not reach %s within %s",
		s.controls.emit, event.ID, event.endpoint.URL, event.Delivery().Silence())
	var strays []string
	for _, call := range slices.Concat(event.endpoint.inbox.route.Calls(), s.Server.Fallback().Calls()) {
		strays = append(strays, call.Method+" "+call.URI)
	}
	switch {
	case s.Exited():
		return tried + "; the sender has exited"
	case len(strays) > 0:
		return fmt.Sprintf("%s; %s arrived, so check that the payload carries HOOKGAUGE_EVENT_ID, and set fixed_endpoint if the sender has one URL",
			tried, strings.Join(slices.Compact(strays[:min(len(strays), 5)]), ", "))
	case s.Policy().Guard && s.Config.GuardEnv == nil:
		return tried + "; start the sender with its guard off and give guard_env, or judge the guard alone with --only 'sender/guard/*'"
	case s.Server.Connections().Total > 0:
		return tried + "; something connected and sent no HTTP request, as a sender that insists on HTTPS does"
	default:
		return tried + "; nothing connected, so check that the sender may call private addresses, or set listen and public_url"
	}
}

// measureWorkers holds several calls at once, for less than the sender's timeout, to see whether all of them come.
func (s *Scenario) measureWorkers() {
	if s.Traits.Remote || s.Traits.Inline {
		s.Traits.ManyWorkers = s.Traits.Inline // each emit brings its own worker
		return
	}
	gate, waiting := scripted.NewGate(), atomic.Int32{}
	release := func() { gate.Release(scripted.OK()) }
	var twoCame, allCame, released atomic.Bool
	hold := func(scripted.Call, int) scripted.Reply {
		switch waiting.Add(1) {
		case 2:
			twoCame.Store(!released.Load())
		case 1:
			time.AfterFunc(min(s.Policy().Timeout.Or(time.Second)/2, time.Second), func() { released.Store(true); release() })
		case manyCalls:
			allCame.Store(!released.Load())
			release()
		}
		return scripted.Hold(gate)
	}
	endpoints := s.NewEndpoints(manyCalls)
	for _, event := range s.EmitToAll(endpoints, func(int) scripted.Script { return hold }) {
		event.Arrived().Wait(time.Second, scripted.FirstIsOver)
	}
	s.Traits.ManyWorkers, s.Traits.Serial = allCame.Load(), s.Traits.Fixed && !twoCame.Load()
	s.Traits.Broadcasts = s.Traits.Broadcasts || !s.Traits.Fixed && slices.ContainsFunc(endpoints, (*Endpoint).gotOthers)
}
