package conformance_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reference/partner"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/sender"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/conformance"
)

func ExampleReceiver_Test() {
	var webhooks http.Handler           // the app's own handler
	var ordersOf func(event string) int // and a way to count what an event did

	_ = func(t *testing.T) {
		conformance.Receiver{Handler: webhooks, Provider: "stripe", Secret: "whsec_example", Effects: ordersOf}.Test(t)
	}
}

// usersTests builds the files of testdata as the tests of a module outside the checkout.
func usersTests(t *testing.T, names ...string) (program string) {
	t.Helper()
	module := testkit.OutsideModule(t)
	for _, name := range names {
		source, err := os.ReadFile(filepath.Join("testdata", name))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		module.Write(name, string(source))
	}
	NewWithT(t).Expect(module.Go("list", "-test", "-deps")).NotTo(MatchRegexp(`testcontainers|moby|docker|pgx|mysql`))
	module.Go("test", "-c", "-o", "orders.test")
	return filepath.Join(module.Dir, "orders.test")
}

func TestAUsersOwnTests(t *testing.T) {
	plain, withGinkgo := usersTests(t, "orders_test.go"), usersTests(t, "orders_test.go", "ginkgo_test.go")
	type run struct{ program, flags, defect, failsWith string }
	testkit.SideBySide(t, map[string]run{
		"Test passes under any flag":  {plain, "-test.count=2 -test.parallel=4", "", ""},
		"Test names the failed check": {plain, "", "no-dedup", "--- FAIL: TestWebhooks/receiver/duplicates/exact-copy"},
		"Test names a missing import": {plain, "", "no-driver", `import _ "github.com/hookgauge/hookgauge/harness/database/postgres"`},
		"Test keeps a header out":     {plain, "", "gateway", "X-Gate: [masked]"},
		"both pass together":          {withGinkgo, "", "", ""},
		"Test spares the user's spec": {withGinkgo, "", "own-spec", "[FAIL] [It] is the user's own spec"},
		"Specs name the failed check": {withGinkgo, "-test.run=Suite", "no-dedup", "receiver/duplicates/exact-copy"},
		"Specs need a secret":         {withGinkgo, "-test.run=Suite", "no-secret", "with no secret"},
		"Specs check their globs":     {withGinkgo, "-test.run=Suite", "mistyped", "matches no receiver check"},
		"Specs hold to a tier":        {withGinkgo, "-test.run=Suite", "tier", "asks for recovery"},
	}, func(t *testing.T, c run) {
		cmd := exec.CommandContext(t.Context(), c.program, strings.Fields(c.flags)...)
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "DEFECT="+c.defect, "GINKGO_NO_COLOR=true")
		output, err := cmd.CombinedOutput()
		g := NewWithT(t)
		g.Expect(err != nil).To(Equal(c.failsWith != ""), string(output))
		g.Expect(string(output)).To(And(ContainSubstring(cmp.Or(c.failsWith, "PASS")), Not(ContainSubstring("open-sesame"))))
	})
}

func TestTheReferenceSenderThroughItsFunctions(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	db, err := queue.Open(t.Context(), filepath.Join(t.TempDir(), "deliveries.db"))
	g.Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	webhooks, err := sender.New(t.Context(), db, sender.Config{AllowPrivate: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(webhooks.Shutdown(t.Context())).To(Succeed()) }()

	report := conformance.Sender{
		Subscribe: func(url, secret string) (string, error) {
			endpoint, err := webhooks.AddEndpoint(t.Context(), sender.Subscription{URL: url}, secret)
			return endpoint.ID, err
		},
		Emit: func(ctx context.Context, e conformance.Event) error {
			data := fmt.Appendf(nil, `{"ref":%q,"note":%s}`, e.ID, jsondata.Quote(e.Text))
			_, err := webhooks.Publish(ctx, sender.Event{Type: "order.paid", Endpoint: e.EndpointID, Data: data})
			return err
		},
		Options: check.Options{Only: []string{"sender/request/*", "sender/signature/valid"}},
	}.Test(t)
	g.Expect(report.Results).To(ContainElement(And(HaveField("ID", "sender/signature/valid"), HaveField("Outcome", reports.Pass))))
}

func TestTheReferenceClientThroughItsFunctions(t *testing.T) {
	t.Parallel()
	transport, err := partner.New(partner.Config{First: 10 * time.Millisecond})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	report := conformance.Client{
		Write: func(ctx context.Context, call conformance.Call) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, call.URL+"/charges", strings.NewReader("{}"))
			if err != nil {
				return err
			}
			request.Header.Set(partner.KeyHeader, call.EventID)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			return response.Body.Close()
		},
		Options: check.Options{Only: []string{"client/idempotency/stable-key", "client/idempotency/distinct-keys"}},
	}.Test(t)
	NewWithT(t).Expect(report.Results).To(HaveEach(HaveField("Outcome", reports.Pass)))
}
