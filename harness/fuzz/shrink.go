package fuzz

import (
	"context"
	"slices"
	"time"
)

// finding is a case that a verifier got wrong.
type finding struct {
	trial
	answer Answer
	broken want
}

const (
	// tries is how often a recipe is made anew before it counts as harmless, since some faults
	// show with some signatures only.
	tries = 6
	// maxCauses is how many distinct findings are kept for one rule and level.
	maxCauses = 40
)

// like reports whether f is wrong in the way that other is, and at least as gravely.
func (f *finding) like(other *finding) bool {
	return f.broken.outcome == other.broken.outcome && (f.broken.must || !other.broken.must)
}

// explained reports whether f is only an earlier finding with more twists, or adds to a rule that has plenty.
func (c *campaign) explained(f *finding) bool {
	causes := 0
	for _, known := range c.findings {
		if known.like(f) && f.recipe.includes(known.recipe) {
			return true
		}
		if known.broken == f.broken {
			causes++
		}
	}
	return causes >= maxCauses
}

// knownCostly reports whether r is sure to kill or hang the verifier again.
func (c *campaign) knownCostly(r recipe) bool {
	return slices.ContainsFunc(c.findings, func(f *finding) bool { return f.answer.Costly && len(f.recipe) > 0 && r.includes(f.recipe) })
}

// investigate confirms a finding by itself, shrinks it, and keeps it if its cause is new.
func (c *campaign) investigate(ctx context.Context, first *finding) error {
	if c.explained(first) {
		return nil
	}
	// Confirming would cost two more restarts, only to say again that the verifier dies.
	diedBefore := slices.ContainsFunc(c.findings, func(f *finding) bool { return f.answer.Costly })
	if diedBefore && first.answer.Costly && first.broken.rule == noCrash && len(first.recipe) == 1 {
		c.findings = append(c.findings, first)
		return nil
	}
	f, err := c.confirm(ctx, first)
	for progress := f != nil; progress && err == nil; {
		progress = false
		for _, candidate := range f.recipe.smaller() {
			var smaller *finding
			if smaller, err = c.reproduce(ctx, candidate, f); smaller != nil {
				f, progress = smaller, true
			}
			if progress || err != nil {
				break
			}
		}
	}
	if f == nil || c.explained(f) {
		return err
	}
	c.findings = append(c.findings, f)
	return err
}

// confirm returns nil for a finding that does not happen again, and so may be the machine's doing.
func (c *campaign) confirm(ctx context.Context, f *finding) (*finding, error) {
	again, err := c.reproduce(ctx, f.recipe, f)
	if again != nil || err != nil || time.Since(f.made) > time.Second {
		return again, err
	}
	answers, err := c.judge(ctx, []trial{f.trial})
	if err != nil || answers[0].Outcome != f.answer.Outcome {
		return nil, err
	}
	return f, nil
}

// reproduce tries a recipe on fresh events, and returns the first that goes wrong like model.
func (c *campaign) reproduce(ctx context.Context, r recipe, model *finding) (*finding, error) {
	for range tries {
		t, err := c.make(r)
		if err != nil {
			return nil, err
		}
		if t.want.outcome != model.broken.outcome && model.broken.rule != noCrash {
			return nil, nil
		}
		answers, err := c.judge(ctx, []trial{t})
		if err != nil {
			return nil, err
		}
		broken, ok := t.want.broken(answers[0].Outcome)
		if f := (&finding{t, answers[0], broken}); ok && (f.like(model) || model.broken.rule == noCrash && f.answer.Outcome == Crashed) {
			return f, nil
		}
		if answers[0].Costly {
			break
		}
	}
	return nil, nil
}
