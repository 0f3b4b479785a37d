package provider_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/provider"
)

func tell(t *testing.T, name string, fresh provider.Freshness, tied bool, samples ...string) (provider.Telling, func(step int, path string) gjson.Result) {
	t.Helper()
	bodies := make([][]byte, len(samples))
	for i, sample := range samples {
		bodies[i] = []byte(sample)
	}
	story, err := provider.MustLoad(name).Story(bodies, fresh)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	telling := story.Tell(time.Unix(1_900_000_000, 0), tied)
	return telling, func(step int, path string) gjson.Result { return gjson.GetBytes(telling.Events[step].Body, path) }
}

const (
	created = `{"id":"evt_1","created":1700000000,"type":"customer.subscription.created","data":{"object":{"id":"sub_1","customer":"cus_1",
		"status":"past_due","locale":"en_US","price":"price_1Nabcdefghijk","period_end":1702592000,"metadata":{"user":"user_42","team":"team_7"}}}}`
	paid = `{"id":"evt_1","created":1700000000,"type":"invoice.paid","data":{"object":{"id":"in_1","subscription":"sub_1","customer":"cus_1",
		"amount":1700000000,"customer_email":"ann@gmail.com","url":"/v1/users/user_42/x","ref":"${HOOKGAUGE_ID_USER}"}}}`
)

func TestAStoryIsFreshInEveryIDAndTheSameWhereOneRecurs(t *testing.T) {
	fresh := provider.Freshness{Named: map[string]string{"user": "user_42"}, References: true, Mail: true, Tag: "run123"}
	telling, at := tell(t, "stripe", fresh, false, created, paid)
	user := telling.Named["USER"]
	g := NewWithT(t)
	g.Expect(user).To(MatchRegexp(`^user_\d{9}$`))
	g.Expect(at(0, "data.object.id").Str).To(And(HavePrefix("sub_run123"), Equal(at(1, "data.object.subscription").Str), Equal(telling.Events[0].ObjectID)))
	g.Expect(at(0, "data.object.customer").Str).To(And(HavePrefix("cus_run123"), Equal(at(1, "data.object.customer").Str)))
	g.Expect(at(0, "id").Str).To(And(Equal(telling.Events[0].ID), Not(Equal(at(1, "id").Str))))
	g.Expect(at(1, "data.object.customer_email").Str).To(MatchRegexp(`^hgrun123\w+@example.com$`))
	g.Expect(at(1, "data.object.[url,ref,amount]").Raw).To(Equal(`["/v1/users/` + user + `/x","` + user + `",1700000000]`))
	g.Expect(at(0, "data.object.[status,locale,price,metadata.team,metadata.user]").Raw).To(Equal(`["past_due","en_US","price_1Nabcdefghijk","team_7","` + user + `"]`))

	again, _ := tell(t, "stripe", fresh, false, created, paid)
	g.Expect(again.Values).NotTo(ContainElement(BeElementOf(telling.Values)))
}

func TestAStorysTimesMoveTogetherAndKeepTheirOrder(t *testing.T) {
	g := NewWithT(t)
	_, at := tell(t, "stripe", provider.Freshness{Named: map[string]string{"user": "user_42"}}, false, created, paid)
	g.Expect([]int64{at(0, "created").Int(), at(1, "created").Int()}).To(Equal([]int64{1_899_999_999, 1_900_000_000}))
	g.Expect(at(0, "data.object.period_end").Int() - at(0, "created").Int()).To(BeEquivalentTo(2_592_000))
	_, at = tell(t, "stripe", provider.Freshness{Named: map[string]string{"user": "user_42"}}, true, created, paid)
	g.Expect(at(0, "created").Int()).To(Equal(at(1, "created").Int()))

	order := `{"id":450789469,"created_at":"2024-01-01T10:00:00-05:00","updated_at":"2024-01-01T10:00:00-05:00","order_number":1001,"quantity":1001}`
	_, at = tell(t, "shopify", provider.Freshness{}, false, order, order)
	g.Expect(at(0, "created_at").Str).To(Equal(at(1, "created_at").Str))
	g.Expect([]string{at(0, "updated_at").Str, at(1, "updated_at").Str}).To(Equal([]string{"2030-03-17T12:46:39-05:00", "2030-03-17T12:46:40-05:00"}))
	g.Expect(at(0, "[order_number,quantity]").Raw).To(MatchRegexp(`^\[\d{9},1001\]$`))
}

func TestALoneEventKeepsItsTypesAndForms(t *testing.T) {
	for _, c := range []struct{ provider, sample, path, want string }{
		{"stripe", `{"id":"evt_1","created":"2024-09-17T06:20:52.246Z","related_object":{"id":"mtr_test_61R"}}`, "[created,related_object.id]",
			`^\["20\d\d-[^"]*\.\d{3}Z","mtr_test_\w{24}"\]$`},
		{"stripe", `{"id":"evt_1","data":{"object":{"id":"${HOOKGAUGE_OBJECT_ID}","object":"invoice"}}}`, "data.object.id", `^"in_\w{24}"$`},
		{"svix", `{"timestamp":1654012591835,"data":{"id":"user_29w83sxmDNGwOuEthce5gg56FcC","email":"a@b.org"}}`, "[timestamp,data.email]",
			`^\[(1[7-9]|2\d)\d{11},"hg\w+@example.com"\]$`},
		{"slack", "", "event.ts", `^"176722[1-9]{4}\.[1-9]{6}"$`},
		{"line", "", "events.0.[webhookEventId,source.userId,message.id]", `^\["01\w{24}","U[0-9a-f]{32}","\d{9,}"\]$`},
		{"meta", `{"entry":[{"id":"1001","changes":[{"value":{"messages":[{"id":"wamid.1001"}]}}]}]}`, "entry.0.changes.0.value.messages.0.id", `^"wamid\.\w{5,}"$`},
		{"github", "", "issue.number", `^\d{9}$`},
	} {
		var sample []byte
		if c.sample != "" {
			sample = []byte(c.sample)
		}
		template, err := provider.MustLoad(c.provider).Template(sample)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(gjson.GetBytes(template.New().Body, c.path).Raw).To(MatchRegexp(c.want), c.provider)
	}
}
