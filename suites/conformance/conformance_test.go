package conformance_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/suites/conformance"
)

func ExampleReceiver_Test() {
	var webhooks http.Handler           // the app's own handler
	var ordersOf func(event string) int // and a way to count what an event did

	_ = func(t *testing.T) {
		conformance.Receiver{Handler: webhooks, Provider: "stripe", Secret: "whsec_example", Effects: ordersOf}.Test(t)
	}
}

// The tests in testdata are a user's. They run as a program of their own, with Ginkgo to themselves.
func TestAUsersOwnTestsPassAndFail(t *testing.T) {
	program := filepath.Join(t.TempDir(), "orders.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", program, "./testdata/orders")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))

	for _, test := range []string{"TestWebhooks", "TestSuite"} {
		for _, defect := range []string{"", "no-dedup"} {
			t.Run(test+"/"+defect, func(t *testing.T) {
				t.Parallel()
				g := NewWithT(t)
				run := exec.CommandContext(t.Context(), program, "-test.run", test)
				run.Env = append(os.Environ(), "DEFECT="+defect)
				output, err := run.CombinedOutput()
				g.Expect(err != nil).To(Equal(defect != ""), string(output))
				if defect != "" {
					g.Expect(string(output)).To(ContainSubstring("receiver/duplicates/exact-copy"))
				}
			})
		}
	}
}
