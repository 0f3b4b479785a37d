package receiver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/harness/step"
)

// longestHold stays below the usual timeouts of transactions and clients.
const longestHold = 3 * time.Second

// campaign puts faults at steps, a play for each. Faults are armed a few at a time, and the waits for the target to
// recover from them all overlap. So what hits every play comes first, and what hits only one, last.
type campaign struct {
	*Scenario
	study *Study
	all   []*faulted
	// patience is how long the target has to make a fault good.
	patience time.Duration

	// calm is locked during a kill or an outage, and held for reading by whatever resends or looks.
	calm sync.RWMutex
	// lastCut is the latest play whose fault broke a connection, and the first suspect if the target stops working.
	lastCut atomic.Pointer[faulted]
	// doubled holds the ways that have certainly failed, whose other plays need not be waited for.
	doubled sync.Map
	over    atomic.Bool

	// mu guards the rest, and what each followed play marks so.
	mu       sync.Mutex
	followed []*faulted
	// advanced is when the advance control made the target's locks expire. No play's time runs before that.
	advanced time.Time
}

// faulted is one play of a trial.
type faulted struct {
	Disturbed
	at    studied
	play  *Play
	event *Event
	trace *step.Trace
	trap  *step.Trap
	// ready is set if the events before this one ended cleanly.
	ready   bool
	firedAt time.Time
	// answered is closed when the disturbed delivery is over.
	answered chan struct{}

	// The rest, with Shaken and Stopped, is under the campaign's lock once the play is followed.
	since    time.Time
	finished bool
	// recovery is how long the target took to make the fault good, if it did.
	recovery time.Duration
}

