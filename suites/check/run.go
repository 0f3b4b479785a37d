package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// run is the one path to a verdict: begin, judge each check, finish. It is for one goroutine.
type run struct {
	Plan
	ctx    context.Context
	report *reports.Report

	// The suite and the subject are nil if err says why nothing can be judged.
	suite   *Suite
	subject Subject
	err     error

	results map[string]reports.Result
	// explains holds, for each check that found a cause, the globs of the checks that it upsets.
	explains map[string][]string
	shown    shown
	unwatch  func()
	finished bool
}

// begin opens the subject and plays every scenario that a selected check can judge.
func (p Plan) begin(ctx context.Context) *run {
	options := p.options
	r := &run{Plan: p, report: reports.Begin(p.role), results: map[string]reports.Result{}, explains: map[string][]string{}}
	r.shown = shown{faults: map[string]bool{}}
	r.ctx, r.unwatch = scene.WatchPauses(ctx)
	r.report.Seed, r.report.Strict, r.report.Partial = options.Seed, options.Strict, len(options.Only)+len(options.Skip) > 0
	if options.Command != "" {
		r.report.Command = fmt.Sprintf("%s --seed %d", options.Command, options.Seed)
	}
	if r.err = options.validate(p.role, p.catalogue); r.err != nil {
		return r
	}
	options.Progress("reaching the target")
	if r.suite, r.subject, r.err = p.open(r.ctx, options.Settings); r.err == nil {
		r.play()
		r.judgeFailures()
	}
	return r
}

func (r *run) play() {
	var recordings []recording
	var scenarios []scene.Scenario
	progress := &tally{tell: r.options.Progress}
	for _, check := range r.suite.checks {
		_, lacking := check.missing()
		if check.wanted = r.options.selects(check.ID) && !lacking; check.wanted && !slices.Contains(recordings, check.recording) {
			recordings = append(recordings, check.recording)
			scenarios = append(scenarios, check.recording.scenario(check.ID, progress))
		}
	}
	progress.total = len(scenarios)
	scene.Play(r.ctx, scenarios)
	for _, played := range recordings {
		r.shown.spare = max(r.shown.spare, played.took())
	}
}

// selected lists the checks that the options choose.
func (p Plan) selected() []Entry {
	return slices.DeleteFunc(slices.Clone(p.catalogue), func(entry Entry) bool { return !p.options.selects(entry.ID) })
}

// judge returns a check's result, which is not masked yet. Only the first call works it out.
func (r *run) judge(id string) reports.Result {
	if r.err != nil {
		return reports.Result{ID: id, Outcome: reports.Skip, Message: "the run did not begin"}
	}
	result, known := r.results[id]
	if !known {
		check := r.suite.find(id)
		finding, played := r.findingOf(check)
		result = r.resultOf(check, finding, played)
		r.options.KnownFailures.Excuse(&result)
		r.shown.add(result, finding)
		r.results[id] = result
	}
	return result
}

func (r *run) resultOf(check *registered, finding Finding, played *scene.Result) reports.Result {
	result := reports.Result{
		ID: check.ID, Level: check.Level.level, Outcome: finding.Outcome, Message: finding.Message,
		Title: check.title, Source: check.source(), Unlock: finding.Unlock, Retries: finding.Retries, Gap: finding.Gap,
	}
	if result.Outcome == reports.Fail && result.Level == reports.Should {
		result.Outcome = reports.Warn
	}
	if played != nil {
		result.Seconds, result.Timeline = played.Elapsed.Seconds(), slices.Clone(played.Timeline)
	}
	if finding.Gap != nil {
		result.Timeline = slices.Clone(finding.Gap.Timeline)
	}
	if result.Outcome == reports.Pass || result.Outcome == reports.Skip {
		return result
	}
	result.Why, result.Fix, result.Exchange = check.Why, cmp.Or(finding.Fix, check.Fix), finding.Exchange
	if result.Cause, result.Upstream = finding.Cause, finding.Upstream; result.Upstream != "" {
		result.Fix = finding.Fix // the check's own is for the owner's code
	}
	if finding.unmet() && len(finding.Explains) > 0 {
		result.Cause, r.explains[check.ID] = cmp.Or(finding.Cause, finding.Message), finding.Explains
	}
	if result.Outcome != reports.Warn && played != nil && !played.Interrupted {
		during := *played
		if finding.Gap != nil {
			during.Timeline, during.Alone = result.Timeline, false // one play among the scenario's many
		}
		if check.Cumulative {
			during = scene.Result{Began: r.report.Started, Elapsed: time.Since(r.report.Started), Alone: true}
		}
		result.Logs = r.subject.LogsOf(during)
	}
	if result.Repeat = r.report.Command; result.Repeat != "" && !check.Cumulative {
		result.Repeat += " --only " + check.ID
	}
	return result
}

// finish judges what is left, closes the subject and returns the masked report. Whatever went wrong is in it.
func (r *run) finish() *reports.Report {
	if r.finished {
		return r.report
	}
	r.finished = true
	if r.err == nil {
		r.decide()
		r.subject.Close()
		r.report.Notes = append(r.report.Notes, r.subject.Leftovers()...)
	} else {
		r.report.Abort(r.err.Error())
	}
	r.unwatch()
	r.report.Seconds = time.Since(r.report.Started).Seconds()
	r.options.Masker.Report(r.report)
	return r.report
}

func (r *run) decide() {
	report := r.report
	for _, entry := range r.selected() {
		report.Results = append(report.Results, r.judge(entry.ID))
	}
	r.spreadCauses()
	r.subject.Describe(report)
	r.weighEvidence()
	if r.ctx.Err() != nil {
		report.Gaps = append(report.Gaps, fmt.Sprintf("interrupted (%v); this is what had been decided", context.Cause(r.ctx)))
	}
	r.options.KnownFailures.Apply(report)
	report.Decide()
}

// spreadCauses gives the cause that one check found to the unmet checks that it explains.
func (r *run) spreadCauses() {
	results := r.report.Results
	for _, root := range slices.Clone(results) {
		for i, result := range results {
			if result.Cause == "" && result.Outcome != reports.Pass && result.Outcome != reports.Skip && matchesAny(r.explains[root.ID], result.ID) {
				results[i].Cause = root.Cause
			}
		}
	}
}

// weighEvidence lowers the report's claims to what was decided.
func (r *run) weighEvidence() {
	report, configured := r.report, r.report.Tier
	tier, why := earnedTier(configured, report.Results, func(id string) reports.Tier { return r.suite.find(id).tier() })
	if report.Tier = tier; why != "" && !report.Partial && r.ctx.Err() == nil {
		report.Notes = append(report.Notes, fmt.Sprintf("The tier is %s, not %s: %s.", tier, configured, why))
	}
	if want := r.options.RequireTier; want != "" && !tier.Reaches(want) {
		report.Gaps = append(report.Gaps, fmt.Sprintf("the run's tier is %s, and --require-tier asks for %s", tier, want))
	}
	if !report.Partial {
		report.OnlyDeclared = r.suite.promises.untested(report.Policy, report.Results)
	}
	if paused := scene.PausesOf(r.ctx).Since(report.Started); paused >= time.Second {
		report.Notes = append(report.Notes, fmt.Sprintf("hookgauge itself was paused for %s in all, and counted nothing that it timed across a pause.", paused.Round(100*time.Millisecond)))
	}
}
