package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes junit.xml, with one test case for each check. It is green only if the verdict is pass.
func WriteJUnit(w io.Writer, r *Report) error {
	suite := junitSuite{
		junitTotals: junitTotals{Name: Plain("hookgauge " + string(r.Role)), Time: fmt.Sprintf("%.3f", r.Seconds)},
		Timestamp:   r.Started.UTC().Format("2006-01-02T15:04:05"),
		Properties: []junitProperty{
			{"provider", Plain(r.Provider)}, {"tier", Plain(string(r.Tier))},
			{"verdict", Plain(string(r.Verdict))}, {"seed", fmt.Sprint(r.Seed)},
		},
	}
	for _, result := range r.Results {
		suite.add(r, result)
	}
	// What decided the run without being a check needs a case too, or a dashboard would show green.
	if reasons := newDigest(r).Reasons(); r.Verdict != Passed && len(reasons) > 0 {
		run := Result{ID: string(r.Role) + "/run", Level: Must, Outcome: Error, Message: strings.Join(reasons, "; ")}
		if len(r.Stale) > 0 {
			run.Outcome = Fail
		}
		suite.add(r, run)
	}
	data, err := xml.MarshalIndent(junitFile{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func (s *junitSuite) add(r *Report, result Result) {
	c := junitCase{Name: Plain(result.ID), Class: Plain(string(r.Role) + "." + result.topic()), Time: fmt.Sprintf("%.3f", result.Seconds)}
	message := Plain(result.Message)
	switch {
	case r.Fails(result):
		c.Failure = &junitProblem{message, Plain(string(result.Level)), account(result)}
		s.Failures++
	case result.Known != "":
		c.Skipped = &junitProblem{Message: "known failure: " + Plain(result.Known)}
		s.Skipped++
	case result.Outcome == Error, result.Outcome == Inconclusive && result.Level == Must:
		c.Error = &junitProblem{message, string(result.Outcome), account(result)}
		s.Errors++
	case result.Outcome == Skip, result.Outcome == Inconclusive:
		c.Skipped = &junitProblem{Message: cmp.Or(message, Plain(result.Unlock))}
		s.Skipped++
	case result.Outcome == Warn:
		c.Output = "warning: " + account(result)
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}

// account is a result with all its evidence, as plain text.
func account(result Result) string {
	var t terminal
	t.prose("", "", result.Message)
	for _, part := range details(result) {
		t.labelled("", part.Label, part.Lines)
	}
	return t.String()
}