// Disturb plays the trials, and returns how each ended.
func (s *Scenario) Disturb(study *Study, trials []step.Trial) []Disturbed {
	c := &campaign{Scenario: s, study: study, all: make([]*faulted, len(trials)), patience: s.recoveryPatience()}
	s.traffic.provoked.Store(true)
	s.Defer(func() {
		c.over.Store(true)
		s.traffic.provoked.Store(false)
	})
	s.InLanes(s.crowd(), len(trials), func(i int) { c.all[i] = c.prepare(trials[i]) })
	of := func(ways ...step.Way) (indexes []int) {
		for i, trial := range trials {
			if slices.Contains(ways, trial.Way) {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	c.killAt(of(step.Killing))
	for _, i := range of(step.Refusal, step.Hang) {
		c.putOutOfService(c.all[i])
	}
	// A rival needs a free worker, and a step with no id needs the turn.
	var together []int
	for _, i := range of(step.Failing, step.Holding, step.HoldingForDup, step.HoldingForNew) {
		if a := c.all[i]; (a.Way == step.Failing || a.Way == step.Holding) && a.Step().Tie != step.ByTurn {
			together = append(together, i)
		} else {
			c.try(i)
		}
	}
	s.InLanes(2, len(together), func(n int) { c.try(together[n]) })
	for _, i := range of(step.LosingAnswer) {
		c.try(i)
	}
	if len(of(step.LosingAnswer)) > 0 {
		c.reviveIfStopped()
	}
	for _, i := range of(step.Outlasting) {
		c.try(i)
	}
	return c.conclude()
}

// prepare begins a play, and takes it up to the event that is to be disturbed.
func (c *campaign) prepare(trial step.Trial) *faulted {
	at := c.study.events[trial.Event]
	a := &faulted{at: at, play: c.NewPlay(at.story.Flow, false, nil), ready: true, answered: make(chan struct{})}
	a.event = a.play.Events[at.index]
	a.Disturbed = Disturbed{
		Trial: trial, Type: at.story.Flow.StepName(at.index), Clean: c.study.handlings[trial.Event],
		OnlySends: at.story.Clean.OnlySends(at.index), NeverResent: !c.Provider.Delivery.Retries,
	}
	for index := 0; index < at.index && a.ready; index++ {
		a.ready = a.play.Lead(at.story.Clean, index)
	}
	a.ready = a.ready && a.play.runBeside(at.index)
	return a
}

// trail begins to record the play's steps.
func (c *campaign) trail(a *faulted) {
	a.trace = c.Steps.Follow(a.play.IDs()...)
	c.Defer(a.trace.Close)
}

// send delivers the event once, in the background.
func (c *campaign) send(a *faulted) {
	answered := a.answered
	c.Go(func() {
		defer close(answered)
		c.Attempt(a.event, Variant{disturbed: true})
	})
}

// spring delivers the event with its fault armed, and reports whether that fired in time.
func (c *campaign) spring(a *faulted, within time.Duration) bool {
	c.trail(a)
	if a.Step().Tie == step.ByTurn {
		defer c.takeTurn(a.trace)()
		within = min(within, c.usually(a))
	}
	a.trap = a.trace.Arm(a.Fault, a.Clean.Steps, a.Index)
	c.send(a)
	if a.Fired = a.ready && session.Await(c.Scene, c.whileAlive(within), a.trap.Await); !a.Fired {
		a.trap.Release()
	}
	a.firedAt = time.Now()
	return a.Fired
}

// whileAlive is a deadline that runs out early if the target exits, as a worker may a moment after an earlier fault.
func (c *campaign) whileAlive(within time.Duration) session.Deadline {
	end := time.Now().Add(within)
	return func() time.Time {
		switch {
		case c.Exited():
			return time.Time{}
		case time.Until(end) > silence:
			return time.Now().Add(silence)
		default:
			return end
		}
	}
}

// usually is the time in which a target that is not busy comes to a step.
func (c *campaign) usually(a *faulted) time.Duration {
	return 3*max(a.Clean.Took, c.Baseline.Lag) + 500*time.Millisecond
}

// try plays a trial that needs no kill. It plays it afresh if an earlier fault turns out to have stopped the target.
func (c *campaign) try(i int) {
	a := c.all[i]
	if !c.spring(a, c.usually(a)+c.EffectPatience()/2) {
		if c.awaitAnswer(a, time.Second); a.Step().Tie == step.ByTurn && !c.Exited() {
			return
		}
		c.reviveIfStopped()
		a = c.prepare(a.Trial)
		if c.all[i] = a; !c.spring(a, c.usually(a)+c.EffectPatience()/2) {
			return
		}
	}
	began := time.Now()
	switch a.Way {
	case step.Holding:
		c.awaitSilence(a.trace, min(max(2*silence, a.Clean.Took*3/2), longestHold), longestHold)
	case step.HoldingForDup:
		c.rival(a, a.event)
	case step.HoldingForNew:
		a.play.Reach(a.at.next() + 1)
		a.Rival = a.at.story.Flow.StepName(a.at.next())
		c.rival(a, a.play.Events[a.at.index+1:a.at.next()+1]...)
	case step.Outlasting:
		c.Sleep(c.Policy.PastTheLease() + c.Baseline.Lag)
	case step.LosingAnswer:
		c.lastCut.Store(a)
	default:
	}
	a.Lasted = time.Since(began)
	a.trap.Release()
	c.follow(a)
	if a.Way == step.LosingAnswer {
		c.awaitFinished([]*faulted{a}, silence)
		if c.Exited() {
			c.reviveIfStopped()
		}
	}
}

// rival delivers events while a step is held. The hold ends on silence, since they may be waiting for its locks.
func (c *campaign) rival(a *faulted, events ...*Event) {
	held, done := a.answered, make(chan struct{})
	a.answered = make(chan struct{})
	all := a.answered
	c.Go(func() {
		defer close(all)
		for _, event := range events {
			c.Attempt(event, Variant{disturbed: true})
		}
		close(done)
		<-held
	})
	sent, gap := time.Now(), silence
	if a.Clean.Deferred(a.Index) {
		gap += a.Clean.Took // the rival's job must reach a worker too
	}
	// On a busy machine the rival may take a while to show at all.
	session.Poll(c.Scene, session.Within(min(c.usually(a), longestHold)), 2*time.Millisecond, func() bool {
		return closed(done) || a.trace.Active().After(sent)
	})
	c.awaitSilence(a.trace, min(gap, longestHold), longestHold)
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (c *campaign) awaitAnswer(a *faulted, within time.Duration) bool {
	return session.Await(c.Scene, session.Within(within), func(ctx context.Context) bool {
		select {
		case <-a.answered:
		case <-ctx.Done():
		}
		return closed(a.answered)
	})
}
