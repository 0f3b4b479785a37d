package check

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"github.com/hookgauge/hookgauge/reports"
)

// Matcher is a Gomega matcher made from a pure function, which owns the wording of what it finds.
type Matcher[T any] func(seen T) Finding

// Each applies a matcher to every item and finds the worst.
func Each[T any](matcher Matcher[T]) Matcher[[]T] {
	return func(items []T) Finding {
		findings := make([]Finding, len(items))
		for i, item := range items {
			findings[i] = matcher(item)
		}
		return Worst(findings...)
	}
}

// Match implements types.GomegaMatcher. It works only inside a check; elsewhere, call the function itself.
func (m Matcher[T]) Match(actual any) (bool, error) {
	seen, ok := actual.(T)
	if !ok {
		return false, fmt.Errorf("bug in hookgauge: the matcher judges a %T, and was given a %T", seen, actual)
	}
	return judging.conclude(m(seen)), nil
}

// FailureMessage implements types.GomegaMatcher.
func (Matcher[T]) FailureMessage(any) string { return judging.message() }

// NegatedFailureMessage implements types.GomegaMatcher.
func (Matcher[T]) NegatedFailureMessage(any) string {
	return "bug in hookgauge: a check's matcher cannot be negated"
}

// judging is the check whose spec is running. Ginkgo runs one at a time.
var judging *spec

// spec is a check's state within one run.
type spec struct {
	Check
	suite    *Suite
	selected bool
	finding  *Finding
	take     *take
}

// conclude keeps the finding and says whether the spec goes on. Ginkgo knows only pass, fail and skip,
// so whatever must not fail the run, such as a warning, skips the spec.
func (s *spec) conclude(finding Finding) bool {
	if finding.Outcome == reports.Fail && s.Level.level == reports.Should {
		finding.Outcome = reports.Warn
	}
	s.finding = &finding
	switch {
	case finding.Outcome == reports.Pass:
		return true
	case finding.Doubtful && ginkgo.CurrentSpecReport().NumAttempts == 1:
	case finding.Outcome == reports.Fail, finding.Outcome == reports.Error:
	case finding.Outcome == reports.Warn && s.suite.options.Strict:
	default:
		ginkgo.Skip(s.message())
	}
	return false
}

func (s *spec) message() string {
	return s.suite.options.Masker.Text(fmt.Sprintf("%s %s: %s", s.finding.Outcome, s.ID, s.finding.Message))
}
