package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/property"
)

var everyTopic = []contract.Topic{contract.Nulls, contract.Lists, contract.Variants, contract.Extremes}

func payloadsOf(t *testing.T, c *contract.Contract, sample string) *contract.Payloads {
	t.Helper()
	payloads, err := c.Payloads([]byte(sample), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return payloads
}

func changesOf(payloads *contract.Payloads, topic contract.Topic) (changes []string) {
	each, _ := payloads.Each(topic, 100)
	for _, payload := range each {
		changes = append(changes, payload.Changes)
	}
	return changes
}

// fault is one edit that makes a payload of events.graphql invalid, and the path that must be blamed.
type fault struct{ at, raw, blamed string }

// faultsOf lists every single-point break, from knowledge of the schema that the checker does not share.
func faultsOf(value gjson.Result, at, path, key string) (faults []fault) {
	required := []string{"id", "status", "total", "lines", "lines[]", "sku", "quantity", "vip", "last4", "expired", "code", "related", "related[]", "kind", "refunded"}
	if slices.Contains(required, key) {
		faults = append(faults, fault{at, "null", path})
	}
	if !slices.Contains([]string{"", "issuedAt", "weight"}, key) { // a custom scalar may be anything
		wrong := "[]"
		if value.IsArray() || strings.HasPrefix(key, "tags") {
			wrong = "7"
		}
		faults = append(faults, fault{at, wrong, path})
	}
	if key == "status" || key == "kind" {
		faults = append(faults, fault{at, `"OTHER"`, path})
	}
	step := func(name string) string { return strings.TrimPrefix(at+"."+name, ".") }
	switch {
	case value.IsArray():
		for i, item := range value.Array() {
			faults = append(faults, faultsOf(item, step(fmt.Sprint(i)), fmt.Sprintf("%s[%d]", path, i), key+"[]")...)
		}
	case value.IsObject() && key != "weight":
		faults = append(faults, fault{step("extra"), "1", path + ".extra"})
		for name, member := range value.ForEach {
			// Without its one key of its own, an event could have been either of the two.
			if key != "" || name.Str == "issuedAt" {
				faults = append(faults, fault{step(name.Str), removed, path + "." + name.Str})
			}
			faults = append(faults, faultsOf(member, step(name.Str), path+"."+name.Str, name.Str)...)
		}
	}
	return faults
}

func TestGeneratedPayloadsPassAndEveryBreakFailsAtItsPath(t *testing.T) {
	c := load(t, events())
	for name, sample := range map[string]string{"made up": "", "from a sample": orderPaid} {
		t.Run(name, func(t *testing.T) {
			breaks := 0
			payload, problem, found := property.Smallest(t.Context(), property.Search[contract.Payload]{
				Generator: payloadsOf(t, c, sample).Generator(everyTopic...), Seed: 1, Cases: testkit.Sized(60, 5000),
			}, func(payload contract.Payload) (string, bool) {
				if broken := check(c, payload.Body); broken != "" {
					return broken, true
				}
				for _, f := range faultsOf(gjson.Parse(payload.Body), "", "$", "") {
					breaks++
					if broken := c.Check([]byte(edit(payload.Body, f.at, f.raw))); len(broken) != 1 || broken[0].Path != f.blamed {
						return fmt.Sprintf("%+v gave %v", f, broken), true
					}
				}
				return "", false
			})
			g := NewWithT(t)
			g.Expect(found).To(BeFalse(), "%s\n%s", problem, payload.Body)
			g.Expect(breaks).To(BeNumerically(">", 500))
			t.Log(breaks, "breaks")
		})
	}
}

func TestEachChangeIsOffered(t *testing.T) {
	g := NewWithT(t)
	payloads := payloadsOf(t, load(t, events()), "")

	g.Expect(payloads.Typical().Body).To(And(
		HavePrefix(`{"issuedAt":"2026-01-02T03:04:05Z","order":{"id":"${HOOKGAUGE_OBJECT_ID}"`),
		ContainSubstring(`"buyer":{"id":"${HOOKGAUGE_EVENT_ID}","email":"test@example.com"`)))
	g.Expect(changesOf(payloads, contract.Nulls)).To(ConsistOf(
		"$.issuedAt null", "$.order null", "$.order.buyer null", "$.order.buyer.email null", "$.order.payment null", "$.order.tags null",
		"$.order.tags[0] null", "$.order.tags[0][0] null", "$.order.lines[0].weight null", "$.order.related[0].email null"))
	g.Expect(changesOf(payloads, contract.Lists)).To(ContainElements("$.order.lines empty", "$.order.lines with three items"))
	g.Expect(changesOf(payloads, contract.Variants)).To(ConsistOf(
		"$ of the type OrderRefunded", `$.order.status set to "PAID"`, `$.order.status set to "CANCELLED"`, "$.order.buyer.vip set to true",
		"$.order.payment of the type Voucher", "$.order.payment.expired set to true", "$.order.related[0] of the type Order"))

	few, all := payloads.Each(contract.Nulls, 2)
	g.Expect(few).To(HaveLen(2))
	g.Expect(all).To(BeFalse())
}

func TestSampleSuppliesTheValues(t *testing.T) {
	g := NewWithT(t)
	sample := edit(edit(orderPaid, "order.lines", "[]"), "id", `"not selected"`)
	payloads := payloadsOf(t, load(t, events()), sample)
	nulls, _ := payloads.Each(contract.Nulls, 100)
	lists, _ := payloads.Each(contract.Lists, 100)

	g.Expect(payloads.Typical().Body).To(Equal(sample))
	g.Expect(nulls).To(ContainElement(contract.Payload{Body: edit(sample, "order.buyer", "null"), Changes: "$.order.buyer null"}))
	g.Expect(lists).To(ContainElement(And(HaveField("Changes", "$.order.lines with three items"), HaveField("Guessed", "Weight"))))
}

func TestPayloadGoesIntoItsEnvelope(t *testing.T) {
	settings := selecting(t, `{ order(id: 1) { total } }`)
	settings.At = "data.object"
	payloads, err := load(t, settings).Payloads(nil, []byte(`{"id":"evt", "data":{"object":{"x":1}}}`))
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(payloads.Typical().Body).To(Equal(`{"id":"evt", "data":{"object":{"total":1.5}}}`))
}

func TestFailingPayloadShrinksToItsCause(t *testing.T) {
	search := property.Search[contract.Payload]{Seed: 1, Cases: 500, ShrinkFor: time.Minute}
	search.Generator = payloadsOf(t, load(t, events()), "").Generator(everyTopic...)
	payload, _, _ := property.Smallest(t.Context(), search, func(payload contract.Payload) (struct{}, bool) {
		return struct{}{}, strings.Contains(payload.Body, `"CANCELLED"`) && strings.Contains(payload.Body, `"buyer":null`)
	})
	NewWithT(t).Expect(payload.Changes).To(Equal(`$.order.status set to "CANCELLED" and $.order.buyer null`))
}

func TestPayloadsFromAJSONSchema(t *testing.T) {
	c := load(t, invoices())
	for name, sample := range map[string]string{"made up": "", "from a sample": invoice} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			payloads := payloadsOf(t, c, sample)
			g.Expect(changesOf(payloads, contract.Nulls)).To(ContainElements("$.note null", "$.payment null"))
			g.Expect(changesOf(payloads, contract.Variants)).To(ContainElement("$.payment of the type alternative 2"))
			g.Expect(changesOf(payloads, contract.Lists)).To(ContainElement("$.lines empty"))
			g.Expect(changesOf(payloads, contract.Extremes)).NotTo(ContainElement(`$.note set to ""`))
		})
	}
}
