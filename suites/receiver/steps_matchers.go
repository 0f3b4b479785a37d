package receiver

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// A shorter wait than this is worth repeating alone, since the load of other plays could have outlasted it.
const conclusiveWait = 15 * time.Second

// EndAsACleanPlay holds if every play whose fault fired ended as it does with none. A fault that never fired decides nothing.
func EndAsACleanPlay(policy receiver.Policy) check.Matcher[[]receiver.Disturbed] {
	return func(plays []receiver.Disturbed) check.Finding {
		fired := slices.DeleteFunc(slices.Clone(plays), func(d receiver.Disturbed) bool { return !d.Fired })
		missed := slices.IndexFunc(plays, func(d receiver.Disturbed) bool { return !d.Fired && d.Step().Tie != step.ByTurn })
		findings := []check.Finding{check.Met("%d of %d faults fired, and each play ended as a clean one does", len(fired), len(plays))}
		switch {
		case len(plays) == 0:
			return check.Inapplicable("the target takes no step that can be disturbed in this way")
		case len(fired) == 0:
			play := plays[max(missed, 0)]
			return check.Undecided("no fault fired: for %s, %s did not come as it does in a clean play", play.Type, nameOf(play.Step())).ToConfirm()
		case missed >= 0:
			findings[0].Message += fmt.Sprintf("; %s for %s did not come again, and is not judged", nameOf(plays[missed].Step()), plays[missed].Type)
		}
		for _, play := range fired {
			if finding, found := judgeDisturbed(play, policy); found {
				if len(play.Deliveries) > 0 {
					finding = finding.Showing(play.Deliveries[len(play.Deliveries)-1].Exchange())
				}
				findings = append(findings, finding.Drawing(gapOf(play)))
			}
		}
		// What was not waited for leaves the check open, whatever else passed or warned.
		open := slices.IndexFunc(findings, func(f check.Finding) bool { return f.Unlock != "" })
		if worst := check.Worst(findings...); open < 0 || worst.Outcome == reports.Fail {
			return worst
		}
		return findings[open]
	}
}

func judgeDisturbed(d receiver.Disturbed, policy receiver.Policy) (_ check.Finding, found bool) {
	var findings []check.Finding
	for _, difference := range d.Differences {
		switch story := storyOf(d) + "; " + difference.String(); {
		case d.Unavoidable(difference):
			findings = append(findings, check.Tolerated("%s", story).FixedBy(fixIdempotencyKey))
		case !difference.Certain:
			findings = append(findings, check.Tolerated("%s", story).FixedBy(fixOf(d, difference.Excess)))
		case difference.Excess && (difference.Kind == outcome.Mail || difference.Kind == outcome.Call):
			// Another play's fault may have cut a connection that this one shared.
			findings = append(findings, check.Unmet("%s", story).FixedBy(fixOf(d, true)).ToConfirm())
		case difference.Excess:
			findings = append(findings, check.Unmet("%s", story).FixedBy(fixOf(d, true)))
		default:
			findings = append(findings, judgeLoss(d, story, policy))
		}
	}
	if d.Stopped != "" && d.Stopped != receiver.Exited {
		findings = append(findings, check.Tolerated("%s", storyOf(d)).FixedBy(fixReconnect))
	}
	return check.Worst(findings...), len(findings) > 0
}

// judgeLoss judges an effect that has not come.
func judgeLoss(d receiver.Disturbed, story string, policy receiver.Policy) check.Finding {
	declared, waited := policy.Declared, d.Waited.Round(100*time.Millisecond)
	final := d.NeverResent && !slices.ContainsFunc(d.Deliveries, receiver.Delivery.Accepted)
	// A fault up to the first durable write leaves the target nothing to go on, unless it chose to work first.
	helpless := !slices.ContainsFunc(d.Clean.Steps[:d.Index], step.Record.Durable) && d.Step().Kind != step.Call && d.Step().Kind != step.Mail
	finding := check.Unmet("%s", story).FixedBy(fixOf(d, false))
	switch {
	case final && helpless:
		return check.Tolerated("%s", story).FixedBy(fixNoResend)
	case d.Dead && (declared.Retry.Total() <= 1 || d.Shaken || d.Fault == ""):
		return check.Tolerated("%s; the event is among the dead letters", story).FixedBy(fixAckJobLate)
	case d.Dead:
		finding.Message += "; the event is among the dead letters after this one fault, though policy.retry promises further attempts"
	case d.Queued && declared.RecoverWithin == 0:
		return check.Undecided("%s after %v, but its job is still stored; "+askForTheLock, story, waited)
	case d.Queued && policy.AdvancesRecovery():
		return check.Undecided("%s, %v after the advance, but its job is still stored; "+askForTheSweep, story, waited)
	case final:
	case policy.CutsRecoveryShort():
		return check.Lacking(check.UnlockTime, "%s after %v; recover_within is too long to wait for", story, waited)
	case policy.AdvancesRecovery():
		finding.Message += " " + afterTheAdvance
	case declared.RecoverWithin == 0:
		finding.Message += fmt.Sprintf(": it is lost, or takes longer than %v, which policy.recover_within can allow", waited)
	default:
		finding.Message += fmt.Sprintf(", %v later", waited)
	}
	if d.Waited < conclusiveWait {
		return finding.ToConfirm()
	}
	return finding
}
