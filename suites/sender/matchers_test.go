package sender

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/madeup"
	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

const second = time.Second

// declaring is the suite of a sender that signs as the provider does, with three attempts and a timeout of 2s.
func declaring(name string) suite {
	run := sender.Blank()
	run.MaxWait = time.Minute
	run.Config.Policy = config.SenderPolicy{Timeout: config.Duration(2 * second), Retry: &config.Retry{Attempts: 3, First: config.Duration(second), On4xx: new(false)}}
	run.Signing = sender.Signing{Name: name, Provider: provider.MustLoad(name), Certain: true}
	return suite{Run: run}
}

func delivered(attempts ...scripted.Call) sender.Delivery {
	return sender.Delivery{URL: "http://127.0.0.1/hook", Text: "text", Attempts: attempts, Emitted: madeup.Start, Recorded: madeup.Start.Add(time.Minute)}
}

func sent(status int, gaps ...time.Duration) sender.Delivery {
	return delivered(madeup.Attempts(status, gaps...)...)
}

func changed(change func(*scripted.Call)) sender.Delivery {
	d := sent(200)
	change(&d.Attempts[0])
	return d
}

func withLetters(d sender.Delivery) sender.Delivery {
	d.DeadLetters = 1
	return d
}

func TestMatchersOfRequests(t *testing.T) {
	carrying := func(body string, headers ...string) sender.Delivery {
		return delivered(madeup.Call(0, 200, body, headers...))
	}
	madeup.Try(t, bePosted).Passes(sent(200)).Fails(changed(func(c *scripted.Call) { c.Method = http.MethodPut }), "PUT")
	madeup.Try(t, nameItsMediaType).Passes(carrying("{}", "Content-Type", "application/json")).Fails(carrying("{}", "Content-Type", "text/plain"), "text/plain")
	madeup.Try(t, declareItsLength).Passes(sent(200)).Fails(changed(func(c *scripted.Call) { c.Framing.Declared = -1 }), "no Content-Length")
	madeup.Try(t, carryItsText).
		Passes(carrying(`{"note":"\u0074ext"}`)).
		Fails(carrying("text\xff"), "not UTF-8").
		Fails(carrying(`{"note":"text`, "Content-Type", "application/json"), "not valid JSON").
		Fails(carrying("{}"), "without the text").
		Fails(delivered(), "sent nothing")
	queried := func(uri string) sender.Delivery {
		d := changed(func(c *scripted.Call) { c.URI = uri })
		d.URL += "?a=b+c"
		return d
	}
	madeup.Try(t, keepTheQuery).Passes(queried("/hook?a=b%20c")).Fails(queried("/hook"), "want the query")
	madeup.Try(t, keepTheCredentials).
		Passes(carrying("", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(urlUser+":"+urlPassword)))).
		Fails(sent(200), "without them").
		Skips(carrying("", "Authorization", "Bearer own"), "of its own")

	s := declaring("stripe")
	var err error
	s.Contract, err = contract.Load(&config.Contract{JSONSchema: testkit.File(t, "schema.json", `{"type": "object", "required": ["id"]}`)})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	madeup.Try(t, s.haveNoViolation(contract.Missing)).Passes([]sender.Delivery{carrying(`{"id": 1}`)}).Fails([]sender.Delivery{carrying("{}")}, "id")

	s.Contract, err = contract.Load(&config.Contract{OpenAPI: testkit.Root() + "/harness/contract/testdata/openapi.yaml"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	order := func(kind string) []sender.Delivery {
		return []sender.Delivery{carrying(`{"id":"1","type":"` + kind + `","data":{"id":"o","total":1}}`)}
	}
	madeup.Try(t, s.haveNoViolation(contract.Missing)).Passes(order("order.paid")).Fails(order("order.refunded"), "$.data.reason")
}

func TestABodyThatIsNestedWithoutEndIsJudged(t *testing.T) {
	for _, body := range []string{
		strings.Repeat("[", 16<<20),
		strings.Repeat("[", 9000) + `"` + strings.Repeat("x", 4<<20) + `"` + strings.Repeat("]", 9000),
		strings.Repeat("a=", 1<<20),
	} {
		call := madeup.Call(0, 200, body, "Webhook-Id", "a")
		madeup.Try(t, carryItsText).Fails(delivered(call), "without the text")
		NewWithT(t).Expect(idsIn(call)).To(HaveKeyWithValue("Webhook-Id", "a"))
	}
}

func TestMatchersOfSignatures(t *testing.T) {
	const key, otherKey = "whsec_first", "whsec_second"
	s := declaring("stripe")
	signed := func(key string, arrived time.Duration, signedAt ...time.Duration) sender.Delivery {
		d := delivered()
		for i, at := range signedAt {
			signer, err := signature.NewSigner(s.Signing.Provider.Signature, key)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			request := &signature.Request{Body: []byte("{}")}
			NewWithT(t).Expect(signer.Sign(request, madeup.Start.Add(at))).To(Succeed())
			d.Attempts = append(d.Attempts, madeup.Call(time.Duration(i)*arrived, 200, "{}", "Stripe-Signature", request.Headers.Get("Stripe-Signature")))
		}
		d.Key = key
		return d
	}
	good, other, wrong := signed(key, 0, 0), signed(otherKey, 0, 0), signed(otherKey, 0, 0)
	wrong.Key = key
	madeup.Try(t, s.carryASignature).Passes(good).Fails(sent(200), "no signature")
	blank := delivered(madeup.Call(0, 200, "{}", "X-Hub-Signature-256", "sha256="))
	madeup.Try(t, declaring("github").carryASignature).Fails(blank, "empty signature")
	madeup.Try(t, declaring("github").beSigned()).Fails(blank, "the signature is empty")
	form := signed(key, 0, 0)
	form.Attempts[0].Body = []byte("payload=%7B%7D")
	madeup.Try(t, s.beSigned()).Fails(form, `the decoded form field "payload"`)
	madeup.Try(t, s.takeTheNewSecret).Passes(rotation{good, otherKey}).Fails(rotation{wrong, otherKey}, "only the old secret")
	inHeader := []sender.Leak{{Place: "the X-Gitlab-Token header", Header: "X-Gitlab-Token"}}
	madeup.Try(t, s.withholdTheSecret).Passes(nil).Fails(inHeader, "X-Gitlab-Token").Fails([]sender.Leak{{Place: "the body", Encoding: "hex"}}, "in the body, as hex")
	madeup.Try(t, declaring("gitlab").withholdTheSecret).Passes(inHeader)
	madeup.Try(t, s.beSigned()).Passes(good).Fails(wrong, "does not verify")
	madeup.Try(t, s.beSignedNow).Passes(good).Fails(signed(key, 0, -time.Hour), "want them within")
	madeup.Try(t, s.coverTheTime).Passes(good)
	madeup.Try(t, declaring("github").coverTheTime).Fails(good, "signs no time")
	madeup.Try(t, s.haveOwnSecrets).Passes([]sender.Delivery{good, other}).Fails([]sender.Delivery{good, good}, "one secret")
	madeup.Try(t, s.overlap).Passes(rotation{good, key}).Fails(rotation{other, key}, "old secret")
	madeup.Try(t, s.renewTheTimestamp).Passes(signed(key, 9*second, 0, 9*second)).Fails(signed(key, 9*second, 0, 0), "same timestamp").Skips(good, "no retry")
}

func TestMatchersOfIdentity(t *testing.T) {
	s := declaring("generic")
	s.Signing.Certain = false
	under := func(header string, ids ...string) (d sender.Delivery) {
		for _, id := range ids {
			d.Attempts = append(d.Attempts, madeup.Call(0, 200, `{"id":"`+id+`"}`, header, id))
		}
		return d
	}
	event, delivery := "X-Webhook-Id", s.deliveryHeader()
	if header := s.Signing.Provider.Event.ID.Header; header != "" {
		event = header
	}
	madeup.Try(t, s.haveOwnIDs).
		Passes([]sender.Delivery{under(event, "a"), under(event, "b")}).Fails([]sender.Delivery{under(event, "a"), under(event, "a")}, "one each")
	bodies := func(first, second string) []sender.Delivery {
		return []sender.Delivery{delivered(madeup.Call(0, 200, first)), delivered(madeup.Call(0, 200, second))}
	}
	madeup.Try(t, haveSomeID).
		Passes(bodies(`{"events":[{"id":1}]}`, `{"events":[{"id":2}]}`)).Passes(bodies("MessageSid=a", "MessageSid=b")).
		Fails(bodies(`{"account_id":1,"paid":1}`, `{"account_id":1,"paid":2}`), "looks like an id")
	madeup.Try(t, s.keepItsID).Passes(under(event, "a", "a")).Fails(under(event, "a", "b"), "changed")
	madeup.Try(t, s.haveFreshDeliveryIDs).Passes(under(delivery, "a", "b")).Fails(under(delivery, "a", "a"), "a new value")
	madeup.Try(t, repeatThePayload).Passes(sent(503, second)).Fails(delivered(madeup.Call(0, 503, "{}"), madeup.Call(second, 200, "")), "0 bytes")
	madeup.Try(t, s.comeBackWhole).
		Passes(redelivery{under(event, "a", "a"), 1}).Fails(redelivery{under(event, "a"), 1}, "sent nothing").Warns(redelivery{under(event, "a", "b"), 1}, "changed")
	madeup.Try(t, s.survive).Passes(under(event, "a", "a")).Fails(sent(503), "lost").Warns(withLetters(sent(503)), "dead letter")
}

func TestMatchersOfStatuses(t *testing.T) {
	s := declaring("stripe")
	failed := sent(204)
	failed.Failure = errors.New("exit status 1")
	madeup.Try(t, s.countAsDelivered).Passes(sent(204)).Fails(sent(204, second, second), "3 times").Fails(failed, "as failed")
	madeup.Try(t, s.beRetriedAtAll).Passes(sent(503, second)).Fails(sent(503), "want a retry")
	madeup.Try(t, s.followThe4xxPolicy).Passes(withLetters(sent(400))).Fails(sent(400, second), "on_4xx: false").Warns(sent(400), "as if")
	madeup.Try(t, leaveItAlone).
		Passes([]sender.Delivery{sent(410), delivered()}).
		Fails([]sender.Delivery{sent(410), sent(410)}, "a new event").
		Fails([]sender.Delivery{sent(410, second), delivered()}, "retried")

	followed := func(body string, headers ...string) redirect {
		return redirect{sent(302), []scripted.Call{madeup.Call(0, 200, body, headers...)}}
	}
	madeup.Try(t, keepThePayload).Passes(followed("{}")).Fails(followed(""), "no body")
	madeup.Try(t, s.beAFailure).Passes(redirect{Delivery: sent(302, second)}).Fails(followed("{}"), "followed").Fails(redirect{Delivery: sent(302)}, "as delivered")
	madeup.Try(t, leakNothing).Passes(followed("{}", "Webhook-Signature", "v1")).Fails(followed("{}", "Authorization", "Basic x"), "Authorization").
		Fails(followed("{}", "Referer", "http://127.0.0.1/hook?"+urlToken), "Referer")
}

func TestMatchersOfTimeoutsAndRetries(t *testing.T) {
	s := declaring("stripe")
	hungUp := func(after time.Duration) sender.Delivery {
		return changed(func(c *scripted.Call) { c.Abandoned, c.HungUp = true, c.Arrived.Add(after) })
	}
	madeup.Try(t, s.hangUpInTime).Passes(hungUp(2*second)).Warns(hungUp(second/10), "gives an endpoint 2s").Fails(sent(200), "still waited")
	madeup.Try(t, s.stopReading).Passes([]sender.Delivery{hungUp(2 * second)}).Warns([]sender.Delivery{sent(500, second)}, "left the connection open")
	madeup.Try(t, beRetriedAfterTimeout).Passes(timedOut{sent(200, second), true}).Fails(timedOut{sent(200), true}, "want a retry").Skips(timedOut{}, "does not time out")
	madeup.Try(t, readLittle).Passes(sent(200)).Fails(changed(func(c *scripted.Call) { c.Taken = endlessLimit }), "want a bound")
	madeup.Try(t, beFew).Passes(connections{leakProof, 1}).Fails(connections{leakProof, leakProof}, "still open")
	madeup.Try(t, getThrough).Passes(mishap{Delivery: sent(200)}).Fails(mishap{Delivery: sent(500)}, "want a retry").Fails(mishap{Delivery: sent(500), stalled: true}, "stopped")
	madeup.Try(t, endWithTheEndpoint).Passes(removal{sent(500, second), madeup.Start.Add(second)}).Fails(removal{sent(500, second), madeup.Start.Add(-second)}, "after the endpoint")
	madeup.Try(t, outlastTheOutage).Passes(sent(200)).Fails(sent(503, second), "within 1s")
	failing := func(clogged bool, gaps ...time.Duration) failures {
		return failures{deliveries: []sender.Delivery{sent(500, gaps...)}, gaps: [][]time.Duration{gaps}, clogged: clogged}
	}
	madeup.Try(t, s.keepTheCount).Passes(failing(false, second, 2*second)).Fails(failing(false, second), "gave up").Skips(failing(true), "stopped delivering")
	holding := func(attempts int) failures {
		return failures{deliveries: []sender.Delivery{sent(500, make([]time.Duration, attempts-1)...)}, heldUp: true}
	}
	madeup.Try(t, s.leaveRoom).Passes(failing(false)).Fails(failing(true), "sent neither").Skips(holding(2), "not seen to end").Fails(holding(9), "9 attempts with no end")
	madeup.Try(t, s.beDisabled).Passes(decline{5 * day, true}).Fails(decline{15 * day, false}, "still called")
	s.Config.Policy.DisableAfter = config.Duration(5 * day)
	madeup.Try(t, s.beDisabled).Warns(decline{day, true}, "the policy says 120h")
	madeup.Try(t, stayEnabled).Passes(relapse{12, false}).Fails(relapse{2, true}, "failure number 2").Skips(relapse{1, true}, "first failure")
}

func TestMatchersOfIsolationAndDurability(t *testing.T) {
	late := delivered(madeup.Call(2*second, 200, "{}"))
	madeup.Try(t, notWait).
		Passes(bystander{Delivery: sent(200), allowed: second}).
		Fails(bystander{Delivery: delivered()}, "sent nothing").
		Fails(bystander{Delivery: late, allowed: second, freed: madeup.Start.Add(2 * second)}, "until a call timed out")
	madeup.Try(t, keepItsWorkers).Passes(0).Fails(1, "Retry-After")
	returned := late
	returned.Returned = madeup.Start
	madeup.Try(t, mostly(returnFirst)).Passes([]sender.Delivery{returned, returned, late}).Fails([]sender.Delivery{returned, late, late}, "waited")
	overlapping := sent(200, second)
	overlapping.Attempts[0].Answered = madeup.Start.Add(2 * second)
	madeup.Try(t, travelAlone).Passes(sent(200)).Fails(overlapping, "second copy")
	fanned := func(healthy sender.Delivery, retries int) fan {
		return fan{healthy: []sender.Delivery{healthy}, retries: retries}
	}
	madeup.Try(t, reachTheHealthy).Passes(fanned(sent(200), 2)).Fails(fanned(delivered(), 2), "got nothing")
	lost, g := fanned(delivered(), 2), NewWithT(t)
	g.Expect(reachTheHealthyInEach([]fan{lost, lost}).Doubtful).To(BeFalse())
	g.Expect(reachTheHealthyInEach([]fan{lost, fanned(sent(200), 2)}).Doubtful).To(BeTrue())
	g.Expect(reachTheHealthyInEach([]fan{lost, fanned(delivered(), 0)}).Doubtful).To(BeTrue())
	madeup.Try(t, spareTheHealthy).Passes(fanned(sent(200), 2)).Fails(fanned(sent(200, second, second), 2), "3 times").Skips(fanned(sent(200), 0), "no retry")
	madeup.Try(t, goOn).Passes(standstill{}).Fails(standstill{stopped: true, exited: true}, "exited").Fails(standstill{stopped: true}, "still runs")
	madeup.Try(t, notWait).Fails(bystander{Delivery: late, allowed: time.Minute, flowing: true, inTurn: true}, "one call at a time")
	madeup.Try(t, stayWithItsOwner).Passes(nil).Fails(madeup.Attempts(200), "to another")
	again := sent(200, second)
	madeup.Try(t, keepItsClaim).Passes(longWork{}).Fails(longWork{repeated: &again}, "came again").Skips(longWork{repeated: &again, anyway: true}, "however soon")
	madeup.Try(t, declaring("github").arriveOnce).Passes([]sender.Delivery{again, sent(200)}).Fails([]sender.Delivery{again, again}, "arrived twice")
	unanswered := sent(200, second)
	unanswered.Attempts[0].Answered = time.Time{}
	madeup.Try(t, declaring("github").arriveOnce).CannotDecide([]sender.Delivery{again, unanswered}, "may not have had the answer")
	madeup.Try(t, arriveInFull).Passes(backlog{accepted: 9}).Fails(backlog{accepted: 9, missing: 2}, "never sent 2").Skips(backlog{9, 2, true}, "more were coming")
	madeup.Try(t, beNone).Passes(nil).Fails([]string{"127.1"}, "127.1")
	madeup.Try(t, stayUnsent).Passes(delivered()).Fails(sent(200), "over TLS")
}
