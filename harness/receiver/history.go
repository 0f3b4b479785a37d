package receiver

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// History is a disturbed play, and how it ended.
type History struct {
	Flow *flow.Flow
	flow.Disturbance
	// Differences are how it ended otherwise than a clean play, or than the flow's `expect` says.
	Differences []outcome.Finding
	// Involved are the moved steps that write to a table in which there is a difference.
	Involved []int
	// Refused is an event that was never taken, or nil.
	Refused *Refusal
	// Waited is how long the target had to make the differences good, and Queued names a table in which work for
	// the play was still stored then.
	Waited time.Duration
	Queued string
}

// Perform delivers a flow as the disturbance says, and waits for it to end as its rehearsal did.
func (s *Scenario) Perform(r *Rehearsal, d flow.Disturbance) History {
	return s.perform(r, d, s.patienceWithPlays())
}

// Sketch is Perform with a short wait. That is enough to steer a search, but not to find anything missing.
func (s *Scenario) Sketch(r *Rehearsal, d flow.Disturbance) History {
	return s.perform(r, d, 0)
}

// perform keeps a play's timeline apart, and adds it to the scenario's only if the play went wrong.
func (s *Scenario) perform(r *Rehearsal, d flow.Disturbance, patience time.Duration) (h History) {
	own := scene.Solo(s.Ctx, func(own *scene.Scene) { h = (&Scenario{own, s.Run}).disturb(r, d, patience) })
	if own.Stop != nil || h.Refused != nil || slices.ContainsFunc(h.Differences, outcome.Finding.Final) || patience > 0 && len(h.Differences) > 0 {
		if _, done := s.told.LoadOrStore(told{s.Scene, outcome.Certain(h.Differences)}, true); !done {
			for _, step := range own.Timeline {
				s.LogAt(own.Began.Add(time.Duration(step.At*float64(time.Second))), step.Kind, "%s", step.Text)
			}
		}
	}
	s.Follow(own.Stop)
	return h
}

// told marks a scenario that has the timeline of a play which failed, or of one which warned.
type told struct {
	scene  *scene.Scene
	failed bool
}

func (s *Scenario) disturb(r *Rehearsal, d flow.Disturbance, patience time.Duration) History {
	leave := s.takeStage()
	defer leave()
	p := s.NewPlay(r.Flow, d.Tied, nil)
	var order []int
	var midway []outcome.Snapshot
	orderly := true
	for i, turn := range d.Turns {
		orderly = orderly && slices.Equal(turn, flow.Turn{i})
		switch last := i == len(d.Turns)-1; {
		case orderly && !last && (!d.Tied || i < len(d.Turns)-2):
			p.Lead(r.Clean, i)
		case last:
			p.Take(turn, d.Beside)
		default:
			p.Take(turn, d.Beside)
			p.pass(true)
			midway = append(midway, p.Snapshot())
		}
		for _, step := range turn {
			if !slices.Contains(order, step) {
				order = append(order, step)
			}
		}
	}
	leave()
	h := History{Flow: r.Flow, Disturbance: d}
	outdated := d.Outdated()
	// An event that was refused comes after the others.
	if first := slices.IndexFunc(order, func(step int) bool { return !p.Events[step].Acked() }); first >= 0 && outdated != nil {
		for _, step := range order[first:] {
			outdated[step] = outdated[step] || !p.Events[step].Acked() && step < d.Steps()-1
		}
	}
	h.Refused = p.resend(order, max(patience, time.Second))
	p.conclude(r, &h, outdated, patience)
	if outdated != nil && !d.Tied && patience > 0 && h.Refused == nil && d.Steps() < len(r.Flow.Steps) {
		p.letTheStoryEnd(r, &h, outdated, midway)
	}
	if h.Refused == nil {
		h.Involved = slices.DeleteFunc(d.Moved(), func(step int) bool { return !r.Clean.Touches(step, h.Differences) })
	}
	return h
}

// letTheStoryEnd goes on with a reordered play that was cut short. An app may drop an early event if a later one
// fetches the state, so what the rest of the story makes good only warns. A right value that was overwritten still fails.
func (p *Play) letTheStoryEnd(r *Rehearsal, h *History, outdated []bool, midway []outcome.Snapshot) {
	overwritten := func(f outcome.Finding) bool {
		return f.Final() || f.Certain && slices.ContainsFunc(midway, func(then outcome.Snapshot) bool {
			return then.Has(f.Table) && !slices.ContainsFunc(r.Clean.Reordered(outdated, then), func(too outcome.Finding) bool {
				return too.Table == f.Table && (too.Column == f.Column || too.Column == "")
			})
		})
	}
	if !outcome.Certain(h.Differences) || slices.ContainsFunc(h.Differences, overwritten) {
		return
	}
	steps := len(r.Flow.Steps)
	for step := h.Steps(); step < steps; step++ {
		p.Take(flow.Turn{step}, 0)
		p.pass(true)
	}
	outdated = append(slices.Clone(outdated), make([]bool, steps-len(outdated))...)
	if !outcome.Certain(p.Differences(r, steps, outdated, p.rest())) {
		for i := range h.Differences {
			h.Differences[i].Certain, h.Differences[i].Text = false, h.Differences[i].Text+", until a later event"
		}
	}
}

// patienceWithPlays covers a sweeper, and the first retries of an event that came too early.
func (r *Run) patienceWithPlays() time.Duration {
	const sweep, retries = 8 * time.Second, 20 * time.Second
	return max(r.Policy.Declared.EffectWithin.Or(sweep), r.Policy.EffectWithin) + min(r.Policy.RetryTime(3), retries)
}

