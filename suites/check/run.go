package check

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// Subject is a target that is ready to be judged.
type Subject interface {
	// Describe fills in the report's provider, tier, target, policy, notes and the like, after the checks have run.
	Describe(report *reports.Report)
	// Logs is the end of a started target's output, or empty.
	Logs() string
	Close()
}

// Role is everything that one kind of run needs.
type Role[S Subject] struct {
	Name reports.Role
	// Blank returns a subject with no target behind it, which is enough to declare the checks.
	Blank func() S
	// Specs declares the checks. It starts nothing.
	Specs func(*Suite, S)
}

// ginkgoInUse guards Ginkgo's state, which is the whole process's.
var ginkgoInUse sync.Mutex

// Run opens a subject, judges it and returns the masked report. Whatever goes wrong is in the report.
// It resets Ginkgo, so a Ginkgo suite uses Role.Embed instead.
func (r Role[S]) Run(ctx context.Context, options Options, open func(context.Context, scene.Settings) (S, error)) *reports.Report {
	options = options.withDefaults()
	report := reports.Begin(r.Name)
	report.Seed, report.Strict, report.Partial = options.Seed, options.Strict, len(options.Only)+len(options.Skip) > 0
	if options.Command != "" {
		report.Command = fmt.Sprintf("%s --seed %d", options.Command, options.Seed)
	}
	if err := r.judge(ctx, options, open, report); err != nil {
		report.Verdict, report.Reason = reports.Errored, err.Error()
	}
	report.Seconds = time.Since(report.Started).Seconds()
	options.Masker.Report(report)
	return report
}

func (r Role[S]) judge(ctx context.Context, options Options, open func(context.Context, scene.Settings) (S, error), report *reports.Report) error {
	if err := options.validate(r.Name, r.Catalogue()); err != nil {
		return err
	}
	options.Progress("reaching the target")
	subject, err := open(ctx, options.Settings)
	if err != nil {
		return err
	}
	defer subject.Close()

	ginkgoInUse.Lock()
	defer ginkgoInUse.Unlock()
	defer resetGinkgo()()
	suite := declare(ctx, r.Name, options, func(suite *Suite) { r.Specs(suite, subject) })
	var results []reports.Result
	ginkgo.ReportAfterEach(func(ran ginkgo.SpecReport) {
		if spec := suite.specOf(ran); spec.selected {
			results = append(results, spec.result(ran, report.Command, subject))
		}
	})
	ginkgo.RunSpecs(ignoreFailure{}, "hookgauge", types.NewDefaultSuiteConfig(), types.NewDefaultReporterConfig())
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}

	report.Results = results
	subject.Describe(report)
	if want := options.RequireTier; want != "" && !report.Tier.Reaches(want) {
		report.Gaps = append(report.Gaps, fmt.Sprintf("the run had the means for the %s tier, and --require-tier asks for %s", report.Tier, want))
	}
	options.KnownFailures.Apply(report)
	report.Decide()
	return nil
}

// Embed adds the role's checks to the caller's own Ginkgo suite. The subject is opened while Ginkgo builds
// its tree, since what it turns out to be decides the checks. An unmet SHOULD skips its spec, unless Strict.
func (r Role[S]) Embed(ctx context.Context, options Options, open func(context.Context, scene.Settings) (S, error)) {
	options = options.withDefaults()
	declare(ctx, r.Name, options, func(suite *Suite) {
		subject, err := open(ctx, options.Settings)
		if err != nil {
			ginkgo.BeforeAll(func() { ginkgo.Fail(options.Masker.Text(err.Error())) })
			subject = r.Blank()
		} else {
			ginkgo.AfterAll(subject.Close)
		}
		r.Specs(suite, subject)
	})
}

// resetGinkgo gives Ginkgo an empty tree and silences it, since the report says everything.
func resetGinkgo() (restore func()) {
	globals.Reset()
	gomega.RegisterFailHandler(ginkgo.Fail)
	output := formatter.ColorableStdOut
	formatter.ColorableStdOut = io.Discard
	return func() {
		formatter.ColorableStdOut = output
		globals.Reset()
	}
}

type ignoreFailure struct{}

func (ignoreFailure) Fail() {}

func title(ran ginkgo.SpecReport) string {
	text := strings.Join(ran.ContainerHierarchyTexts[1:], " ") + " " + ran.LeafNodeText
	text = strings.TrimSpace(text)
	return strings.ToUpper(text[:1]) + text[1:]
}

func (s *spec) result(ran ginkgo.SpecReport, command string, subject Subject) reports.Result {
	finding := s.findingOf(ran)
	result := reports.Result{
		ID: s.ID, Level: s.Level.level, Outcome: finding.Outcome, Message: finding.Message,
		Title: title(ran), Source: s.source(), Retries: finding.Retries,
	}
	if need, lacking := s.missing(); lacking {
		result.Unlock = need.Unlock
	}
	if s.take != nil {
		result.Seconds = s.take.Elapsed.Seconds()
		result.Timeline = append(result.Timeline, s.take.Timeline...)
	}
	if finding.Outcome == reports.Pass || finding.Outcome == reports.Skip {
		return result
	}
	result.Why, result.Fix, result.Exchange = s.Why, s.Fix, finding.Exchange
	if finding.Outcome != reports.Warn {
		result.Logs = subject.Logs()
	}
	if result.Repeat = command; command != "" && !s.Cumulative {
		result.Repeat += " --only " + s.ID
	}
	return result
}

// findingOf also covers specs that ended without a Matcher having the last word.
func (s *spec) findingOf(ran ginkgo.SpecReport) Finding {
	switch {
	case ran.State == types.SpecStatePanicked:
		return Finding{Outcome: reports.Error, Message: "bug in hookgauge: " + ran.Failure.ForwardedPanic}
	case s.finding != nil && (s.finding.Outcome == reports.Pass) == (ran.State == types.SpecStatePassed):
		return *s.finding
	case ran.State == types.SpecStatePassed:
		return Met("as expected")
	default:
		return Finding{Outcome: reports.Error, Message: "bug in hookgauge: " + ran.Failure.Message}
	}
}
