package fuzz

import (
	"context"
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

// Outcome is what a verifier did with a case.
type Outcome int

// The outcomes. Undecided is an answer that says nothing about the case, such as 429.
const (
	Undecided Outcome = iota
	Accepted
	Rejected
	Crashed
)

// Answer is a verifier's answer to one case.
type Answer struct {
	Outcome Outcome
	// Detail is what was seen, where Outcome does not say it all.
	Detail string
	// Costly marks a crash that is slow to repeat: the process died, or hung.
	Costly bool
	// Response is the HTTP answer, if there was one.
	Response *reports.Message
}

// AnswerTimeout is how long a verifier may take before it counts as hung.
const AnswerTimeout = 5 * time.Second

// Target is a verifier under test.
type Target interface {
	// Judge answers the cases in order. It may stop after a costly crash, and answers at least one.
	// An error ends the run.
	Judge(ctx context.Context, cases []provider.Case) ([]Answer, error)
	// URL is the address of a deployed receiver, and "" for any other verifier.
	URL() string
	// String names the target in a report.
	String() string
}

// Func is a verifier in this process. It returns nil to accept; a panic is a crash.
type Func func(provider.Case) error

// String implements Target.
func (Func) String() string { return "a Go function" }

// URL implements Target.
func (Func) URL() string { return "" }

// Judge implements Target.
func (f Func) Judge(_ context.Context, cases []provider.Case) ([]Answer, error) {
	answers := make([]Answer, len(cases))
	for i, c := range cases {
		answers[i] = f.answer(c)
	}
	return answers, nil
}

func (f Func) answer(c provider.Case) (answer Answer) {
	defer func() {
		if crash := recover(); crash != nil {
			answer = Answer{Outcome: Crashed, Detail: fmt.Sprint("panic: ", crash)}
		}
	}()
	if f(c) != nil {
		return Answer{Outcome: Rejected}
	}
	return Answer{Outcome: Accepted}
}
