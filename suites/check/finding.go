package check

import (
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/reports"
)

// Finding is what a matcher concludes from a recording.
type Finding struct {
	// Outcome is Fail for anything unmet; the check's level turns it into a warning later.
	Outcome reports.Outcome
	Message string
	// Doubtful findings are reported only if the scenario, repeated alone, is unmet again.
	Doubtful bool
	twice    bool
	// kin names what it has in common with the findings that vouch for it.
	kin string
	// Unlock names the setting that would let a skipped check be decided.
	Unlock string

	// Timed is set on a pass that a pause of hookgauge's own could have made.
	Timed bool
	// Lucky is set on a pass that one stall of the target could have made. It must be seen again, alone.
	Lucky bool
	// Cause is the fault behind this finding and others, and Explains are globs of the checks that it upsets too.
	Cause    string
	Explains []string
	// Upstream names the SDK or the platform in which the finding lies.
	Upstream string
	// Fix, if set, replaces the check's own.
	Fix string

	Exchange *reports.Exchange
	Retries  *reports.Retries
	Gap      *reports.Gap
}

// Met passes the check. The message says what was seen.
func Met(format string, args ...any) Finding { return find(reports.Pass, format, args) }

// Unmet fails the check, or warns if it is a SHOULD. The message reads like "answered 200 to X; want 4xx".
func Unmet(format string, args ...any) Finding { return find(reports.Fail, format, args) }

// Tolerated warns, even if the check is a MUST.
func Tolerated(format string, args ...any) Finding { return find(reports.Warn, format, args) }

// Undecided says that the evidence shows neither. For a MUST, that makes the run incomplete.
func Undecided(format string, args ...any) Finding { return find(reports.Inconclusive, format, args) }

// Inapplicable skips the check, because of something that only the scenario could show.
func Inapplicable(format string, args ...any) Finding { return find(reports.Skip, format, args) }

// Lacking skips the check for want of a means, which the setting would give.
func Lacking(setting, format string, args ...any) Finding {
	finding := Inapplicable(format, args...)
	finding.Unlock = setting
	return finding
}

func find(outcome reports.Outcome, format string, args []any) Finding {
	return Finding{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

// ToConfirm marks a finding of timing or availability, which the other scenarios' load could have caused.
func (f Finding) ToConfirm() Finding {
	f.Doubtful = true
	return f
}

// Overdue marks a finding that the target missed a deadline of its own. One stall can cause that even alone, so a
// short deadline must be missed in two more tries.
func (f Finding) Overdue(deadline time.Duration) Finding {
	f.Doubtful, f.twice = true, deadline <= 4*time.Second
	return f
}

// Akin marks a finding to confirm as one of several that the same fault would give. Once a MUST has failed alone
// in that way, the others stand as they were first seen.
func (f Finding) Akin(fault string) Finding {
	f.kin = fault
	return f
}

// RestingOnTime marks a pass that rests on a gap having been long enough. If hookgauge itself was paused
// meanwhile, the scenario is played again.
func (f Finding) RestingOnTime() Finding {
	f.Timed = true
	return f
}

// Because names the fault behind the finding. Findings with one cause are reported together, and first.
func (f Finding) Because(format string, args ...any) Finding {
	f.Cause = fmt.Sprintf(format, args...)
	return f
}

// Explaining makes the finding, if it is unmet, the cause of every unmet check that the globs match.
func (f Finding) Explaining(globs ...string) Finding {
	f.Explains = globs
	return f
}

// LyingIn turns an unmet finding into a warning that the owner cannot mend, and that does not stop --strict.
// The place reads like "Stripe's official SDK" or "Cloudflare's platform".
func (f Finding) LyingIn(place string) Finding {
	if f.unmet() {
		f.Outcome, f.Upstream = reports.Warn, place
		f.Message += "; this lies in " + place + ", so it does not stop --strict"
	}
	return f
}

// FixedBy replaces the check's fix with one that suits what was seen.
func (f Finding) FixedBy(fix string) Finding {
	f.Fix = fix
	return f
}

func (f Finding) unmet() bool { return f.Outcome == reports.Fail || f.Outcome == reports.Warn }

// Showing attaches the exchange that shows the finding.
func (f Finding) Showing(exchange *reports.Exchange) Finding {
	f.Exchange = exchange
	return f
}

// Plotting attaches the retry gaps behind the finding.
func (f Finding) Plotting(retries *reports.Retries) Finding {
	f.Retries = retries
	return f
}

// Drawing attaches the handler's steps, and the gap in which the finding lies.
func (f Finding) Drawing(gap *reports.Gap) Finding {
	f.Gap = gap
	return f
}

// Worst returns the gravest finding: the first of them, if several are as grave.
func Worst(findings ...Finding) Finding {
	worst := Inapplicable("there was nothing to judge")
	timed := false
	for i, finding := range findings {
		if i == 0 || finding.gravity() > worst.gravity() {
			worst = finding
		}
		timed = timed || finding.Timed
	}
	worst.Timed = timed
	return worst
}

func (f Finding) gravity() int {
	switch f.Outcome {
	case reports.Fail:
		if f.Doubtful {
			return 5
		}
		return 6
	case reports.Error:
		return 4
	case reports.Inconclusive:
		return 3
	case reports.Warn:
		return 2
	case reports.Pass:
		return 1
	default:
		return 0
	}
}
