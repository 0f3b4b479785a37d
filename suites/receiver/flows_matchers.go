package receiver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// mostShown is how many findings one message lists.
const mostShown = 4

// Plays is what one check did with every flow.
type Plays struct {
	Histories []receiver.History
	// Unsound counts the flows that were left out because they do not even play cleanly.
	Unsound int
}

// joined is the gravest of the findings, with the messages of the others that are as grave.
func joined(findings []check.Finding) check.Finding {
	worst := check.Worst(findings...)
	var messages []string
	for _, finding := range findings {
		if finding.Outcome == worst.Outcome && worst.Outcome != reports.Pass && !slices.Contains(messages, finding.Message) {
			messages, worst.Doubtful = append(messages, finding.Message), worst.Doubtful && finding.Doubtful
		}
	}
	if len(messages) > mostShown {
		messages = append(messages[:mostShown], fmt.Sprintf("and %d more", len(messages)-mostShown))
	}
	if len(messages) > 0 {
		worst.Message = strings.Join(messages, "\n")
	}
	return worst
}

// PlayCleanly holds if every event of every flow was accepted and worked, and every `expect` held.
func PlayCleanly() check.Matcher[[]*receiver.Rehearsal] {
	return func(all []*receiver.Rehearsal) check.Finding {
		var findings []check.Finding
		types := map[string]bool{}
		for _, r := range all {
			for step := range r.Reached() {
				findings, types[r.Flow.Steps[step].Type] = append(findings, judgeStep(r, step)), true
			}
		}
		if worst := joined(findings); worst.Outcome != reports.Pass {
			return worst
		}
		return check.Met("%s of %s played cleanly", reports.Plural(len(all), "flow"), reports.Plural(len(types), "event type"))
	}
}

func judgeStep(r *receiver.Rehearsal, step int) check.Finding {
	name := r.Flow.StepName(step) + " in " + r.Flow.Name
	switch refused := r.Refused; {
	case refused != nil && refused.Step == step && r.Flow.Inferred && refused.Last.Answered() && !refused.Last.Failed():
		return check.Tolerated("%s to %s; want 2xx, unless the endpoint is not subscribed to that type", refused.Last.Answer, name)
	case refused != nil && refused.Step == step:
		return check.Unmet("%s to %s, every time; want 2xx", refused.Last.Answer, name).ToConfirm()
	case r.Failed[step] != "":
		return check.Unmet("%s %s", name, r.Failed[step])
	case r.Unmet[step] != "":
		return check.Unmet("after %s, %s", name, r.Unmet[step])
	case r.Unfinished[step] != "":
		return check.Tolerated("%s was acknowledged and had no effect, and %s stayed empty, so its handler may have failed; if the app expects another shape, set api_version", name, r.Unfinished[step])
	default:
		return check.Met("%s was accepted", name)
	}
}

// EndAlikeTwice holds if the two clean plays of every flow did the same.
func EndAlikeTwice() check.Matcher[[]*receiver.Rehearsal] {
	return func(all []*receiver.Rehearsal) check.Finding {
		findings := []check.Finding{check.Met("two clean plays of each flow ended alike")}
		for _, r := range all {
			if unsteady := r.Clean.Unsteady; outcome.Certain(unsteady) {
				findings = append(findings, check.Unmet("two clean plays of %s differ: %s", r.Flow.Name, listed(unsteady)))
			} else if len(unsteady) > 0 {
				findings = append(findings, check.Tolerated("two clean plays of %s differ: %s", r.Flow.Name, listed(unsteady)))
			}
		}
		return joined(findings)
	}
}

// listed shows the first few differences, and only the certain ones if there are any.
func listed(differences []outcome.Finding) string {
	var texts []string
	for _, difference := range differences {
		if difference.Certain == outcome.Certain(differences) && len(texts) < mostShown-1 {
			texts = append(texts, difference.String())
		}
	}
	return strings.Join(texts, "; ")
}

// EndAsCleanly holds if every play ended as a clean one does.
func EndAsCleanly() check.Matcher[Plays] {
	return func(plays Plays) check.Finding {
		var findings []check.Finding
		for _, h := range plays.Histories {
			findings = append(findings, judgePlay(h))
		}
		switch {
		case len(findings) == 0 && plays.Unsound > 0:
			return check.Inapplicable("the flows do not play cleanly, so there is nothing to compare with; receiver/flow/clean and receiver/flow/repeatable say why")
		case len(findings) == 0:
			return check.Inapplicable("no flow has an event of this kind with an effect")
		}
		if worst := joined(findings); worst.Outcome != reports.Pass {
			return worst
		}
		return check.Met("%s ended as clean ones do", reports.Plural(len(findings), "play"))
	}
}

func judgePlay(h receiver.History) check.Finding {
	story := h.Flow.Tells(h.Disturbance)
	certain := outcome.Certain(h.Differences)
	excess := slices.ContainsFunc(h.Differences, outcome.Finding.Final)
	switch refused := h.Refused; {
	case refused != nil && !excess && refused.Last.Final && certain:
		return check.Unmet("%s: %s to %s, which the provider does not send again, so %s", story, refused.Last.Answer, h.Flow.StepName(refused.Step), listed(h.Differences)).ToConfirm()
	case refused != nil && !excess && certain:
		return check.Unmet("%s: %s to %s however often it was resent, so %s", story, refused.Last.Answer, h.Flow.StepName(refused.Step), listed(h.Differences)).ToConfirm()
	case certain && !excess && h.Queued != "":
		return check.Undecided("%s: after %v, %s, and %s still holds work for it; declare policy.recover_within if it takes longer", story, h.Waited.Round(time.Second), listed(h.Differences), h.Queued)
	case certain:
		return check.Unmet("%s: %s", story, listed(h.Differences))
	case refused != nil && !refused.Last.Final:
		return check.Tolerated("%s: %s to %s however often it was resent; nothing was lost, but the provider will keep trying", story, refused.Last.Answer, h.Flow.StepName(refused.Step))
	case len(h.Differences) > 0:
		return check.Tolerated("%s: %s", story, listed(h.Differences))
	default:
		return check.Met("%s ended as a clean play does", story)
	}
}

// GrantOnlyOnce holds if no event gave what it should not. The message says what then was seen.
func GrantOnlyOnce(met string) check.Matcher[[]Grant] {
	return func(grants []Grant) check.Finding {
		if len(grants) == 0 {
			return check.Inapplicable("no flow with such events has an effect")
		}
		findings := []check.Finding{check.Met("%s", met)}
		for _, grant := range grants {
			if grant.Wrong != "" {
				findings = append(findings, check.Unmet("%s", grant.Wrong))
			}
		}
		return joined(findings)
	}
}
