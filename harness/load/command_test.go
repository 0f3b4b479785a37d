package load_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/reports"
)

func TestTheReferenceReceiverReconcilesThroughTheDownstream(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	judged := testkit.Command{
		Args: []string{"load", "--config", filepath.Join(testkit.Root(), "suites/demo/receiver.yaml"), "--rate", "200", "--duration", "1s"},
		Env:  []string{"HOOKGAUGE_SELF=" + testkit.Binary(t)},
	}.Judge(t)
	g.Expect(judged.Exit).To(BeZero(), judged.Output())
	g.Expect(judged.Tier).To(Equal(reports.Effects))
	g.Expect(judged.Traffic.Effects.Processed).To(And(Equal(judged.Traffic.Events), BeNumerically(">", 100)))
	g.Expect(judged.Stdout).To(ContainSubstring("0 lost, 0 doubled"))
	g.Expect(os.ReadFile(filepath.Join(judged.Out, "report.html"))).To(ContainSubstring("<polyline"))
}
