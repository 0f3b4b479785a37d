package config_test

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
)

func TestEverySectionLoads(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("WEBHOOK_SECRET", "whsec_${HOME}")
	t.Setenv("STAGING_TOKEN", "gateway-token")

	file, err := config.Load("testdata/full.yaml", config.ReceiverSection)

	g.Expect(err).NotTo(HaveOccurred())
	r := file.Receiver
	g.Expect(r.URL).To(BeEquivalentTo("http://127.0.0.1:${HOOKGAUGE_PORT}/webhooks"))
	g.Expect(r.Secret).To(Equal("whsec_${HOME}"), "a variable's value is data")
	g.Expect(r.Event).To(Equal(filepath.Join(file.Dir, "testdata/invoice-paid.json")))
	g.Expect(r.Contract.Schema).To(ConsistOf(filepath.Join(file.Dir, "schema.graphql")))
	g.Expect(r.Headers).To(Equal(map[string]string{"Authorization": "Bearer gateway-token"}))
	g.Expect(r.Policy.MaxBody).To(BeEquivalentTo(1 << 20))
	g.Expect(r.Policy.Retry.Gaps()).To(Equal([]time.Duration{100 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond}))
	g.Expect(r.Downstream.Responses[0].JSON).To(BeEquivalentTo(`{"id":"${HOOKGAUGE_OBJECT_ID}"}`))
	g.Expect(r.Controls.Prepare.Command).To(Equal(`./seed-customer "$HOOKGAUGE_OBJECT_ID"`))
	g.Expect(r.Controls.DeadLetters.HTTP.Path).To(BeEquivalentTo("count"))
	g.Expect(r.Controls.Effects.Origin.String()).To(Equal("testdata/full.yaml:24: receiver.controls.effects"))
	g.Expect(r.Start.Replicas).To(Equal(2))
	g.Expect(file.Sender.Policy.Retry.On4xx).To(HaveValue(BeTrue()))
	g.Expect(file.Sender.Controls.Emit.HTTP.JSON).To(BeEquivalentTo(
		`{"endpoint":"${HOOKGAUGE_ENDPOINT_ID}","data":{"ref":"${HOOKGAUGE_EVENT_ID}","note":"${HOOKGAUGE_TEXT}"}}`))
	g.Expect(file.Client.Policy.Rate.PerSecond()).To(Equal(20.0))
	g.Expect(file.Secrets()).To(ContainElements("gateway-token", "whsec_${HOME}"))
}
