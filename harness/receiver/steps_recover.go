package receiver

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/harness/step"
)

// follow does the provider's part for a disturbed play, in the background, until it has ended as a clean one or
// the target's time is up.
func (c *campaign) follow(a *faulted) {
	c.mu.Lock()
	a.since, c.followed = time.Now(), append(c.followed, a)
	began := a.since
	c.Tell(fmt.Sprintf("%d of %d faults put", len(c.followed), len(c.all)))
	c.mu.Unlock()
	c.Go(func() {
		var differences []outcome.Finding
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if a.finished = true; len(differences) == 0 {
				a.recovery = min(time.Since(began), time.Since(c.advanced))
			}
		}()
		<-a.answered
		patience := c.patience
		deadline := func() time.Time {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.Policy.AdvancesRecovery() && c.advanced.IsZero() {
				return time.Now().Add(time.Second)
			}
			return c.deadline(a.since, patience)()
		}
		for done := false; !done; {
			wanted := patience
			done = session.Poll(c.Scene, deadline, 20*time.Millisecond, func() bool {
				c.calm.RLock()
				defer c.calm.RUnlock()
				if _, moot := c.doubled.Load(a.Way); moot || c.over.Load() {
					return true
				}
				if c.Exited() {
					return false
				}
				unsent := c.resend(a)
				differences = c.differences(a)
				if slices.ContainsFunc(differences, func(f outcome.Finding) bool {
					return f.Certain && f.Excess && f.Kind != outcome.Mail && f.Kind != outcome.Call
				}) {
					c.doubled.Store(a.Way, true)
					return true
				}
				wanted = c.patienceFor(a, differences, unsent)
				return wanted == 0 || wanted != patience
			})
			done, patience = !done || wanted == 0 || wanted == patience, wanted
		}
	})
}

// events lists those that the play has sent since the fault was armed.
func (a *faulted) events() []*Event {
	if a.Way == step.HoldingForNew {
		return a.play.Events[a.at.index : a.at.next()+1]
	}
	return []*Event{a.event}
}

// resend sends once more what the provider would, and reports whether any is still owed.
func (c *campaign) resend(a *faulted) (owed bool) {
	for _, event := range a.events() {
		if event.WouldResend() {
			c.Attempt(event, Variant{disturbed: true})
			owed = owed || event.WouldResend()
		}
	}
	return owed
}

func (c *campaign) differences(a *faulted) []outcome.Finding {
	clean, got := a.at.story.Clean, a.play.Snapshot()
	if a.Way != step.HoldingForNew {
		return clean.Repeated(a.at.index+1, got)
	}
	outdated := make([]bool, a.at.next()+1)
	outdated[a.at.index] = true
	return clean.Until(len(outdated)).Reordered(outdated, got)
}

// patienceFor is how long the differences deserve to be waited out. It is zero if no wait can change them.
func (c *campaign) patienceFor(a *faulted, differences []outcome.Finding, owed bool) time.Duration {
	c.mu.Lock()
	seen := a.Disturbed
	c.mu.Unlock()
	late := slices.DeleteFunc(slices.Clone(differences), func(f outcome.Finding) bool { return f.Excess })
	stored := slices.ContainsFunc(a.trace.Records(), step.Record.Durable)
	// What can only warn is not worth the longest wait.
	brief := min(c.patience, max(3*time.Second, c.Policy.RetryTime(1), c.Policy.Declared.RecoverWithin.Std()))
	switch {
	case owed:
		return c.patience
	case len(late) == 0:
		return 0
	case !stored && !a.event.Acked() && c.SeesStores():
		return brief
	case slices.ContainsFunc(late, func(f outcome.Finding) bool { return f.Certain && !seen.Unavoidable(f) }):
		return max(c.patience, min(c.Policy.RetryTime(1), c.MaxWait))
	default:
		return brief
	}
}

// awaitFinished gives plays a moment to recover, beyond the time that their work takes.
func (c *campaign) awaitFinished(plays []*faulted, moment time.Duration) {
	longest := time.Duration(0)
	for _, a := range plays {
		longest = max(longest, a.Clean.Took)
	}
	c.awaitPlays(plays, session.Within(longest+moment))
}

func (c *campaign) awaitPlays(plays []*faulted, deadline session.Deadline) bool {
	return session.Poll(c.Scene, deadline, 5*time.Millisecond, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return !slices.ContainsFunc(plays, func(a *faulted) bool { return !a.finished })
	})
}

// conclude waits for every play, and then judges each again, since an effect may have come a second time.
func (c *campaign) conclude() []Disturbed {
	if c.Policy.AdvancesRecovery() {
		c.letLocksExpire()
		c.countFromNow()
	}
	for !c.awaitPlays(c.followed, session.Within(time.Second)) {
		c.Tell(fmt.Sprintf("the target has %v to make a fault good", c.patience))
		if c.Exited() {
			c.reviveIfStopped()
		}
	}
	c.awaitReruns()
	c.Settle()
	ended := make([]Disturbed, len(c.all))
	c.InLanes(4, len(ended), func(i int) {
		a := c.all[i]
		if a.Fired {
			a.Deliveries, a.Differences, a.Waited = a.event.Deliveries(), c.differences(a), time.Since(a.since)
			a.Seen = a.trace.Records()
			if _, moot := c.doubled.Load(a.Way); moot {
				a.Differences = slices.DeleteFunc(a.Differences, func(f outcome.Finding) bool { return !f.Excess })
			}
			if outcome.Certain(a.Differences) {
				a.Dead, a.Queued = c.DeadLetters(a.event) > 0, c.books.Waiting(a.play.Snapshot()) != ""
			}
		}
		ended[i] = a.Disturbed
	})
	return ended
}

func (c *campaign) countFromNow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advanced = time.Now()
	for _, a := range c.followed {
		a.since = c.advanced
	}
}

// awaitReruns waits for the jobs that were cut off after their work, which look clean until the queue runs them
// again. The plays that needed that second run show how long it takes.
func (c *campaign) awaitReruns() {
	slowest := map[step.Way]time.Duration{}
	for _, a := range c.followed {
		slowest[a.Way] = max(slowest[a.Way], a.recovery)
	}
	for _, a := range c.followed {
		if !a.Breaks() || a.Fault == "" || !a.Clean.Deferred(a.Index) {
			continue
		}
		wait := min(max(slowest[a.Way]*5/4, min(c.Policy.Declared.RecoverWithin.Std(), longestHold)), c.patience)
		session.Poll(c.Scene, session.At(a.since.Add(wait)), 20*time.Millisecond, func() bool { return a.trace.Active().After(a.firedAt.Add(silence / 4)) })
	}
}

// PastTheLease is how long to hold work for it to outlast the declared lease, and a sweep for expired ones.
func (p Policy) PastTheLease() time.Duration {
	lease := p.Declared.Lease.Std()
	return lease + min(lease/2, 15*time.Second) + time.Second
}

// shortestRetries is the least time in which the declared retries can be spent.
func (p Policy) shortestRetries() (total time.Duration) {
	retry := p.Declared.Retry
	for n := 1; n < min(retry.Total(), 20); n++ {
		total += retry.Gap(n)
	}
	if retry.Jitter {
		return total / 4
	}
	return total
}
