package session

import (
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
)

// CalibrateAdvance follows work that always fails, and has had its first attempt, until the advance control has
// brought attempts forward. If it moves nothing, the scene ends with an error, unless the target is shown to be
// at fault: gaveUp says whether it admits to having given the work up.
// Settle returns once later work has come through, so that whatever was due has been started.
func (s *Session) CalibrateAdvance(sc *scene.Scene, work Work, settle func(), gaveUp func() bool) {
	schedule := s.Schedule()
	if !schedule.Advanced {
		return
	}
	settle() // an immediate retry shows nothing
	// The second reaction takes a poller's whole round.
	const enough = 2
	n, proofs := len(work.Attempts()), 0
	if n > enough && s.Skips(schedule.Longest(n-1)) && !schedule.Policy.Jitter {
		return // the target does not wait at all, which is for the checks to say
	}
	// A gap that is several times too long is the target's fault, and not the control's.
	came := func(due time.Duration) bool {
		return work.Await(n+1, due) || proofs == 0 && s.Skips(due) && !gaveUp() && work.Await(n+1, 3*due)
	}
	for ; n < schedule.Last() && proofs < enough && came(schedule.Longest(n)); n++ {
		attempts, step := work.Attempts(), schedule.Policy.Gap(n)
		// Jitter can make a gap short by itself, but hardly this short.
		if gap := backoff.Gaps(attempts)[n-1]; s.Skips(step) && (gap < step/2 && !schedule.Policy.Jitter || gap < step/50) {
			proofs++
			s.clock.shown.Store(true)
		}
		if s.Skips(step) {
			round := sinkIn + attempts[n].Arrived.Sub(s.clock.lastLeap().began)
			s.clock.reaction.Store(int64(min(max(s.Reaction(), round), 2*backoff.Slack)))
		}
	}
	if proofs == 0 && n < schedule.Last() && !gaveUp() {
		s.blameAdvance(sc, work, n)
	}
}

// blameAdvance ends the scene, unless waiting in earnest shows that attempt n has no successor anyway.
func (s *Session) blameAdvance(sc *scene.Scene, work Work, n int) {
	origin, due := s.section.Shared().Advance.Origin, s.Schedule().Longest(n)
	if due > s.MaxWait {
		sc.Abort(origin.Errorf("the advance control moved nothing: no retry came after it had made %s pass, though the policy says %s. "+
			"It must move every stored due time back by HOOKGAUGE_SECONDS. If it does, the target makes no retry and keeps no dead letter",
			backoff.Round(s.Age(work.Attempts()[n-1].EndedOrArrived())), s.Schedule().Policy.Gap(n)))
	}
	end := work.Attempts()[n-1].EndedOrArrived().Add(due + 2*backoff.Slack)
	if Poll(sc, At(end), 20*time.Millisecond, func() bool { return len(work.Attempts()) > n }) {
		sc.Abort(origin.Errorf("the advance control moved nothing: the retry came only when its %s had really passed. "+
			"It must move every stored due time back by HOOKGAUGE_SECONDS", s.Schedule().Policy.Gap(n)))
	}
}

// StepRetries takes pieces of work that always fail through the whole schedule, and a little beyond, with the
// advance control. It stops short of each step and then passes it, to see that no attempt comes before and one
// after. Each piece has had its first attempt, and no other scenario may run. Settle is as in CalibrateAdvance.
func (s *Session) StepRetries(sc *scene.Scene, works []Work, settle func()) backoff.Brackets {
	schedule := s.Schedule()
	last := schedule.Last()
	if schedule.Policy.Total() > 0 {
		last += 2
	}
	climbers := make([]*climber, len(works))
	for i, work := range works {
		climbers[i] = &climber{Work: work, floors: map[int]time.Duration{}}
	}
	for n := 1; n < last; n++ {
		for _, rung := range backoff.Rungs(schedule.Policy, n) {
			if waiting := stillAt(climbers, n); len(waiting) > 0 {
				s.climb(sc, climbers, waiting, n, rung, settle)
			}
		}
	}
	var brackets backoff.Brackets
	for _, c := range climbers {
		attempts := c.Attempts()
		attempts = attempts[:min(len(attempts), schedule.Last())]
		ceilings := backoff.Gaps(attempts)
		floors := make([]time.Duration, len(ceilings))
		for i := range ceilings {
			ceilings[i] += s.Skipped(attempts[i].Arrived, attempts[i+1].Arrived)
			floors[i] = c.floors[i+1]
		}
		brackets.Floors, brackets.Ceilings = append(brackets.Floors, floors), append(brackets.Ceilings, ceilings)
	}
	return brackets
}

// climber is work on its way through the schedule.
type climber struct {
	Work
	// floors holds how long each attempt was seen to have no successor.
	floors map[int]time.Duration
}

func stillAt(climbers []*climber, n int) []*climber {
	return slices.DeleteFunc(slices.Clone(climbers), func(c *climber) bool { return len(c.Attempts()) != n })
}

// climb brings the work that waits after attempt n to the rung, and notes for all how long they have waited.
func (s *Session) climb(sc *scene.Scene, all, waiting []*climber, n int, rung backoff.Rung, settle func()) {
	var short time.Duration
	for _, c := range waiting {
		short = max(short, rung.Age-s.Age(c.Attempts()[n-1].EndedOrArrived()))
	}
	switch {
	case rung.Owed && s.Skips(rung.Age) && short > 0:
		s.Advance(sc, short)
	case rung.Owed:
		sc.Sleep(short)
	case short >= time.Second:
		s.Advance(sc, short.Truncate(time.Second))
	}

	counts, ages := make([]int, len(all)), make([]time.Duration, len(all))
	for i, c := range all {
		attempts := c.Attempts()
		counts[i], ages[i] = len(attempts), s.Age(attempts[len(attempts)-1].EndedOrArrived())
	}
	allCame := func() bool { return len(stillAt(waiting, n)) == 0 }
	if rung.Owed {
		sc.Parallel(len(waiting), func(i int) { waiting[i].Await(n+1, 0) })
	} else if !allCame() {
		settle()
		s.AwaitReaction(sc, allCame)
	}
	for i, c := range all {
		if len(c.Attempts()) == counts[i] {
			c.floors[counts[i]] = ages[i]
		}
	}
}

// SkipThrough takes work whose first attempt was asked to wait to its own first gap, and then nearly to the end
// of the wait, so that a retry which comes too soon shows when it fell due. No other scenario may run.
func (s *Session) SkipThrough(sc *scene.Scene, work Work, wait time.Duration, settle func()) {
	came := func() bool { return len(work.Attempts()) > 1 }
	for _, age := range []time.Duration{s.Schedule().Longest(1), wait * 4 / 5} {
		if short := age - s.Age(work.Attempts()[0].EndedOrArrived()); short > 0 && !came() {
			s.Advance(sc, short)
			settle()
			s.AwaitReaction(sc, came)
		}
	}
}
