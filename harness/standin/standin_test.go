package standin_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/flow/builtin"
	"github.com/hookgauge/hookgauge/harness/standin"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// reader gives the status and one path of the answer to a GET, once the story has come as far as the last event of a type.
func reader(g *WithT, flow, version, upTo string) func(uri, path string, header ...string) string {
	name, _, _ := strings.Cut(flow, "/")
	files, _, err := builtin.Open(flow, version, nil)
	g.Expect(err).NotTo(HaveOccurred())
	samples, _ := fs.Glob(files, "*/*")
	story, happened := standin.Story{Values: map[string]string{"price": "price_own"}}, 0
	for i, sample := range samples {
		body, _ := fs.ReadFile(files, sample)
		if story.Bodies = append(story.Bodies, body); strings.Contains(sample, upTo) {
			happened = i + 1
		}
	}
	story.Happened = func() int { return happened }
	var api standin.API
	p := provider.MustLoad(name)
	api.Add(p, story)
	return func(uri, path string, header ...string) string {
		answer, answered := api.Answer(p, standin.Request{Method: http.MethodGet, URI: uri, Header: http.Header{"Stripe-Version": header}})
		if !answered {
			return "no answer"
		}
		g.Expect(gjson.Valid(answer.Body)).To(BeTrue(), answer.Body)
		return gjson.Get(answer.Body, path).String()
	}
}

const (
	customer, subscription = "cus_Qh7Lw2Xn9Bt4Kd", "/v1/subscriptions/sub_1Qh7Rb8Dt5Gz1Qk3Xa6Fw9Lq"
	session, intent        = "/v1/checkout/sessions/cs_test_a1Vb8Nc3Md5Pf7Rg9Sh2Tj4Wk6Xm8Yn", "pi_3Qh7Mx4Zp1Cv6Lf8Tw2Bs5Gk"
	beforeBasil            = "2024-06-20"
)

func TestReadsFollowTheStory(t *testing.T) {
	for _, c := range []struct{ flow, version, upTo, uri, path, want string }{
		{"stripe/subscription", beforeBasil, "subscription.created", subscription, "status", "incomplete"},
		{"stripe/subscription", beforeBasil, "invoice.paid", subscription, "status", "active"},
		{"stripe/subscription", "", "deleted", subscription, "status", "canceled"},
		{"stripe/subscription", "", "customer.created", "/v1/subscriptions?customer=" + customer, "data.#", "0"},
		{"stripe/subscription", "", "invoice.paid", "/v1/subscriptions?status=active&customer=" + customer, "data.#", "1"},
		{"stripe/subscription", "", "deleted", "/v1/subscriptions?customer=" + customer, "data.#", "0"},
		{"stripe/subscription", "", "deleted", "/v1/subscriptions?status=all&expand[]=data.default_payment_method&customer=" + customer,
			"data.#.default_payment_method.card.last4", `["4242"]`},
		{"stripe/subscription", "", "deleted", subscription + "?expand[0]=items.data.price.product", "items.data.0.price.product.object", "product"},
		{"stripe/subscription", "", "invoice.paid", subscription + "?expand[]=latest_invoice.payments", "latest_invoice.payments.data.#.status", `["paid"]`},
		{"stripe/resubscription", "", "completed", "/v1/subscriptions?status=all&limit=1&customer=" + customer, "[data.#.status,has_more]", `[["active"],true]`},
		{"stripe/renewal", beforeBasil, "payment_failed", subscription + "?expand[]=latest_invoice.payment_intent",
			"[status,latest_invoice.payment_intent.status]", `["past_due","requires_payment_method"]`},
		{"stripe/checkout-delayed", "", "completed", session, "payment_status", "unpaid"},
		{"stripe/checkout-delayed", "", "charge.succeeded", "/v1/checkout/sessions?payment_intent=" + intent, "data.#.payment_status", `["paid"]`},
		{"stripe/checkout", "", "completed", session + "/line_items", "data.0.price.id", "price_own"},
		{"stripe/checkout", "", "completed", session + "?expand[]=customer", "customer.email", "buyer@example.com"},
		{"stripe/checkout", "", "completed", "/v1/customers?email=buyer%40example.com", "data.0.id", customer},
		{"stripe/refunds", "", "refunded", "/v1/payment_intents/" + intent + "?expand[]=latest_charge.refunds",
			"latest_charge.[amount_refunded,refunds.data.#.amount]", "[500,[200,300]]"},
		{"stripe/checkout", "", "completed", "/orders/" + intent, "", "no answer"},
		{"paddle/subscription", "", "canceled", "/subscriptions/sub_01jq7x3y1c5m7e9s2w4z6t8n1p", "data.status", "canceled"},
		{"paddle/subscription", "", "completed", "/subscriptions?customer_id=ctm_01jq7w2x9b4k6d8r1v3y5s7m0n", "data.#.status", `["active"]`},
		{"clerk/user", "", "updated", "/v1/users/user_2qH7Lw2Xn9Bt4KdRv6Ys3Gm8Pc1", "first_name", "Renamed"},
		{"clerk/user", "", "deleted", "/v1/users/user_2qH7Lw2Xn9Bt4KdRv6Ys3Gm8Pc1", "errors.0.code", "resource_not_found"},
		{"github/pull-request", "", "synchronize", "/repos/example/demo/pulls/731846295", "[state,commits]", `["open",2]`},
		{"shopify/order", "", "paid", "/admin/api/2026-01/orders/592837461.json", "order.financial_status", "paid"},
		{"twilio/undelivered", "", "sent", "/2010-04-01/Accounts/AC1/Messages/SM6b1f0c9d2e7a48355c0d9e8f7a6b5c4d.json", "status", "sent"},
	} {
		g := NewWithT(t)
		g.Expect(reader(g, c.flow, c.version, c.upTo)(c.uri, c.path)).To(Equal(c.want), "%s after %s", c.uri, c.upTo)
	}
}

