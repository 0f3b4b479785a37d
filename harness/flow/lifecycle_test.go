package flow_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/flow"
	"github.com/hookgauge/hookgauge/reference/provider"
)

func TestOnlySamplesOfOneObjectsLifeMakeAFlow(t *testing.T) {
	for samples, want := range map[string]string{
		"plan.deleted:a plan.updated:a plan.created:a":                              "plan.created plan.updated plan.deleted",
		"plan.updated:${HOOKGAUGE_OBJECT_ID} plan.created:${HOOKGAUGE_OBJECT_ID}":   "plan.created plan.updated",
		"plan.created:a plan.updated:a plan.updated:a invoice.paid:a":               "plan.created plan.updated",
		"plan.created:a plan.updated:b":                                             "",
		"plan.created:${HOOKGAUGE_OBJECT_ID} coupon.updated:${HOOKGAUGE_OBJECT_ID}": "",
		"checkout.session.completed:a checkout.session.expired:a":                   "",
	} {
		g := NewWithT(t)
		var lone []*flow.Flow
		for sample := range strings.FieldsSeq(samples) {
			kind, id, _ := strings.Cut(sample, ":")
			body := fmt.Appendf(nil, `{"id":"evt_1","type":%q,"data":{"object":{"id":%q}}}`, kind, id)
			f, err := flow.New(provider.MustLoad("stripe"), kind, []flow.Step{{Sample: body}}, provider.Freshness{})
			g.Expect(err).NotTo(HaveOccurred())
			lone = append(lone, f)
		}
		flows, err := flow.Lifecycles(lone, provider.Freshness{})
		g.Expect(err).NotTo(HaveOccurred())
		var types []string
		for _, f := range flows {
			for _, step := range f.Steps {
				types = append(types, step.Type)
			}
		}
		g.Expect(strings.Join(types, " ")).To(Equal(want), samples)
	}
}
