package reports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/joshdk/go-junit"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reports"
)

func TestNoFormatCarriesEscapesOrCICommands(t *testing.T) {
	for format := range formats {
		t.Run(format, func(t *testing.T) {
			g := NewWithT(t)
			out := render(t, format, hostile())
			g.Expect(utf8.ValidString(out)).To(BeTrue())
			g.Expect(out).To(ContainSubstring("evil"))
			g.Expect(out).NotTo(MatchRegexp(`(?m)[\x00-\x09\x0b-\x1f\x7f-\x{9f}\x{202e}]|^\s*::|##\w*\[`))
		})
	}
}

func TestJSONKeepsEverything(t *testing.T) {
	g := NewWithT(t)
	dir := filepath.Join(t.TempDir(), "new", "out")
	r := failing()
	r.Notes = []string{strings.ToValidUTF8(hostileText, "")}
	g.Expect(reports.WriteDir(dir, r)).To(Succeed())
	g.Expect(reports.Read(filepath.Join(dir, "report.json"))).To(Equal(r))
	g.Expect(os.ReadDir(dir)).To(HaveLen(4))
	g.Expect(render(t, "json", &reports.Report{})).To(ContainSubstring(`"results": []`))
}

func TestRead(t *testing.T) {
	g := NewWithT(t)
	clean := render(t, "json", failing())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	g.Expect(err).NotTo(HaveOccurred())
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		g.Expect(reports.Read(testkit.File(t, "report.json", saved))).To(Equal(failing()))
	}
	for content, cause := range map[string]string{
		clean[:100]:                   "not a hookgauge report",
		`{"name": "a package"}`:       "needs a format",
		`{"format": 2, "results": 1}`: "upgrade hookgauge",
	} {
		g.Expect(reports.Read(testkit.File(t, "report.json", content))).Error().To(MatchError(ContainSubstring(cause)))
	}
}

func TestAnIndependentParserReadsJUnit(t *testing.T) {
	strict, gap, known := failing(), passing(), failing()
	strict.Strict = true
	gap.Gaps = []string{"no secret was given"}
	reports.KnownFailures{{Glob: "receiver/re*", Reason: "later"}}.Apply(known)
	for name, c := range map[string]struct {
		report                          *reports.Report
		passed, failed, skipped, errors int
	}{
		"passing":    {passing(), 2, 0, 1, 0},
		"failing":    {failing(), 3, 3, 1, 0},
		"strict":     {strict, 2, 4, 1, 0},
		"known":      {known, 3, 0, 4, 0},
		"incomplete": {gap, 2, 0, 1, 1},
		"empty":      {run(), 0, 0, 0, 1},
		"hostile":    {hostile(), 2, 2, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c.report.Decide()
			suites, err := junit.Ingest([]byte(render(t, "junit", c.report)))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(suites).To(HaveLen(1))
			totals := suites[0].Totals
			g.Expect([]int{totals.Passed, totals.Failed, totals.Skipped, totals.Error}).To(Equal([]int{c.passed, c.failed, c.skipped, c.errors}))
		})
	}
}

func TestMarkdownKeepsOutsideTextAsText(t *testing.T) {
	g := NewWithT(t)
	var page strings.Builder
	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	g.Expect(forge.Convert([]byte(render(t, "markdown", hostile())), &page)).To(Succeed())
	document, err := html.Parse(strings.NewReader(page.String()))
	g.Expect(err).NotTo(HaveOccurred())
	cells := 0
	for node := range document.Descendants() {
		switch {
		case node.Type == html.ElementNode:
			g.Expect(node.Data).NotTo(BeElementOf("script", "img", "a", "em"))
			if node.Data == "td" {
				cells++
			}
		case strings.Contains(node.Data, "@someone"):
			g.Expect(node.Parent.Data).To(BeElementOf("code", "pre"))
		}
	}
	g.Expect(cells).To(Equal(3))
}

func TestPublishToCI(t *testing.T) {
	g := NewWithT(t)
	summary := testkit.File(t, "summary.md", "earlier step\n")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	publish := func(r *reports.Report) string {
		var out strings.Builder
		g.Expect(reports.PublishToCI(r, &out)).To(Succeed())
		return out.String()
	}
	t.Setenv("GITHUB_ACTIONS", "")
	g.Expect(publish(failing())).To(BeEmpty())
	t.Setenv("GITHUB_ACTIONS", "true")
	g.Expect(publish(passing())).To(BeEmpty())
	g.Expect(os.ReadFile(summary)).To(HavePrefix("earlier step\n## hookgauge receiver: pass"))
	g.Expect(publish(failing())).To(And(
		ContainSubstring("\n::error title=receiver/replay/stale-timestamp::answered 200 to an event signed 1h ago; want 4xx%0A"),
		ContainSubstring("\n::warning title=receiver/transport/get::")))
	g.Expect(publish(hostile())).To(MatchRegexp(`^(::(error|warning) title=[^:,\n]*::[^\r\n\x1b]*\n){3}$`))
}

// The fixtures were written by the first release and must never be regenerated.
func TestFormat1ReportsStillOpen(t *testing.T) {
	g := NewWithT(t)
	for _, path := range []string{"testdata/format1/receiver.json", "testdata/format1/load.json"} {
		r, err := reports.Read(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.ReadFile(path)).To(MatchJSON(render(t, "json", r)), "a field of %s was lost", path)
		stored := r.Verdict
		r.Decide()
		g.Expect(r.Verdict).To(Equal(stored))
		g.Expect(reports.WriteDir(t.TempDir(), r)).To(Succeed())
	}
}
