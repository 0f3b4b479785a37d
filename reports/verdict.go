package reports

import "slices"

// Verdict is the answer of a whole run.
type Verdict string

// The verdicts.
const (
	Passed     Verdict = "pass"
	Failed     Verdict = "fail"
	Errored    Verdict = "error"
	Incomplete Verdict = "incomplete"
)

// ExitCode is the status with which the command line ends.
func (v Verdict) ExitCode() int {
	switch v {
	case Passed:
		return 0
	case Failed:
		return 1
	case Incomplete:
		return 3
	default:
		return 2
	}
}

// Tiers lists the tiers from the least evidence to the most.
func Tiers() []Tier { return []Tier{Wire, Effects, Recovery} }

// Reaches reports whether t has at least the evidence of other.
func (t Tier) Reaches(other Tier) bool {
	return slices.Index(Tiers(), t) >= slices.Index(Tiers(), other)
}

// Decide sets the verdict from the results. A failure outranks an error, since it was seen whatever else broke.
func (r *Report) Decide() {
	has := func(is func(Result) bool) bool { return slices.ContainsFunc(r.Results, is) }
	switch {
	case has(r.Fails), len(r.Stale) > 0:
		r.Verdict = Failed
	case has(func(c Result) bool { return c.Outcome == Error }):
		r.Verdict = Errored
	case len(r.Gaps) > 0, has(r.Blocks):
		r.Verdict = Incomplete
	case !has(func(c Result) bool { return c.Outcome != Skip }):
		r.Verdict, r.Reason = Errored, "no check ran"
		if len(r.Results) > 0 && r.Results[0].Message != "" {
			r.Reason += "; " + r.Results[0].ID + " was skipped: " + r.Results[0].Message
		}
	default:
		r.Verdict = Passed
	}
}

// Fails reports whether the result fails this run.
func (r *Report) Fails(result Result) bool {
	return result.Known == "" && (result.Outcome == Fail || r.Strict && result.Outcome == Warn && result.Upstream == "")
}

// Blocks reports whether the result keeps this run from passing: it fails, broke, or is an undecided MUST.
func (r *Report) Blocks(result Result) bool {
	return r.Fails(result) || result.Outcome == Error || result.Outcome == Inconclusive && result.Level == Must && result.Known == ""
}

// Abort ends a run that could judge nothing.
func (r *Report) Abort(reason string) { r.Verdict, r.Reason, r.Tier = Errored, reason, NoTier }