// Differences compares a play of the first so many steps with a clean one. outdated is nil unless they were reordered.
func (p *Play) Differences(r *Rehearsal, steps int, outdated []bool, now outcome.Snapshot) (findings []outcome.Finding) {
	if outdated == nil {
		findings = r.Clean.Repeated(steps, now)
	} else {
		findings = r.Clean.Reordered(outdated, now)
	}
	if steps == len(r.Flow.Steps) && r.Unmet[steps-1] == "" {
		if unmet := p.unmet(r.Flow.Expect, now); unmet != "" {
			findings = append(findings, outcome.Finding{Text: unmet, Certain: true})
		}
	}
	return findings
}

// conclude waits until no difference is left that time could mend, and fills the history in.
func (p *Play) conclude(r *Rehearsal, h *History, outdated []bool, patience time.Duration) {
	began := time.Now()
	var stored session.Pulse
	look := func() bool {
		now := p.Snapshot()
		if h.Differences, h.Queued = p.lessWhatIsAhead(r, h.Disturbance, p.Differences(r, h.Steps(), outdated, now), now), p.books.Waiting(now); h.Queued != "" {
			stored.Beat()
		}
		final := slices.ContainsFunc(h.Differences, outcome.Finding.Final)
		return final && time.Since(began) > time.Second+p.Baseline.Lag || len(h.Differences) == 0 && (h.Queued == "" || time.Since(began) > p.Policy.EffectWithin)
	}
	p.pass(true)
	deadline := p.deadline(began, patience).While(&stored, time.Second, max(min(p.Policy.RecoverWithin, p.MaxWait)-patience, 0))
	if patience == 0 {
		deadline = session.Within(200*time.Millisecond + p.Baseline.Lag)
	}
	// What was late may be followed by its double, so a play that had to be awaited is looked at once more.
	if !look() && (!session.Poll(p.Scene, deadline, 20*time.Millisecond+p.Baseline.Lag/4, look) || len(h.Differences) == 0) {
		p.pass(true)
		look()
	}
	if h.Waited = time.Since(began); len(h.Differences) == 0 {
		p.Progress.Beat()
		return
	}
	if patience > 0 || slices.ContainsFunc(h.Differences, outcome.Finding.Final) {
		h.Differences = p.lessThoseOfTime(r, h.Steps(), outdated, h.Differences)
	}
	for _, finding := range h.Differences {
		p.Log(reports.Control, "after %s: %s", h.Flow.Describe(h.Disturbance), finding.Text)
	}
}

// lessWhatIsAhead drops what an app has rightly done before its time: one that fetches the object for an earlier event
// sees what has happened since, which a clean play learns only from a later step.
func (p *Play) lessWhatIsAhead(r *Rehearsal, d flow.Disturbance, findings []outcome.Finding, now outcome.Snapshot) []outcome.Finding {
	fetched := slices.ContainsFunc(p.Events[0].Calls(), func(call scripted.Call) bool { return call.Method == http.MethodGet })
	if !fetched || len(d.Moved()) == 1 && d.Moved()[0] == d.Steps()-1 {
		return findings
	}
	return slices.DeleteFunc(findings, func(f outcome.Finding) bool {
		for steps := d.Steps() + 1; steps <= len(r.Flow.Steps); steps++ {
			if !slices.ContainsFunc(r.Clean.Repeated(steps, now), func(later outcome.Finding) bool {
				return later.Table == f.Table && (later.Column == f.Column || later.Column == "" && later.Excess)
			}) {
				return f.Excess || f.Column != ""
			}
			if slices.ContainsFunc(r.Clean.Did(steps-1), func(did string) bool { return strings.Contains(did, f.Table) }) {
				break // only the next change can have happened already
			}
		}
		return false
	})
}

type prefix struct {
	flow  *flow.Flow
	steps int
}

// lessThoseOfTime keeps the differences that the play also has from an undisturbed one of as many steps that has had
// a long rest. A slow job's mail may have been put down to the step after its own.
func (p *Play) lessThoseOfTime(r *Rehearsal, steps int, outdated []bool, findings []outcome.Finding) []outcome.Finding {
	twin := once(p.Scenario, &p.twins, prefix{p.Flow, steps}, func(s *Scenario) *cleanPlay {
		twin := s.playInOrder(s.NewPlay(p.Flow, false, nil), steps, 0)
		if twin.refused == nil {
			twin.Sleep(s.Policy.EffectWithin)
			twin.after[steps] = twin.rest()
		}
		return twin
	})
	if twin.refused != nil {
		return findings
	}
	rested := *r
	rested.Clean = r.Clean.Like(p.own(twin.after...))
	again := p.Differences(&rested, steps, outdated, p.Snapshot())
	return slices.DeleteFunc(findings, func(f outcome.Finding) bool {
		return !slices.ContainsFunc(again, func(too outcome.Finding) bool {
			return too.Table == f.Table && too.Column == f.Column && too.Excess == f.Excess
		})
	})
}

// PlayCheckout plays a flow up to a checkout that says that it is paid, or is not, and returns what that event did.
func (s *Scenario) PlayCheckout(r *Rehearsal, step int, paid bool) outcome.Move {
	p := s.NewPlay(r.Flow, false, func(events []*provider.Event) { r.Flow.SetPaid(events[step], paid) })
	for earlier := range step {
		p.Lead(r.Clean, earlier)
	}
	before := p.Snapshot()
	p.Reach(step + 1)
	p.Deliver(p.Events[step], Variant{disturbed: true}) // without its `beside`, which may grant by itself
	p.resend([]int{step}, s.Policy.EffectWithin)
	both := s.own(before, p.rest())
	return outcome.Move{Before: both[0], After: both[1]}
}

// Books is what the run knows about the target's bookkeeping.
func (r *Run) Books() outcome.Books { return r.books }
