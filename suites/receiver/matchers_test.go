package receiver

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/madeup"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/harness/workers"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/suites/check"
)

func answered(status int) receiver.Delivery {
	return receiver.Delivery{Answer: wire.Answer{Status: status, Connected: true}, What: "a request"}
}

func timedOut() receiver.Delivery {
	delivery := answered(0)
	delivery.Err = context.DeadlineExceeded
	return delivery
}

// tried is a request that got the status, after which a valid event got the next.
func tried(status, next int, effect receiver.Tally) []receiver.Trial {
	return []receiver.Trial{{Delivery: answered(status), Effect: effect, Canary: receiver.CanaryResult{Delivery: new(answered(next))}}}
}

var unseen = receiver.Tally{}

func counted(effects int) receiver.Tally {
	return receiver.Tally{Visible: true, Count: effects, Once: 1}
}

func account(effect receiver.Tally, statuses ...int) receiver.Account {
	event := receiver.Account{What: "an event", Effect: effect}
	for _, status := range statuses {
		event.Deliveries = append(event.Deliveries, answered(status))
	}
	return event
}

var dead = receiver.Tally{Visible: true, Once: 1, Dead: true}

func TestMatchersOfTrials(t *testing.T) {
	madeup.Try(t, BeRefused()).
		Passes(tried(401, 200, unseen)).
		Passes(tried(200, 200, counted(0))).
		Fails(tried(200, 200, unseen), "want 4xx").
		Fails(tried(401, 200, counted(1)), "acted on it").
		CannotDecide(tried(503, 200, unseen), "decides nothing").
		CannotDecide(tried(401, 401, unseen), "to a valid event")
	madeup.Try(t, BeAccepted()).
		Passes(tried(204, 200, counted(1))).
		Fails(tried(400, 200, unseen), "want 2xx").
		Fails(tried(200, 200, counted(0)), "lost").
		Warns(tried(200, 200, dead), "dead letters").
		CannotDecide(tried(429, 200, unseen), "decides nothing").
		Skips([]receiver.Trial{{Delivery: answered(400), Blocked: true}}, "unknown field")
	madeup.Try(t, BeSurvived()).
		Passes(tried(400, 200, unseen)).
		Fails(tried(500, 200, unseen), "no 5xx").
		Fails(tried(400, 500, unseen), "to a valid event").
		CannotDecide(tried(400, 503, unseen), "decides nothing")
	madeup.Try(t, BeAcceptedOrDeclined()).Passes(tried(411, 200, unseen)).Fails(tried(400, 200, unseen), "want 2xx")
	madeup.Try(t, HaveStatus(200, 202)).Passes(tried(202, 200, unseen)).Fails(tried(204, 200, unseen), "200 or 202")
	madeup.Try(t, HoldForEveryCase(BeAccepted())).Passes(tried(200, 200, unseen)).Fails(tried(400, 200, unseen), "want 2xx")
	madeup.Try(t, FailClosed()).Passes(nil).Passes(tried(401, 0, unseen)).Fails(tried(200, 0, unseen), "with its secret empty")
}

func TestRevealNothing(t *testing.T) {
	fake := receiver.Blank().FakeProvider
	saying := func(body string) []receiver.Trial {
		trials := tried(401, 200, unseen)
		trials[0].Request, trials[0].Body = fake.Samples[0].New().Request("http://127.0.0.1/", 1), []byte(body)
		NewWithT(t).Expect(fake.WrongKeySigner.Sign(trials[0].Request, madeup.Start)).To(Succeed())
		return trials
	}
	expected := saying("")
	expected[0].Body = []byte("expected " + fake.RightSignature(expected[0].Request)[0])
	madeup.Try(t, RevealNothingOf(fake)).Passes(saying("no")).Fails(saying(fake.Secret()), "the secret").Fails(expected, "right signature")
}

