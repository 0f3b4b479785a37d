package flow_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/reference/provider"
)

func TestOnlyALargeSampleIsAbridged(t *testing.T) {
	g := NewWithT(t)
	abridged := func(times int) *provider.Template {
		sample := `{"id": "evt_1", "data": {"id": "ord_1", "lines": [` + strings.Repeat(`{"n":1.50}, `, times) + `null], "note": "` + strings.Repeat("日", times) + `", "last": []}}`
		f, err := flow.New(provider.MustLoad("generic"), "order", []flow.Step{{Sample: []byte(sample)}}, provider.Freshness{})
		g.Expect(err).NotTo(HaveOccurred())
		return f.Abridged(0)
	}
	g.Expect(abridged(1000)).To(BeNil())
	event := abridged(10_000).New()
	g.Expect(string(event.Body)).To(And(ContainSubstring(event.ID), ContainSubstring(
		`"lines":[{"n":1.50},{"n":1.50},{"n":1.50}],"note":"`+strings.Repeat("日", 341)+`","last":[]}`)))
}
