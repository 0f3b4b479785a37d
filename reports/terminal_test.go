package reports_test

import (
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reports"
)

func TestTerminalTellsFailuresByCause(t *testing.T) {
	NewWithT(t).Expect(render(t, "terminal", failing())).To(Equal(`hookgauge receiver: http://127.0.0.1:3000/webhooks, stripe, effects tier

FAIL receiver/replay/stale-timestamp
  answered 200 to an event signed 1h ago; want 4xx
  sent      POST /webhooks
            Stripe-Signature: t=1,v1=[masked]
            {"id":"evt_1"
            (900 bytes in all)
  got       200 OK
            thanks
  why       Anyone who captures one request can replay it for ever.
  source    hookgauge rule
  fix       Refuse timestamps more than 5 minutes from your clock.
  repeat    hookgauge receiver --only receiver/replay/stale-timestamp
  also      receiver/replay/future-timestamp: message of receiver/replay/future-timestamp

FAIL receiver/retry/backoff
  message of receiver/retry/backoff
  timeline    0.000s  delivery  evt_2 answered 200
              0.110s  call      POST /v1/charges answered 500
              0.300s  process   killed

WARN receiver/transport/get
  message of receiver/transport/get

Not checked: set start unlocks 1.
FAIL  3 failed, 1 warning, 2 passed, 1 skipped in 1.23s
`))
}

func TestAWarningJoinsTheFailureWithItsFix(t *testing.T) {
	r := failing()
	r.Results[3].Fix = r.Results[4].Fix
	NewWithT(t).Expect(render(t, "terminal", r)).To(And(ContainSubstring("\n  warning   receiver/transport/get: "), Not(ContainSubstring("WARN"))))
}

func TestTerminalIsBriefWithoutFailures(t *testing.T) {
	g := NewWithT(t)
	g.Expect(strings.Count(render(t, "terminal", passing()), "\n")).To(Equal(4))
	broken := &reports.Report{Verdict: reports.Errored, Reason: "connection refused\nby the target"}
	g.Expect(render(t, "terminal", broken)).To(Equal("error: connection refused\n  by the target\n"))
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本 👩‍💻 a\\b Foo::Bar ## x": "naïve 日本 👩‍💻 a\\b Foo::Bar ## x",
		"\x1b[31m\r\n\xff\u009b\u202e":    `\x1b[31m\r\n\xff\u009b\u202e`,
		"  ::error::x":                    `  \x3a:error::x`,
		":::x":                            `\x3a::x`,
		"a ##[group] ###vso[b]":           `a \x23#[group] #\x23#vso[b]`,
	} {
		NewWithT(t).Expect(reports.Plain(text)).To(Equal(want))
		NewWithT(t).Expect(reports.Plain(want)).To(Equal(want))
	}
}

// onTerminal returns what write shows on a terminal of the given width.
func onTerminal(t *testing.T, columns uint16, write func(io.Writer)) string {
	t.Helper()
	t.Setenv("TERM", "xterm")
	screen, tty, err := pty.Open()
	if err != nil {
		testkit.Lacks(t, "a pseudo-terminal")
	}
	defer screen.Close()
	NewWithT(t).Expect(pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: columns})).To(Succeed())
	go func() {
		defer tty.Close()
		write(tty)
	}()
	shown, _ := io.ReadAll(screen) // closing the other end is a read error on Linux
	return string(shown)
}

func TestColourAndWrappingNeedATerminal(t *testing.T) {
	g := NewWithT(t)
	r := failing()
	r.Results[4].Message = strings.Repeat("::stop-commands::x ", 9)
	write := func(w io.Writer) { _ = reports.WriteTerminal(w, r, reports.UseColour(w)) }
	t.Setenv("NO_COLOR", "")
	g.Expect(reports.UseColour(io.Discard)).To(BeFalse())
	g.Expect(onTerminal(t, 50, write)).To(ContainSubstring("\x1b[1;31mFAIL"))
	t.Setenv("NO_COLOR", "1")
	shown := onTerminal(t, 50, write)
	g.Expect(shown).To(ContainSubstring("Anyone who captures one request can\r\n            replay it"))
	g.Expect(shown).NotTo(MatchRegexp(`(?m)\x1b|^\s*::`))
}

func TestProgress(t *testing.T) {
	g := NewWithT(t)
	show := func(w io.Writer) {
		progress := reports.NewProgress(w)
		var updates sync.WaitGroup
		for range 4 {
			updates.Go(func() { progress.Update("\x1b a line too long to fit") })
		}
		updates.Wait()
		progress.Clear()
	}
	var piped strings.Builder
	show(&piped)
	g.Expect(piped.String()).To(BeEmpty())
	g.Expect(onTerminal(t, 13, show)).To(Equal("\r\x1b[K" + `\x1b a line…` + "\r\x1b[K"))
}

func TestACheckThatWasPlayedIsNotCalledInapplicable(t *testing.T) {
	g := NewWithT(t)
	played, foreign := result("receiver/retry/backoff", reports.Skip), result("receiver/payload/batch", reports.Skip)
	played.Seconds = 1
	r := run(append(passing().Results, played, foreign)...)
	g.Expect(render(t, "terminal", r)).To(ContainSubstring("unlocks 1; receiver/retry/backoff had nothing to judge; 1 not applicable."))
	g.Expect(regexp.MustCompile(`(?s)<section id="unchecked">.*?</section>`).FindString(render(t, "html", r))).
		To(And(ContainSubstring(played.ID), Not(ContainSubstring(foreign.ID))))
}

func TestEventTypesWithNoEffectAreNamed(t *testing.T) {
	g, r := NewWithT(t), passing()
	r.EventTypes = []reports.EventType{{Type: "invoice.paid", Checks: map[string]reports.Outcome{"clean": reports.Pass}}}
	g.Expect(render(t, "terminal", r)).To(ContainSubstring("Accepted with no effect: invoice.paid."))
	g.Expect(r.NoHandler()).To(HavePrefix("No handler was seen to do anything"))
	r.EventTypes[0].Did = []string{"+orders"}
	g.Expect(r.NoHandler() + r.Idle()).To(BeEmpty())
}
