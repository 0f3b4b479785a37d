package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// digest is a report sorted the way people read it. Every renderer starts from one.
type digest struct {
	*Report
	// Failures fail the run and Warnings do not; each is grouped by cause.
	Failures, Warnings [][]Result
	// Unchecked holds the skipped checks, grouped by what would unlock them, the most rewarding first.
	Unchecked                        [][]Result
	Errors, Undecided, Known, Passes []Result
}

func newDigest(r *Report) digest {
	d := digest{Report: r}
	var failures, warnings, skips []Result
	for _, result := range r.Results {
		group := &d.Errors
		switch {
		case r.Fails(result):
			group = &failures
		case result.Known != "":
			group = &d.Known
		case result.Outcome == Warn:
			group = &warnings
		case result.Outcome == Skip:
			group = &skips
		case result.Outcome == Inconclusive:
			group = &d.Undecided
		case result.Outcome == Pass:
			group = &d.Passes
		}
		*group = append(*group, result)
	}
	// Under --strict the MUSTs still come first.
	slices.SortStableFunc(failures, func(a, b Result) int { return cmp.Compare(a.Level, b.Level) })
	d.Failures, d.Warnings = byCause(failures), byCause(warnings)
	d.Unchecked = groupBy(skips, func(result Result) string { return cmp.Or(result.Unlock, result.Message) })
	reward := func(group []Result) int { return min(len(group[0].Unlock), 1) * len(group) }
	slices.SortStableFunc(d.Unchecked, func(a, b []Result) int { return reward(b) - reward(a) })
	return d
}

func (r Result) cause() string { return cmp.Or(r.Cause, r.Fix, r.ID) }

// byCause groups results that have one cause. Named causes come first, each led by the check that found it.
func byCause(results []Result) [][]Result {
	rank := func(result Result) int {
		switch result.Cause {
		case "":
			return 2
		case result.Message:
			return 0
		default:
			return 1
		}
	}
	slices.SortStableFunc(results, func(a, b Result) int { return rank(a) - rank(b) })
	return groupBy(results, Result.cause)
}

// groupBy keeps the order in which keys first appear.
func groupBy(results []Result, key func(Result) string) [][]Result {
	var groups [][]Result
	index := map[string]int{}
	for _, result := range results {
		i, seen := index[key(result)]
		if !seen {
			i = len(groups)
			index[key(result)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], result)
	}
	return groups
}

// Subject says what was judged and with what evidence.
func (d digest) Subject() string {
	parts := []string{d.Target, d.Provider}
	if d.Tier == NoTier {
		parts = append(parts, "no tier")
	} else if d.Tier != "" {
		parts = append(parts, string(d.Tier)+" tier")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// Totals counts the results, such as "2 failed, 1 warning, 50 passed".
func (d digest) Totals() string {
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	count := func(n int, state string) { add(n, fmt.Sprint(n, " ", state)) }
	counted := func(n int, noun string) { add(n, Plural(n, noun)) }
	count(size(d.Failures), "failed")
	counted(len(d.Stale), "stale known failure")
	counted(len(d.Errors), "error")
	count(len(d.Undecided), "inconclusive")
	counted(size(d.Warnings), "warning")
	counted(len(d.Known), "known failure")
	count(len(d.Passes), "passed")
	count(size(d.Unchecked), "skipped")
	totals := cmp.Or(strings.Join(parts, ", "), "no check ran")
	if d.Partial {
		totals += " (partial run)"
	}
	return totals
}

// Reasons are what decided the verdict, apart from the results.
func (d digest) Reasons() []string {
	reasons := slices.Concat(d.Stale, d.Gaps)
	if d.Reason != "" && !slices.Contains(reasons, d.Reason) {
		reasons = append(reasons, d.Reason)
	}
	return reasons
}

// Untested is a sentence that lists the promises which were only declared, if there are any.
func (d digest) Untested() string {
	if len(d.OnlyDeclared) == 0 {
		return ""
	}
	return "Only declared, not tested: " + strings.Join(d.OnlyDeclared, ", ") + "."
}

func size(groups [][]Result) (n int) {
	for _, group := range groups {
		n += len(group)
	}
	return n
}

// topic is the middle of the id role/topic/name.
func (r Result) topic() string {
	_, rest, _ := strings.Cut(r.ID, "/")
	topic, _, _ := strings.Cut(rest, "/")
	return topic
}

// scope names a group of checks briefly, such as "5 checks (retry, durability)".
func scope(results []Result) string {
	if len(results) == 1 {
		return results[0].ID
	}
	var topics []string
	for _, group := range groupBy(results, Result.topic) {
		topics = append(topics, group[0].topic())
	}
	return fmt.Sprintf("%s (%s)", Plural(len(results), "check"), strings.Join(topics, ", "))
}

// detail is one labelled part of the account of a failure. Its lines are plain.
type detail struct {
	Label string
	Lines []string
	// Verbatim lines are evidence or commands, which must not be reflowed.
	Verbatim bool
}

// details tells a failure in the order that every format uses.
func details(r Result) []detail {
	var all []detail
	verbatim := func(label string, lines []string) { all = append(all, detail{label, lines, true}) }
	prose := func(label, text string) { all = append(all, detail{label, plainLines(text), false}) }
	if r.Cause != r.Message {
		prose("cause", r.Cause)
	}
	verbatim("steps", r.Gap.lines())
	if r.Exchange != nil {
		verbatim("sent", r.Exchange.Request.Lines())
		verbatim("got", r.Exchange.answer())
	}
	// One step would only repeat the exchange.
	if len(r.Timeline) > 1 || r.Exchange == nil {
		verbatim("timeline", timelineLines(r.Timeline))
	}
	verbatim("logs", plainLines(r.Logs))
	prose("why", r.Why)
	prose("source", r.Source)
	if unmet(r) {
		prose("fix", r.Fix)
	}
	verbatim("repeat", plainLines(r.Repeat))
	return slices.DeleteFunc(all, func(d detail) bool { return len(d.Lines) == 0 })
}

// applies reports whether a skipped check could be unlocked, or had its scenario played.
func (r Result) applies() bool { return r.Unlock != "" || r.Seconds > 0 }
