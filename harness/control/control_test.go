package control_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

const awkward = "a'b\"c\\d\n$(touch x) ${HOME}; -- & ?#/% 日本 🙂"

// load makes a control from its YAML, as if written in a file in dir.
func load(dir, yaml string, options control.Options) (*control.Control, error) {
	file, err := config.Parse(filepath.Join(dir, "hookgauge.yaml"), []byte("receiver:\n  controls:\n    effects: "+yaml), config.ReceiverSection)
	if err != nil {
		return nil, err
	}
	return control.New(file.Receiver.Controls.Effects, options)
}

func mustLoad(t *testing.T, dir, yaml string, options control.Options) *control.Control {
	t.Helper()
	g := NewWithT(t)
	c, err := load(dir, yaml, options)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Close()).To(Succeed()) })
	return c
}

func TestCommandGetsValuesAsData(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	dir := t.TempDir()
	c := mustLoad(t, dir, `{command: 'printf %s "${HOOKGAUGE_TEXT}" > seen'}`, control.Options{})

	g.Expect(c.Run(t.Context(), control.Values{Text: awkward})).Error().NotTo(HaveOccurred())

	g.Expect(os.ReadFile(filepath.Join(dir, "seen"))).To(BeEquivalentTo(awkward))
	g.Expect(filepath.Join(dir, "x")).NotTo(BeAnExistingFile())
}

func TestCount(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		output, path string
		want         int
		err          string
	}{
		{output: "  3\r\n", want: 3},
		{output: "", want: 0},
		{output: `"2"`, want: 2},
		{output: `[{}, {}]`, want: 2},
		{output: `{"rows": [1, 2, 3]}`, path: "rows", want: 3},
		{output: `{"rows": null}`, path: "rows", want: 0},
		{output: `{"a": [{"n": "4"}]}`, path: "$.a[0].n", want: 4},
		{output: `{"evt.1": 2}`, path: "${HOOKGAUGE_EVENT_ID}", want: 2},
		{output: `{"other": 2}`, path: "${HOOKGAUGE_EVENT_ID}", want: 0},
		{output: `[{"id": "evt.1"}, {"id": "x"}]`, path: `#(id=="${HOOKGAUGE_EVENT_ID}")#`, want: 1},
		{output: "banana\x1b[2J", err: "gave banana\uFFFD[2J; want a whole number or a list"},
		{output: "-1", err: "want a whole number"},
		{output: `{"count": 1}`, err: "pick one value with `path`"},
		{output: `{"count": 1}`, path: "cuont", err: `did you mean "count"?`},
		{output: "<html>", path: "count", err: "needs JSON, but it gave <html>"},
	} {
		t.Run(c.output+c.path, func(t *testing.T) {
			g := NewWithT(t)
			effects := mustLoad(t, ".", fmt.Sprintf(`{command: 'printf %%s "$HOOKGAUGE_TEXT"', path: '%s'}`, c.path), control.Options{})
			n, err := effects.Count(t.Context(), control.Values{Text: c.output, EventID: "evt.1"})
			if c.err != "" {
				g.Expect(err).To(MatchError(And(HavePrefix("hookgauge.yaml:3: receiver.controls.effects: `printf"), ContainSubstring(c.err))))
				return
			}
			g.Expect(n, err).To(Equal(c.want))
		})
	}
}

func TestGrepWithNoMatchCountsZero(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	g.Expect(mustLoad(t, ".", `{command: echo a | grep -c b}`, control.Options{}).Count(t.Context(), control.Values{})).To(BeZero())
	g.Expect(mustLoad(t, ".", `{command: grep -c b missing}`, control.Options{}).Count(t.Context(), control.Values{})).Error().To(HaveOccurred())
}

func TestReportedFailureDiffersFromABrokenControl(t *testing.T) {
	t.Parallel()
	for yaml, want := range map[string]OmegaMatcher{
		`{command: "echo why >&2; exit 3"}`:      And(MatchError(control.ErrFailed), MatchError(ContainSubstring("exit status 3 and printed why"))),
		`{command: ./missing}`:                   And(Not(MatchError(control.ErrFailed)), MatchError(ContainSubstring("could not be run"))),
		`{command: sleep 60, timeout: 50ms}`:     And(MatchError(control.ErrTimeout), MatchError(ContainSubstring("within 50ms"))),
		`{command: head -c 5000000 /dev/zero}`:   MatchError(ContainSubstring("printed more than 4.0 MiB")),
		`{http: {url: "localhost/x"}}`:           MatchError(ContainSubstring("not a valid http")),
		`{http: {url: "h:${HOOKGAUGE_PORT}"}}`:   MatchError(ContainSubstring("a target that `start` starts")),
		`{sql: {dsn: "oracle://x", query: "x"}}`: MatchError(ContainSubstring("dsn must start with")),
	} {
		_, err := mustLoad(t, ".", yaml, control.Options{}).Run(t.Context(), control.Values{})
		NewWithT(t).Expect(err).To(want, yaml)
	}
}

func TestNothingOutlivesAControl(t *testing.T) {
	t.Parallel()
	const background = `(while :; do touch beat; sleep 0.01; done) & until [ -e beat ]; do sleep 0.01; done`
	for name, script := range map[string]string{"cancelled": background + "; wait", "closed": background} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			dir := t.TempDir()
			beat := filepath.Join(dir, "beat")
			c := mustLoad(t, dir, fmt.Sprintf(`{command: "%s"}`, script), control.Options{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error, 1)
			go func() { _, err := c.Run(ctx, control.Values{}); done <- err }()
			g.Eventually(beat, "10s").Should(BeAnExistingFile())

			if name == "cancelled" {
				cancel()
				g.Expect(<-done).To(MatchError(context.Canceled))
			} else {
				g.Expect(<-done).To(Succeed())
				g.Expect(c.Close()).To(Succeed())
			}

			g.Expect(os.Remove(beat)).To(Succeed())
			g.Consistently(beat).ShouldNot(BeAnExistingFile())
		})
	}
}

func TestUnboundedCallsRunSideBySide(t *testing.T) {
	t.Parallel()
	const calls = 12
	meet := mustLoad(t, t.TempDir(),
		`{command: 'touch $HOOKGAUGE_EVENT_ID; until [ $(ls | wc -l) -eq $HOOKGAUGE_COUNT ]; do sleep 0.05; done'}`,
		control.Options{Unbounded: true})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var all errgroup.Group
	for i := range calls {
		all.Go(func() error {
			_, err := meet.Run(ctx, control.Values{EventID: fmt.Sprint(i), Count: calls})
			return err
		})
	}
	NewWithT(t).Expect(all.Wait()).To(Succeed())
}

func TestFindRunsFirst(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	redrive := mustLoad(t, ".", `{command: 'echo "retry $HOOKGAUGE_FOUND"', find: {command: 'echo "$HOOKGAUGE_TEXT"', path: "${HOOKGAUGE_EVENT_ID}"}}`, control.Options{})

	g.Expect(redrive.Text(t.Context(), control.Values{Text: `{"evt": 41}`, EventID: "evt"})).To(Equal("retry 41"))
	g.Expect(redrive.Text(t.Context(), control.Values{Text: `{}`, EventID: "evt"})).Error().To(MatchError(HaveSuffix("found nothing")))
}
