package contract_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
)

const (
	orderPaid = `{"issuedAt":"2026-03-01T10:00:00Z","order":{"id":"T3JkZXI6MQ==","status":"PAID","total":12,` +
		`"lines":[{"sku":"A-1","quantity":2,"weight":{"kg":1}}],"tags":[["gift",null],null],` +
		`"buyer":{"id":"c1","email":"ann@example.com","vip":true},"payment":{"last4":"4242","expired":false},` +
		`"related":[{"kind":"Order","id":"o0"},{"kind":"Customer","id":"c1","email":null}]}}`
	invoice = `{"id":"in_1","status":"paid","lines":[{"quantity":2}],"payment":{"kind":"card","last4":"4242"}}`
	removed = ""
)

func events() *config.Contract {
	return &config.Contract{Schema: config.Paths{"testdata/schema.graphql"}, Operation: "testdata/events.graphql"}
}

func invoices() *config.Contract { return &config.Contract{JSONSchema: "testdata/invoice.schema.json"} }

func selecting(t testing.TB, operation string) *config.Contract {
	t.Helper()
	settings := events()
	settings.Operation = testkit.File(t, "operation.graphql", operation)
	return settings
}

func load(t testing.TB, settings *config.Contract) *contract.Contract {
	t.Helper()
	c, err := contract.Load(settings)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

func edit(body, path, raw string) string {
	if raw == removed {
		body, _ = sjson.Delete(body, path)
	} else {
		body, _ = sjson.SetRaw(body, path, raw)
	}
	return body
}

func check(c *contract.Contract, body string) string {
	var lines []string
	for _, v := range c.Check([]byte(body)) {
		lines = append(lines, fmt.Sprintf("%s: %s", v.Kind, v))
	}
	return strings.Join(lines, "\n")
}

func TestCheckAgainstASelection(t *testing.T) {
	c := load(t, events())
	for _, row := range [][3]string{
		{"order.total", "1.5e3", ""},
		{"order.lines.0.quantity", "2.0", ""},
		{"order.payment", `{"code":"FREE"}`, ""},
		{"order.payment.__typename", `"Card"`, ""},
		{"errors", `[{"message":"partial"}]`, ""},
		{"order", "null", ""},
		{"order", removed, "missing: $.order is selected but missing"},
		{"issuedAt", "null", "null: $.issuedAt is null; want DateTime!"},
		{"order.buyer", removed, "missing: $.order.buyer is selected but missing"},
		{"order.parent", "null", "unrequested: $.order.parent was not selected"},
		{"order.errors", "[]", "unrequested: $.order.errors was not selected"},
		{"order.id", "7", "type: $.order.id is 7; want ID!"},
		{"order.status", `"paid"`, `value: $.order.status is "paid", which is no value of Status`},
		{"order.lines", "{}", "type: $.order.lines is an object; want [Line!]!"},
		{"order.lines.1", "null", "null: $.order.lines[1] is null; want Line!"},
		{"order.lines.0.quantity", "2.5", "type: $.order.lines[0].quantity is 2.5; want Int!"},
		{"order.lines.0.quantity", "2147483648", "value: $.order.lines[0].quantity is 2147483648, which does not fit the 32 bits of an Int"},
		{"order.tags.0.1", "true", "type: $.order.tags[0][1] is true; want String"},
		{"order.payment.expired", removed, "missing: $.order.payment.expired is selected but missing"},
		{"order.related.0.email", "null", "unrequested: $.order.related[0].email was not selected"},
		{"order.related.0.kind", `"Line"`, `value: $.order.related[0].kind is "Line", which is no type that can be here`},
		{"order.a b", "1", `unrequested: $.order["a b"] was not selected`},
	} {
		NewWithT(t).Expect(check(c, edit(orderPaid, row[0], row[1]))).To(Equal(row[2]), "%s = %s", row[0], row[1])
	}
}

func TestWholeBodies(t *testing.T) {
	g := NewWithT(t)
	bare, wrapped := events(), events()
	wrapped.At = "data.event"
	enveloped := `{"id":1,"data":{"event":` + orderPaid + `}}`

	g.Expect(check(load(t, bare), `{"issuedAt":null,"refunded":3}`)).To(BeEmpty())
	g.Expect(check(load(t, bare), `{"issuedAt":null,"__typename":"ProductCreated"}`)).To(BeEmpty())
	g.Expect(check(load(t, bare), "a=1")).To(Equal("type: $ is not JSON"))
	g.Expect(check(load(t, bare), "null")).To(HavePrefix("null: $ is null"))
	g.Expect(check(load(t, bare), strings.Repeat("[", 1<<20))).To(Equal("type: $ is not JSON"))
	g.Expect(check(load(t, bare), enveloped)).To(ContainSubstring("set `at: data.event`"))
	g.Expect(check(load(t, wrapped), enveloped)).To(BeEmpty())
	g.Expect(check(load(t, wrapped), edit(enveloped, "data.event.order.id", removed))).To(HavePrefix("missing: $.data.event.order.id "))
	g.Expect(check(load(t, wrapped), orderPaid)).To(HavePrefix("missing: $.data.event is missing"))
}

func TestVariablesDecideSkipAndInclude(t *testing.T) {
	g := NewWithT(t)
	settings := selecting(t, `query ($full: Boolean!) { order(id: 1) { id customer @include(if: $full) { vip } } }`)
	with, without := `{"id":"1","customer":{"vip":true}}`, `{"id":"1"}`

	g.Expect(check(load(t, settings), with) + check(load(t, settings), without)).To(BeEmpty())
	g.Expect(check(load(t, settings), `{"id":"1","customer":{}}`)).To(HavePrefix("missing: $.customer.vip"))
	settings.Variables = `{"full":true}`
	g.Expect(check(load(t, settings), without)).To(HavePrefix("missing: $.customer"))
	settings.Variables = `{"full":false}`
	g.Expect(check(load(t, settings), with)).To(HavePrefix("unrequested: $.customer"))
}

func TestExampleFixesTheTypeOfACustomScalar(t *testing.T) {
	settings := events()
	settings.Scalars = map[string]config.JSON{"Weight": "0.5"}
	NewWithT(t).Expect(check(load(t, settings), orderPaid)).To(Equal("type: $.order.lines[0].weight is an object; want Weight"))
}

func TestNestedUnionsAreNotTriedExponentially(t *testing.T) {
	const depth = 28
	settings := &config.Contract{Schema: config.Paths{testkit.File(t, "schema.graphql",
		`type Query { next: Link } interface Link { next: Link } type A implements Link { next: Link, a: Int } type B implements Link { next: Link, b: Int }`)}}
	settings.Operation = testkit.File(t, "operation.graphql",
		"{"+strings.Repeat("next { ... on A { a } ... on B { b } ", depth)+strings.Repeat("}", depth+1))
	body := strings.Repeat(`{"b":1,"next":`, depth-1) + `{"b":"one"}` + strings.Repeat("}", depth-1)

	NewWithT(t).Expect(check(load(t, settings), body)).To(Equal("type: $" + strings.Repeat(".next", depth-1) + `.b is "one"; want Int`))
}

func TestCheckAgainstAJSONSchema(t *testing.T) {
	c := load(t, invoices())
	for _, row := range [][3]string{
		{"note", "null", ""},
		{"id", removed, "missing: $.id is required but missing"},
		{"id", "null", "null: $.id is null; want string"},
		{"extra", "1", "unrequested: $.extra is not allowed by the schema"},
		{"lines.0.quantity", `"2"`, `type: $.lines[0].quantity is "2"; want integer`},
		{"status", `"void"`, "value: $.status breaks the schema: value must be one of 'open', 'paid'"},
		{"payment.last4", "4242", "type: $.payment.last4 is 4242; want string"},
		{"payment.last4", removed, "missing: $.payment.last4 is required but missing"},
	} {
		NewWithT(t).Expect(check(c, edit(invoice, row[0], row[1]))).To(Equal(row[2]), "%s = %s", row[0], row[1])
	}
}

func BenchmarkCheck(b *testing.B) {
	c := load(b, events())
	for _, items := range []int{100, 10000, 100000} {
		body := []byte(edit(orderPaid, "order.related", "["+strings.Repeat(`{"kind":"Customer","id":"c1","email":null},`, items)+`{"kind":"Order","id":"o"}]`))
		b.Run(config.Size(len(body)).String(), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if broken := c.Check(body); broken != nil {
					b.Fatal(broken)
				}
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	contracts := []*contract.Contract{load(f, events()), load(f, invoices())}
	f.Add(orderPaid)
	f.Add(invoice)
	f.Fuzz(func(t *testing.T, body string) {
		for _, c := range contracts {
			for _, v := range c.Check([]byte(body)) {
				NewWithT(t).Expect(v.Path).To(HavePrefix("$"))
			}
			if payloads, err := c.Payloads([]byte(body), nil); err == nil {
				NewWithT(t).Expect(c.Check([]byte(payloads.Typical().Body))).To(Or(BeEmpty(), HaveEach(HaveField("Kind", contract.Unrequested))))
			}
		}
	})
}
