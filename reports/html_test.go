package reports_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reports"
)

// browser is one tab of headless Chromium.
type browser struct {
	*WithT
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	// Containers run tests as root, where Chromium's sandbox cannot start.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.NoSandbox)
	limited, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	allocator, closeBrowser := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeTab(); closeBrowser(); giveUp() })
	return browser{NewWithT(t), t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.Expect(chromedp.Do(b.ctx, steps...)).To(Succeed())
}

func (b browser) open(r *reports.Report) {
	b.t.Helper()
	b.do(chromedp.Navigate("file://" + testkit.File(b.t, "report.html", render(b.t, "html", r))))
}

// value returns a JavaScript expression's value as text.
func (b browser) value(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	b.Expect(err).NotTo(HaveOccurred())
	return text
}

func (b browser) visible(selector string) string {
	b.t.Helper()
	return b.value(fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length", selector))
}

func TestHTMLInChromium(t *testing.T) {
	b := newBrowser(t)

	b.open(failing())
	b.Expect(b.value("document.body.innerText")).To(MatchRegexp(`(?s)Failed: 2 things to fix.*effects.*signed 1h ago.*POST /webhooks.*200 OK.*Refuse timestamps.*killed.*To unlock: set start`))
	b.Expect(b.visible("#failures circle")).To(Equal("6"), "a dot for each retry gap")
	b.Expect(b.value("performance.getEntriesByType('resource').length")).To(Equal("0"))

	// The filters and the evidence work from the keyboard.
	b.Expect(b.visible("#checks details")).To(Equal("7"))
	b.do(chromedp.Focus(chromedp.CSS("#any-outcome")), chromedp.KeyEvent(kb.ArrowRight))
	b.Expect(b.visible("#checks details")).To(Equal("3"))
	b.Expect(b.visible("#checks .sent")).To(Equal("0"))
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	b.Expect(b.visible("#checks .sent")).To(Equal("1"))

	b.open(hostile())
	b.Expect(b.value("document.title")).To(Equal("hookgauge receiver: fail"))
	b.Expect(b.value("document.querySelectorAll('script, img, a').length")).To(Equal("0"))
	b.Expect(b.value("document.body.innerText")).To(ContainSubstring("<script>document.title='ran'</script>"))

	for name, r := range map[string]*reports.Report{"passing": passing(), "failing": failing(), "load": loaded(), "hostile": hostile()} {
		b.open(r)
		for scheme, background := range map[string]string{"light": "rgb(247, 247, 245)", "dark": "rgb(19, 21, 24)"} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			b.Expect(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})).Error().NotTo(HaveOccurred())
			b.Expect(b.value("getComputedStyle(document.body).backgroundColor")).To(Equal(background))
			for _, width := range []int64{360, 1200} {
				b.do(chromedp.EmulateViewport(width, 800))
				b.Expect(b.value("document.documentElement.scrollWidth <= innerWidth")).To(Equal("true"), "%s scrolls sideways at %d px", name, width)
				b.screenshot(fmt.Sprintf("%s-%s-%d.png", name, scheme, width))
			}
		}
	}
}

// screenshot saves the page for a person to look at, if HOOKGAUGE_TEST_SCREENSHOTS names a folder.
func (b browser) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("HOOKGAUGE_TEST_SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.Expect(err).NotTo(HaveOccurred())
		b.Expect(os.WriteFile(filepath.Join(dir, name), image, 0o600)).To(Succeed())
	}
}