func TestMatchersOfEffects(t *testing.T) {
	half := receiver.Tally{Visible: true, Count: 1, Once: 2}
	madeup.Try(t, HaveAnEffect()).
		Passes(account(counted(2), 200)).
		Passes(account(dead, 200)).
		Fails(account(counted(0), 500, 200), "got 500, then 200, and had no effect").
		Fails(account(counted(0), 500), "never acknowledged").
		Fails(account(half, 200), "only 1 of its 2").
		CannotDecide(account(counted(0), 503), "decides nothing")
	madeup.Try(t, HaveOneEffect()).Passes(account(counted(1), 200, 200)).Fails(account(counted(2), 200, 200), "had 2 effects")
	lost := account(counted(0), 200)
	madeup.Try(t, AllHaveAnEffect()).
		Passes([]receiver.Account{account(counted(1), 200)}).
		Fails([]receiver.Account{lost, lost, account(counted(1), 200)}, "2 of 3")
	madeup.Try(t, KeepTheInvariant(check.Each(HaveOneEffect()))).
		Passes([]receiver.Account{account(counted(1), 200)}).Fails([]receiver.Account{lost}, "lost").Skips(nil, "nothing to judge").
		CannotDecide([]receiver.Account{account(counted(1), 200), account(counted(0), 503)}, "decides nothing")
	madeup.Try(t, SurviveAKill()).
		Passes(account(counted(2), 200)).Fails(lost, "lost").Fails(account(half, 200), "only 1").Warns(account(dead, 200), "dead letter")
	madeup.Try(t, EndAcknowledged(false)).Passes(account(unseen, 409, 200)).Fails(account(unseen, 200, 409), "want 2xx")
	madeup.Try(t, EndAcknowledged(true)).Warns(account(unseen, 200, 409), "want 2xx")
	madeup.Try(t, RaiseAnAlert()).Passes(poisoning{alerted: true}).Fails(poisoning{}, "nothing was posted")
	madeup.Try(t, BeRedrivenOnce()).
		Passes(poisoning{redriven: new(account(counted(1), 200))}).Fails(poisoning{redriven: &lost}, "no effect").Skips(poisoning{}, "no dead letter")
	madeup.Try(t, KeepTheNewerState()).
		Passes(reordering{states{"old", "new"}, states{"new", "new"}}).
		Fails(reordering{states{"old", "new"}, states{"new", "old"}}, "older event changed").
		Skips(reordering{}, "whatever the events say")
}

func TestMatchersOfAnswers(t *testing.T) {
	one := func(delivery receiver.Delivery) []receiver.Delivery { return []receiver.Delivery{delivery} }
	slow, readWhole, told := answered(200), answered(401), answered(429)
	slow.Elapsed, readWhole.SentWhole, told.Header = 2*time.Second, true, http.Header{"Retry-After": {"1"}}
	madeup.Try(t, FinishWithin(time.Second)).Passes(one(answered(400))).Fails(one(slow), "took 2s").Fails(one(timedOut()), "want an answer")
	madeup.Try(t, BeCutShort()).Passes(one(answered(413))).Fails(one(readWhole), "read all").Skips(one(timedOut()), "too slow")
	madeup.Try(t, BeGivenUp()).Passes(answered(408)).Fails(timedOut(), "still waiting")
	madeup.Try(t, AllBeTaken(true)).Passes(one(told)).Fails(one(answered(429)), "1 of 1")
	madeup.Try(t, AllBeTaken(false)).Fails(one(told), "want 2xx")
	madeup.Try(t, NotBeThrottled()).Passes(answered(200)).Fails(answered(429), "want 2xx")
	outage := func(status int, dead bool) []*receiver.Outage {
		return []*receiver.Outage{{CanaryResult: receiver.CanaryResult{Delivery: new(answered(status))}, Dead: dead}}
	}
	madeup.Try(t, NeverHaveHappened()).
		Passes(nil).Fails(outage(0, true), "stopped working").Warns(outage(429, false), "throttled").CannotDecide(outage(500, false), "stayed open")
}

func TestMatchersOfHandshakesAndContracts(t *testing.T) {
	greeted := func(handshake provider.Handshake, status int, problem error) []greeting {
		return []greeting{{handshake, answered(status), problem}}
	}
	wrong := errors.New("did not echo the challenge")
	madeup.Try(t, BeAnswered()).
		Passes(greeted(provider.Handshake{}, 200, nil)).
		Fails(greeted(provider.Handshake{}, 200, wrong), "did not echo").
		Skips(greeted(provider.Handshake{Optional: true}, 404, wrong), "optional")
	madeup.Try(t, BeIgnored()).Passes(greeted(provider.Handshake{}, 401, wrong)).Fails(greeted(provider.Handshake{}, 200, nil), "want 4xx")

	shown := func(typical int, payload contract.Payload, status int) presented {
		return presented{payloads: []contract.Payload{{}, payload}, trials: append(tried(typical, 200, unseen), tried(status, 200, unseen)...)}
	}
	madeup.Try(t, BeHandled()).
		Passes(shown(200, contract.Payload{}, 200)).
		Fails(shown(200, contract.Payload{}, 500), "want 2xx").
		Warns(shown(200, contract.Payload{Guessed: "Money"}, 400), "Money").
		CannotDecide(shown(400, contract.Payload{}, 400), "a real payload")
}