func TestAnAnswerTakesTheCallersVersion(t *testing.T) {
	g := NewWithT(t)
	for _, ofEvents := range []string{"", beforeBasil} {
		read := reader(g, "stripe/subscription", ofEvents, "invoice.paid")
		const uri, periods = subscription + "?expand[]=latest_invoice", `{"top":current_period_end,"item":items.data.0.current_period_end}.@keys`
		g.Expect(read(uri, periods, beforeBasil)).To(Equal(`["top"]`))
		g.Expect(read(uri, periods, "2025-09-30.clover")).To(Equal(`["item"]`))
		g.Expect(read(uri, "latest_invoice.payment_intent", beforeBasil)).To(Equal("pi_3Qh7Pz6Br3Ex8Nh1Vy4Du7Jn"))
	}
}

func TestLoneEventsAnswerForWhatTheyName(t *testing.T) {
	g, p := NewWithT(t), provider.MustLoad("stripe")
	var api standin.API
	for _, body := range []string{
		`{"created":20,"data":{"object":{"id":"in_A1b2","object":"invoice","status":"paid","customer":"cus_C3d4","subscription":"sub_E5f6"}}}`,
		`{"created":10,"data":{"object":{"id":"in_A1b2","object":"invoice","status":"open"}}}`,
	} {
		api.Add(p, standin.Story{Bodies: [][]byte{[]byte(body)}})
	}
	read := func(uri, path string) string {
		answer, _ := api.Answer(p, standin.Request{Method: http.MethodGet, URI: uri})
		return gjson.Get(answer.Body, path).Raw
	}
	g.Expect(read("/v1/invoices/in_A1b2", "status")).To(Equal(`"paid"`))
	g.Expect(read("/v1/subscriptions/sub_E5f6", "[status,customer,latest_invoice]")).To(Equal(`["active","cus_C3d4","in_A1b2"]`))
}

func TestAPaddedEventIsStillReadable(t *testing.T) {
	p := provider.MustLoad("stripe")
	var api standin.API
	body := `{"data":{"object":{"id":"pi_A1b2","object":"payment_intent","amount":7,"description":"` + strings.Repeat("pad-", 1<<20) + `"}}}`
	api.Add(p, standin.Story{Bodies: [][]byte{[]byte(body)}})
	answer, _ := api.Answer(p, standin.Request{Method: http.MethodGet, URI: "/v1/payment_intents/pi_A1b2"})
	NewWithT(t).Expect(gjson.Get(answer.Body, "amount").Raw).To(Equal("7"))
}

func TestTheObjectsOfOldEventsStayReadable(t *testing.T) {
	p, api := provider.MustLoad("stripe"), standin.API{}
	for i := range 600 {
		body := fmt.Sprintf(`{"data":{"object":{"id":"cus_A%04d","object":"customer","name":"n%[1]d","description":%q}}}`, i, strings.Repeat("x", 5000))
		api.Add(p, standin.Story{Bodies: [][]byte{[]byte(body)}})
	}
	for _, i := range []int{0, 300, 599} {
		answer, _ := api.Answer(p, standin.Request{Method: http.MethodGet, Host: "api.stripe.com", URI: fmt.Sprintf("/v1/customers/cus_A%04d", i)})
		NewWithT(t).Expect(gjson.Get(answer.Body, "name").Str).To(Equal(fmt.Sprint("n", i)))
	}
}
