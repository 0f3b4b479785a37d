package check

import (
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// mostRepetitions bounds how often a scenario is played alone in search of a performance with no pause.
const mostRepetitions = 3

// judgeFailures comes before the other checks are judged, since a failure can make their repetitions needless.
// Those that need no confirming go first.
func (r *run) judgeFailures() {
	var doubtful []string
	for _, check := range r.suite.checks {
		if !check.wanted {
			continue
		}
		switch finding, _ := r.look(check, 0); {
		case finding.Outcome != reports.Fail:
		case finding.Doubtful:
			doubtful = append(doubtful, check.ID)
		default:
			r.judge(check.ID)
		}
	}
	for _, id := range doubtful {
		r.judge(id)
	}
}

// look judges one performance of a check's scenario.
func (r *run) look(check *registered, repetition int) (finding Finding, played *scene.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			finding = Finding{Outcome: reports.Error, Message: fmt.Sprint("bug in hookgauge: ", cause)}
		}
	}()
	return check.judge(r.ctx, repetition)
}

// findingOf confirms a doubtful finding by playing its scenario again, alone. That result stands.
// So it does with any finding that a pause of hookgauge's own could have made.
func (r *run) findingOf(check *registered) (finding Finding, played *scene.Result) {
	if need, lacking := check.missing(); lacking {
		return Lacking(need.Unlock, "needs %s", need.What), nil
	}
	for repetition := 0; ; repetition++ {
		began := time.Now()
		if finding, played = r.look(check, repetition); played == nil {
			return finding, nil
		}
		if repetition > 0 {
			r.shown.spare -= time.Since(began)
		}
		if r.triesAgain(played, repetition) {
			continue
		}
		if repetition == 0 && played.Paused == 0 && r.shown.settles(check, &finding, played) {
			return finding, played
		}
		doubtful := finding.Lucky || finding.Doubtful && finding.Outcome != reports.Pass
		switch spoilt := check.spoiltByPause(finding, played, repetition); {
		case played.Interrupted, !spoilt && (!doubtful || repetition > 1 || repetition > 0 && !finding.twice):
			return finding, played
		case repetition >= mostRepetitions:
			return Undecided("hookgauge itself was paused in each try, in the last for %s; run it on a quieter machine",
				played.Paused.Round(10*time.Millisecond)), played
		}
		r.options.Progress("confirming " + check.ID + " alone")
	}
}

// triesAgain gives a passing error time to pass, unless one has already outlasted that.
func (r *run) triesAgain(played *scene.Result, repetition int) bool {
	again := !r.suite.errorsLast && played.WorthAnotherTry(r.ctx, repetition+1)
	r.suite.errorsLast = r.suite.errorsLast || !again && played.Stop != nil && played.Stop.Passing
	return again
}

// spoiltByPause reports whether a pause could be all that there is to the finding. A pause makes the target's
// calls time out, so even a second effect may be its doing, but not one that comes again.
func (c Check) spoiltByPause(finding Finding, played *scene.Result, repetition int) bool {
	switch {
	case played.Paused == 0:
		return false
	case finding.Outcome == reports.Pass:
		return finding.Timed
	case finding.Doubtful:
		return true
	default:
		return finding.Outcome != reports.Skip && !c.Cumulative && repetition == 0
	}
}

// shown is what a run has established, which spares later findings a repetition that would tell little.
type shown struct {
	// faults has the kin of each failure, even an empty one. Once it has any, the verdict is certain.
	faults map[string]bool
	// spare is the time of the longest scenario, less that of the repetitions so far.
	spare time.Duration
}

func (s *shown) add(result reports.Result, finding Finding) {
	if result.Outcome == reports.Fail && result.Known == "" {
		s.faults[finding.kin] = true
	}
}

// settles reports whether a first finding stands. A run that has failed still confirms every other failure. What is
// undecided it tries again only if other scenarios may have been in the way, and while it has time to spare.
func (s *shown) settles(check *registered, finding *Finding, played *scene.Result) bool {
	switch {
	case check.recording.repeated():
		return false // which costs nothing more
	case finding.Outcome == reports.Fail:
		return finding.kin != "" && s.faults[finding.kin]
	case len(s.faults) == 0, !finding.Doubtful, finding.Outcome == reports.Pass, finding.Outcome == reports.Warn:
		return false
	case played.Alone:
		return true
	case s.spare > 0:
		return false
	}
	finding.Message += "; the run had failed by then, so this was not tried again alone"
	return true
}
