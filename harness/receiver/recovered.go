package receiver

import (
	"slices"
	"time"
)

// Recovery is how an event was awaited after a restart.
type Recovery struct {
	// Awaited is set for such an event, and Declared if the owner said how long recovering takes.
	Awaited, Declared bool
	// StoredIn is the table in which watch still saw its job when the wait ran out.
	StoredIn string
	// CutShort is set if the declared time was too long to wait for, and Advanced if the advance control stood in for it.
	CutShort, Advanced bool
}

// AwaitRecovery does the provider's part for events that a restart or an outage may have cut off, and waits for
// their effects. Resending and waiting share recover_within and the extra time, counted from now.
func (s *Scenario) AwaitRecovery(what string, extra time.Duration, events ...*Event) []Account {
	within, declared := s.recoveryPatience(), s.Policy.Declared.RecoverWithin != 0
	// A target that loses events anyway gets a short first look.
	hasty := s.counts.losing.Load() && !s.Confirming
	if hasty {
		within = min(within, s.Policy.EffectWithin)
	}
	end := time.Now().Add(within + extra)
	s.Parallel(len(events), func(i int) {
		events[i].OweFromNow()
		s.ResendUnlessAcked(events[i], within)
	})
	if s.Policy.AdvancesRecovery() {
		s.letLocksExpire()
		end = time.Now().Add(within + extra)
		for _, event := range events {
			event.OweFromNow()
		}
	}
	accounts := s.AwaitAll(what, events, max(time.Until(end)-s.Policy.EffectWithin, 0))
	for i := range accounts {
		accounts[i].Effect.Recovery = Recovery{
			Awaited: true, Declared: declared, CutShort: s.Policy.CutsRecoveryShort(), Advanced: s.Policy.AdvancesRecovery(),
		}
		if accounts[i].lost() && s.Watches() {
			accounts[i].Effect.Recovery.StoredIn = s.books.Waiting(events[i].snapshotOf(s.traces(events[i])))
		}
		accounts[i].Effect.Waited = max(accounts[i].Effect.Waited, time.Since(end)+within+extra)
	}
	if slices.ContainsFunc(accounts, Account.lost) && !hasty {
		first := s.firstVainWait.CompareAndSwap(nil, new(time.Now()))
		s.counts.lostAlone.CompareAndSwap(false, s.Confirming || s.Alone() && !first)
	}
	return accounts
}

// recoveryPatience is recover_within. Once the default has passed in vain, the verdict no longer rests on it, so all
// further waits share as much again.
func (r *Run) recoveryPatience() time.Duration {
	const least = 15 * time.Second
	first := r.firstVainWait.Load()
	if first == nil || r.Policy.Declared.RecoverWithin != 0 {
		return r.Policy.RecoverWithin
	}
	return max(min(r.Policy.RecoverWithin-least-time.Since(*first), twoLocks+5*time.Second), least)
}

// LosesAtRestarts reports whether a loss at a restart has come again, with no other scenario beside it.
func (r *Run) LosesAtRestarts() bool { return r.counts.lostAlone.Load() }

// letLocksExpire makes a recover_within of hours pass. The work that is under way ends first, since its lock would
// expire too. A target that works nothing meanwhile may be waiting for that very lock.
func (s *Scenario) letLocksExpire() {
	s.settle()
	s.Advance(s.Scene, s.Policy.Unwaited)
}
