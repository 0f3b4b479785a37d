package check

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// mostRepetitions bounds how often a scenario is played alone in search of a performance with no pause.
const mostRepetitions = 3

// findingOf confirms a doubtful finding by playing its scenario again, alone. That result stands.
// So it does with any finding that a pause of hookgauge's own could have made.
func (r *run) findingOf(check *registered) (finding Finding, played *scene.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			finding = Finding{Outcome: reports.Error, Message: fmt.Sprint("bug in hookgauge: ", cause)}
		}
	}()
	if need, lacking := check.missing(); lacking {
		return Lacking(need.Unlock, "needs %s", need.What), nil
	}
	for repetition := 0; ; repetition++ {
		finding, played = check.judge(r.ctx, repetition)
		if r.triesAgain(played, repetition) {
			continue
		}
		doubtful := finding.Lucky || finding.Doubtful && finding.Outcome != reports.Pass
		if repetition == 0 && played.Paused == 0 && r.shown.settles(check, finding, played) {
			return finding, played
		}
		switch spoilt := check.spoiltByPause(finding, played, repetition); {
		case played.Interrupted, !spoilt && (!doubtful || repetition > 1 || repetition > 0 && !finding.twice):
			if repetition > 0 {
				r.shown.addAlone(check, played)
			}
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

// shown is what a run has established, which spares later findings a repetition that would tell nothing new.
type shown struct {
	// faults has the kin of each failure, even an empty one. Once it has any, the verdict is certain.
	faults map[string]bool
	// vain has, for each reason to give up, the scenarios that gave up for it again when alone.
	vain map[string][]recording
}

func (s *shown) add(result reports.Result, finding Finding) {
	if result.Outcome == reports.Fail && result.Known == "" {
		s.faults[finding.kin] = true
	}
}

var particulars = regexp.MustCompile(`\S*\d\S*`)

// reasonOf is why a scenario gave up, less its ids and times. It is empty if it did not.
func reasonOf(played *scene.Result) string {
	if played.Stop == nil || played.Stop.Outcome != reports.Inconclusive {
		return ""
	}
	return particulars.ReplaceAllString(played.Stop.Reason, "")
}

func (s *shown) addAlone(check *registered, played *scene.Result) {
	if reason := reasonOf(played); reason != "" && !slices.Contains(s.vain[reason], check.recording) {
		s.vain[reason] = append(s.vain[reason], check.recording)
	}
}

func (s *shown) settles(check *registered, finding Finding, played *scene.Result) bool {
	const habit = 2
	switch {
	case check.recording.repeated():
		return false // which costs nothing more
	case finding.Outcome == reports.Fail:
		return finding.kin != "" && s.faults[finding.kin]
	default:
		return len(s.faults) > 0 && len(s.vain[reasonOf(played)]) >= habit
	}
}
