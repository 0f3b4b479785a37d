// Package step records what a target does for an event, one write, commit, enqueue, mail or call at a time,
// and puts a fault at the step that a scenario chooses. It knows no protocol: taps, the downstream, the mail
// sink and a Worker's bindings are all sources, which report to one Recorder.
//
// A source brackets each step:
//
//	ticket := recorder.Before(ctx, step, values...) // waits while the step is held
//	if ticket.Fails() { /* do nothing, and answer with an error */ }
//	/* do it */
//	if ticket.After(ctx, result, answer...) { /* the answer is lost: hang up, or throw */ }
package step

import (
	"slices"
	"strings"
	"time"
)

// Kind is what a step does.
type Kind string

// The kinds. Reads are no steps.
const (
	Write   Kind = "write"
	Commit  Kind = "commit"
	Enqueue Kind = "enqueue"
	Mail    Kind = "mail"
	Call    Kind = "call"
	// Claim takes a job from a queue, and may wait long for one. Only its answer can tie it to a play.
	Claim Kind = "claim"
)

// Step is one thing that a target does. None of its fields holds a value.
type Step struct {
	Kind Kind
	// Source names where it goes, such as DATABASE_URL, downstream, or a binding.
	Source string
	// Name is short, and the same for every event, such as "INSERT INTO credits" or "POST /v1/refunds".
	Name string
	// Statement is optional. It tells steps of one name apart, such as "UPDATE jobs SET state = ?".
	Statement string
	// Relational is set for SQL, whose steps often know a row only by its number.
	Relational bool
	// Uncommitted is set for a write that counts only once a Commit follows.
	Uncommitted bool
	// Keyed is set for a call with an idempotency key, which does no harm when it is repeated.
	Keyed bool
}

// Same reports whether two steps are the same place in the target's code, as far as one can tell.
func (s Step) Same(other Step) bool { return s.shape() == other.shape() }

const commitOf, between = "COMMIT of ", ", "

// CommitOf is the commit of the writes that have these names.
func CommitOf(source string, writes []string) Step {
	return Step{Kind: Commit, Source: source, Name: "COMMIT", Relational: true, Statement: commitOf + strings.Join(writes, between)}
}

// includes is Same, but also holds for a commit that has further writes, as when an app commits for several events at once.
func (s Step) includes(other Step) bool {
	if s.Kind != Commit || other.Kind != Commit || s.Source != other.Source {
		return s.Same(other)
	}
	writes := func(commit Step) []string {
		return strings.Split(strings.TrimPrefix(commit.Statement, commitOf), between)
	}
	return !slices.ContainsFunc(writes(other), func(write string) bool { return !slices.Contains(writes(s), write) })
}

type shape struct{ source, name, statement string }

func (s Step) shape() shape { return shape{s.Source, s.Name, s.Statement} }

// Irrevocable reports whether the step acts outside the target's stores, and cannot safely be repeated.
func (s Step) Irrevocable() bool { return s.Kind == Mail || s.Kind == Call && !s.Keyed }

// Result is what came of a step.
type Result int

// The results.
const (
	// Unanswered is a step that is still under way, or whose caller went away first.
	Unanswered Result = iota
	Done
	// Void is a step that changed nothing, such as an insert that met its own row, or a poll that found no job.
	Void
	// Failed is a step that was answered with an error.
	Failed
)

// Fault is what is done to a step.
type Fault string

// The faults.
const (
	// Fail answers the step with a passing error, and does not carry it out.
	Fail Fault = "fail"
	// LoseAnswer carries the step out, and breaks the connection in place of its answer.
	LoseAnswer Fault = "lose-answer"
	// KillAfter carries the step out, and withholds its answer until the scenario has killed the target.
	KillAfter Fault = "kill-after"
	// Hold keeps the step waiting until the scenario releases it, and then carries it out.
	Hold Fault = "hold"
)

// Early reports whether the fault comes before its step is carried out.
func (f Fault) Early() bool { return f == Fail || f == Hold }

// Tie is how a step is known to belong to a play.
type Tie int

// The ties.
const (
	// ByID is a step that holds one of the play's ids, or follows one that did in the same Unit.
	ByID Tie = iota
	// ByAnswer is a step whose answer held an id, such as a worker's claim. Only late faults can aim at it.
	ByAnswer
	// ByTurn is a step with no id that came while the play had the turn.
	ByTurn
)

// Record is a step of a play, and what became of it.
type Record struct {
	Step
	At     time.Time
	Tie    Tie
	Result Result
	// Fault is empty unless this step was disturbed.
	Fault Fault
}
