package judge

import (
	"time"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// Spent is work whose attempts all failed.
type Spent struct {
	Attempts    int
	DeadLetters int
}

// BeADeadLetter holds if the dead_letters control found the work.
func BeADeadLetter() check.Matcher[Spent] {
	return func(work Spent) check.Finding {
		if work.DeadLetters < 1 {
			return check.Unmet("had no dead letter after %d failed attempts", work.Attempts).ToConfirm()
		}
		return check.Met("kept a dead letter after %d attempts", work.Attempts)
	}
}

// Restarted counts one piece of work's dead letters on either side of a kill.
type Restarted struct {
	Before, After int
	// Done is set if the target took the dead letter up again by itself, and finished the work.
	Done bool
}

// OutliveARestart holds if the kill did not cost the dead letter.
func OutliveARestart() check.Matcher[Restarted] {
	return func(letters Restarted) check.Finding {
		switch {
		case letters.Before < 1:
			return check.Inapplicable("the work never became a dead letter")
		case letters.After > 0:
			return check.Met("the dead letter was still there")
		case letters.Done:
			return check.Met("the dead letter was taken up and finished after the restart")
		default:
			return check.Unmet("had a dead letter before the kill, and none after the restart").ToConfirm()
		}
	}
}

// Killed is work that the target had accepted, and not finished, when it was killed.
type Killed struct {
	// Work starts a sentence, such as "an event that was waiting for its retry".
	Work string
	// Done and Dead say whether it was finished after the restart, or became a dead letter.
	Done, Dead bool
	// Waited is how long it was awaited.
	Waited   time.Duration
	Exchange *reports.Exchange
}

// SurviveAKill holds if the work was finished after the restart. A dead letter is not lost, so it only warns.
func SurviveAKill() check.Matcher[Killed] {
	return func(work Killed) check.Finding {
		switch {
		case work.Done:
			return check.Met("%s was finished after the restart", work.Work)
		case work.Dead:
			return check.Tolerated("%s became a dead letter instead of being tried again", work.Work).ToConfirm()
		default:
			return check.Unmet("%s was accepted before a kill, and not finished in the %s after the restart: it is lost",
				work.Work, backoff.Round(work.Waited)).Showing(work.Exchange).ToConfirm().Akin("lost at a kill")
		}
	}
}