func TestOnlyAnAnswerOfItsOwnDecides(t *testing.T) {
	unproven, silent := tried(500, 200, unseen), tried(0, 200, unseen)
	unproven[0].Unproven, silent[0].Delivery = true, timedOut()
	idle := slices.Clone(silent)
	idle[0].Effect = counted(0)
	madeup.Try(t, BeRefused()).
		Passes(tried(500, 200, unseen)).Passes(idle).CannotDecide(unproven, "decides nothing").CannotDecide(silent, "no refusal")
	madeup.Try(t, BeAccepted()).CannotDecide(unproven, "decides nothing")
	madeup.Try(t, BeSurvived()).CannotDecide(unproven, "decides nothing").Fails(silent, "no answer")
	madeup.Try(t, FailClosed()).CannotDecide(silent, "decides nothing")
	madeup.Try(t, HaveNoSecondEffect()).
		Passes(account(counted(1), 200, 409)).Fails(account(counted(2), 200, 200), "2 effects").CannotDecide(account(counted(1), 200, 429), "decides nothing")
	madeup.Try(t, NotWorkAgain()).
		Passes(replayed{answered(400), counted(1)}).Fails(replayed{answered(200), counted(2)}, "again").CannotDecide(replayed{answered(503), counted(1)}, "nothing")

	untyped := tried(200, 200, unseen)
	untyped[0].Request = &signature.Request{}
	madeup.Try(t, BeRefusedOrIgnored("X-Event")).Warns(untyped, "want 4xx")
	madeup.Try(t, BeRefusedOrIgnored("")).Fails(untyped, "want 4xx")
}

func TestMatchersOfLosses(t *testing.T) {
	lost, final, late := account(counted(0), 200), account(counted(0), 503), account(counted(0), 200)
	final.Deliveries[0].Final, late.Effect.Recovery.Awaited = true, true
	madeup.Try(t, HaveAnEffect()).Fails(final, "does not resend").Fails(late, "either it is lost, or")
	late.Effect.Recovery.StoredIn = "jobs"
	madeup.Try(t, SurviveAKill()).CannotDecide(late, "still stored in jobs")
	late.Effect.Recovery = receiver.Recovery{Awaited: true, Declared: true, Advanced: true, StoredIn: "jobs"}
	madeup.Try(t, SurviveAKill()).CannotDecide(late, "sweep for expired locks")
	late.Effect.Recovery.StoredIn = ""
	madeup.Try(t, SurviveAKill()).Fails(late, "once recover_within had passed")
	madeup.Try(t, DeduplicateAtAll()).Passes(account(counted(1), 200, 200)).Fails(account(counted(2), 200, 200), "2 effects")
	madeup.Try(t, OutlastAnOutage()).Warns(final, "does not resend").Fails(lost, "lost")
	madeup.Try(t, NeverLoseOne()).Passes([]receiver.Account{account(counted(1), 200)}).Fails([]receiver.Account{lost}, "lost")
	madeup.Try(t, BeKeptApart()).Fails(relatives{[]receiver.Account{lost}, false}, "lost").Warns(relatives{[]receiver.Account{lost}, true}, "any type")
	madeup.Try(t, BeRemembered()).Fails([]receiver.Account{account(counted(1), 200, 200), account(counted(2), 200, 200)}, "2 effects")
	madeup.Try(t, BeRevivedByAResend()).
		Passes(poisoning{resent: new(account(counted(1), 200, 200))}).Fails(poisoning{resent: &lost}, "did nothing").Skips(poisoning{}, "no dead letter")
	madeup.Try(t, BeAcceptedAtItsSize()).Passes(tried(200, 200, unseen)).Fails(tried(413, 200, unseen), "want 2xx")
	NewWithT(t).Expect(BeAcceptedAtItsSize()(tried(500, 200, unseen)).Fix).To(ContainSubstring("queue"))
}

func TestWhatLiesInAnSDKOrThePlatformIsNotTheOwnersFault(t *testing.T) {
	g, c := NewWithT(t), &checks{Run: receiver.Blank()}
	c.Provider = provider.MustLoad("stripe")
	g.Expect(inSDK(c, decodedText, BeRefused())(tried(200, 200, unseen)).Upstream).To(ContainSubstring("official SDK"))
	c.Baseline.Unverified = true
	g.Expect(inSDK(c, decodedText, BeRefused())(tried(200, 200, unseen)).Upstream).To(BeEmpty())

	readWhole := answered(401)
	readWhole.SentWhole, c.Worker = true, &workers.Worker{}
	madeup.Try(t, c.onPlatform(BeCutShort())).Skips([]receiver.Delivery{readWhole}, "platform")
}

func TestLeaveTotalsAlone(t *testing.T) {
	madeup.Try(t, LeaveTotalsAlone()).
		Passes([]receiver.Recount{{Type: "orders/paid"}}).
		Fails([]receiver.Recount{{Type: "orders/paid", Moved: []string{"products.stock -2"}}}, "each further orders/paid did products.stock -2")
}
