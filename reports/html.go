package reports

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed report.html.tmpl
	pageSource string
	//go:embed report.css
	pageStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"plain":    Plain,
		"lines":    func(text string) []string { return plainLines(cmp.Or(strings.TrimSpace(text), " ")) },
		"duration": duration,
		"percent":  percent,
		"scope":    scope,
		"details":  details,
		"join":     strings.Join,
		"retries":  (*Retries).charts,
		"along":    along,
	}).Parse(pageSource))
})

// Style is the style sheet of hookgauge's pages.
func Style() template.CSS { return template.CSS(pageStyle) } //nolint:gosec // our own embedded file

// page is what the template is given.
type page struct {
	digest
	Style        template.CSS
	Figures      []fact
	Charts       []chart
	About        []fact
	Covered      []fact
	Inapplicable []Result
	Topics       [][]Result
	ByOutcome    [][]Result
	TierReached  []tierStep
}

type tierStep struct {
	Name    Tier
	Reached bool
}

// WriteHTML writes report.html: one file that loads nothing and runs no script.
func WriteHTML(w io.Writer, r *Report) error {
	applicable := slices.DeleteFunc(slices.Clone(r.Results), cannotApply)
	p := page{
		digest:       newDigest(r),
		Style:        Style(),
		Figures:      r.Traffic.facts(),
		Charts:       r.Traffic.charts(),
		About:        about(r),
		Covered:      covered(r),
		Inapplicable: slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return !cannotApply(result) }),
		Topics:       groupBy(applicable, Result.topic),
		ByOutcome:    groupBy(applicable, func(result Result) string { return string(result.Outcome) }),
	}
	order := []Outcome{Fail, Error, Inconclusive, Warn, Pass, Skip}
	slices.SortFunc(p.ByOutcome, func(a, b []Result) int { return slices.Index(order, a[0].Outcome) - slices.Index(order, b[0].Outcome) })
	if r.Tier != "" {
		for _, tier := range Tiers() {
			p.TierReached = append(p.TierReached, tierStep{tier, r.Tier.Reaches(tier)})
		}
	}
	return pageTemplate().Execute(w, p)
}

// Unlockable is Unchecked without the checks that cannot apply to this target, which are folded away.
func (p page) Unlockable() [][]Result {
	return slices.DeleteFunc(slices.Clone(p.Unchecked), func(group []Result) bool { return !group[0].applies() })
}

// Headline is the verdict as a sentence.
func (p page) Headline() string {
	switch {
	case p.Verdict == Passed && p.Partial:
		return "The selected checks passed"
	case p.Verdict == Passed && len(p.Known) > 0:
		return "Passed, with " + Plural(len(p.Known), "known failure")
	case p.Verdict == Passed:
		return "Passed"
	case p.Verdict == Incomplete:
		return "Incomplete: nothing failed, but not everything was decided"
	case p.Verdict == Errored:
		return "Error: the target could not be judged"
	case len(p.Failures) == 0:
		return "Failed"
	}
	return fmt.Sprintf("Failed: %s to fix", Plural(len(p.Failures), "thing"))
}

func cannotApply(r Result) bool { return r.Outcome == Skip && !r.applies() }

// covered says what the run put to the test.
func covered(r *Report) []fact {
	var topics, types []string
	for _, group := range groupBy(slices.DeleteFunc(slices.Clone(r.Results), func(c Result) bool { return c.Outcome == Skip }), Result.topic) {
		topics = append(topics, fmt.Sprintf("%s (%d)", strings.TrimPrefix(group[0].topic(), string(r.Role)+"/"), len(group)))
	}
	for _, event := range r.EventTypes {
		if len(event.Did) > 0 {
			types = append(types, event.Type)
		}
	}
	facts := []fact{
		{"checks", strings.Join(topics, ", ")},
		{"event types", cmp.Or(strings.Join(types, ", "), r.BaselineType)},
		{"flows", strings.Join(r.Flows, ", ")},
	}
	if r.Faults > 0 {
		facts = append(facts, fact{"faults injected", fmt.Sprint(r.Faults)})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

func about(r *Report) []fact {
	facts := []fact{
		{"command", r.Command},
		{"started", r.Started.UTC().Format("2006-01-02 15:04:05 UTC")},
		{"seed", fmt.Sprint(r.Seed)},
		{"image", r.ImageDigest},
		{"hookgauge", r.Version},
	}
	for _, key := range slices.Sorted(maps.Keys(r.Policy)) {
		facts = append(facts, fact{key, r.Policy[key]})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

// along says how far along its timeline a step is.
func along(step Step, timeline []Step) string {
	return percent(min(100*step.At/max(timeline[len(timeline)-1].At, 1e-3), 100))
}
