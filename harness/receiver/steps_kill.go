package receiver

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/step"
)

// mostParked bounds the plays that share a kill, so that the first does not time out before it.
const mostParked = 8

// killAt parks plays at their steps and kills the target, in as few rounds as its workers and threads allow.
func (c *campaign) killAt(trials []int) {
	deferred := func(i int) bool { return c.all[i].Clean.Deferred(c.all[i].Index) }
	atWorkers := slices.DeleteFunc(slices.Clone(trials), func(i int) bool { return !deferred(i) })
	actor := func(i int) step.Actor { return c.all[i].Clean.Actor(c.all[i].Index) }
	// A job reaches a worker only while the queue and the requests get through, so the workers are parked first.
	waiting := slices.SortedStableFunc(slices.Values(trials), func(i, j int) int { return cmp.Compare(actor(i), actor(j)) })
	room := map[step.Actor]int{step.Job: mostParked, step.Queue: mostParked, step.Request: mostParked}
	for len(waiting) > 0 {
		var parked []*faulted
		c.killRound("", func() []*faulted {
			taken, began := map[step.Actor]int{}, time.Now()
			waiting = slices.DeleteFunc(waiting, func(i int) bool {
				a, side := c.all[i], actor(i)
				if len(parked) > 0 && (taken[side] >= room[side] || time.Since(began) > longestHold) {
					return false
				}
				if len(parked) == 0 {
					// If it does not come to its step with nothing in its way, it never will.
					if c.spring(a, c.usually(a)+c.EffectPatience()) {
						parked, taken[side], began = append(parked, a), 1, time.Now()
					}
					return true
				}
				if c.spring(a, c.usually(a)) {
					parked, taken[side] = append(parked, a), taken[side]+1
					return true
				}
				room[side], c.all[i].Fired = taken[side], false
				return false
			})
			return parked
		})
		for _, i := range waiting {
			if c.all[i].trap != nil {
				c.all[i] = c.prepare(c.all[i].Trial)
			}
		}
	}
	c.killEachProcess(atWorkers)
}

// killEachProcess kills one process at a time in the midst of a job, since the others may be what recovers it.
func (c *campaign) killEachProcess(atWorkers []int) {
	processes := c.Processes()
	if len(processes) < 2 || len(atWorkers) == 0 {
		return
	}
	for _, process := range processes {
		a := c.prepare(c.all[atWorkers[0]].Trial)
		a.Process = process
		c.killRound(process, func() []*faulted {
			if !c.spring(a, c.usually(a)+c.EffectPatience()) {
				return nil
			}
			c.all = append(c.all, a)
			return []*faulted{a}
		})
	}
}

func (c *campaign) killRound(process string, park func() []*faulted) {
	if c.Exited() {
		c.reviveIfStopped()
	}
	var parked []*faulted
	c.shake(func() {
		if parked = park(); len(parked) == 0 {
			return
		}
		phases := scene.Phases{WhileDown: func() {
			for _, a := range parked {
				if process == "" {
					a.trap.Cut()
				} else {
					a.trap.Release() // the step may be another process's
				}
			}
		}}
		if process == "" {
			c.KillAndRestart(phases)
		} else {
			c.restarting(func() { c.KillProcessAndRestart(c.Scene, process, phases) })
		}
	})
	for _, a := range parked {
		c.follow(a)
	}
	c.awaitFinished(parked, 2*silence)
}

// shake does something that hits every play. Those that are unfinished get their whole wait again.
func (c *campaign) shake(act func()) {
	c.calm.Lock()
	defer c.calm.Unlock()
	act()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.followed {
		// Even a play that looks clean may have had a job under way.
		if a.Shaken = a.Shaken || !a.finished || a.Clean.Deferred(a.Index); !a.finished {
			a.since = time.Now()
		}
	}
}

// putOutOfService delivers an event during an outage of one source.
func (c *campaign) putOutOfService(a *faulted) {
	// A client's timeout shows only in a hang that outlasts it. The end of the hang then breaks its connection.
	outage, longest, source := step.Refusing, time.Second, a.Step().Source
	if a.Way == step.Hang {
		outage, longest = step.Hanging, 2500*time.Millisecond
	}
	if retry := c.Policy.Declared.Retry; retry.Total() > 1 {
		longest = min(longest, max(c.Policy.shortestRetries()/2, silence/4))
	}
	c.shake(func() {
		c.Steps.SetOutage(source, outage)
		defer c.Steps.SetOutage(source, step.InService)
		began := time.Now()
		c.trail(a)
		c.send(a)
		if c.awaitAnswer(a, longest) && a.event.Acked() {
			c.Sleep(min(a.Clean.Took+2*silence, longest-time.Since(began)))
		}
		a.Fired, a.Lasted = a.ready, time.Since(began)
	})
	c.lastCut.Store(a)
	c.follow(a)
	c.reviveIfStopped()
	c.awaitFinished([]*faulted{a}, 2*silence)
}

// reviveIfStopped starts the target again if a broken connection has ended it, or left it stuck, as a supervisor would.
func (c *campaign) reviveIfStopped() {
	const patience = 4 * time.Second
	problem := Exited
	for began, tries := time.Now(), 0; !c.Exited() && (tries < 2 || time.Since(began) < patience); tries++ {
		// Each connection of a pool may fail once.
		if problem = c.canary(true).Problem(); problem == "" {
			c.health.takeSuspects()
			return
		}
		c.Sleep(silence / 4)
	}
	if c.Exited() {
		problem = Exited
	}
	if !c.Killable() {
		c.GiveUp("after a connection of the target was broken, %s", problem)
	}
	c.shake(func() {
		if c.Started() {
			c.Restart()
		} else {
			c.KillAndRestart(scene.Phases{})
		}
	})
	if suspect := c.lastCut.Load(); suspect != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		suspect.Stopped = problem
	}
}
