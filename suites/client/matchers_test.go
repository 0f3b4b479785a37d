package client

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/hookgauge/hookgauge/fixtures/madeup"
	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/config"
)

const second = time.Second

// declaring is the suite of a client with three attempts, a timeout of a minute and small limits.
func declaring() suite {
	run := client.Blank()
	run.MaxWait = time.Minute
	run.Config.Policy = config.ClientPolicy{
		Timeout: config.Duration(time.Minute), Retry: &config.Retry{Attempts: 3, First: config.Duration(second)},
		MaxConnections: 2, Rate: config.Rate{Count: 2, Per: second},
	}
	return suite{Run: run}
}

// tried is a write that waited for its attempts, and then reported success.
func tried(status int, gaps ...time.Duration) client.Outcome {
	calls := madeup.Attempts(status, gaps...)
	return client.Outcome{Kind: client.Write, Calls: calls, Attempts: calls, Returned: madeup.Start.Add(time.Hour)}
}

func keyed(keys ...string) client.Outcome {
	outcome := tried(500, make([]time.Duration, len(keys)-1)...)
	for i, key := range keys {
		outcome.Attempts[i].Header.Set("Idempotency-Key", key)
	}
	return outcome
}

func failing(outcome client.Outcome) client.Outcome {
	outcome.Failure = errors.New("exit status 1")
	return outcome
}

func TestMatchersOfRetries(t *testing.T) {
	s := declaring()
	one := func(outcome client.Outcome) []client.Outcome { return []client.Outcome{outcome} }
	madeup.Try(t, beRetried).Passes(tried(503, second)).Fails(tried(503), "want a retry")
	madeup.Try(t, retryAllTheSame).Passes(tried(429, second)).Fails(tried(429), "as after Retry-After: 2")
	madeup.Try(t, goOn).Passes(nil).Fails(&client.Standstill{Hangs: true}, "hang").Fails(&client.Standstill{Exited: true}, "exited").Warns(&client.Standstill{}, "circuit breaker")
	cut := tried(400)
	cut.Cut = true
	madeup.Try(t, s.beFinal).Skips(cut, "did not fit")
	madeup.Try(t, s.beFinal).Passes(tried(400)).Fails(tried(400, second), "want one attempt")
	madeup.Try(t, s.stopAtTheLimit).
		Passes(one(tried(503, second, 2*second))).
		Passes([]client.Outcome{tried(503, 0, second, 2*second), tried(429, second, second, 2*second)}).
		Fails(one(tried(503, second, 2*second, 4*second)), "the policy says 3")
	madeup.Try(t, s.useEveryAttempt).
		Passes(outage{longest: tried(503, second, 2*second)}).
		Passes(outage{longest: tried(503, second), declines: true}).
		Passes(outage{longest: tried(503, time.Minute)}).
		Fails(outage{longest: tried(503, second)}, "gave up after 2").
		Skips(outage{longest: tried(503)}, "no retry")
	madeup.Try(t, s.waitAsAsked).
		Passes(throttled{Outcome: tried(429, 2*second)}).
		Passes(throttled{Outcome: tried(429)}).
		Fails(throttled{Outcome: tried(429, second)}, "want a wait").
		Fails(throttled{tried(429), true}, "gave up")
	madeup.Try(t, s.backOffAsUsual).Passes(tried(429, second)).Fails(tried(429, 0), "usual backoff")
	madeup.Try(t, s.beReportedOrKept).Passes(failing(tried(503))).Fails(tried(503), "reported success")
	madeup.Try(t, s.comeToAnEnd).Passes(tried(401, 0)).Fails(tried(401, make([]time.Duration, s.loopLength())...), "want it to stop")
	madeup.Try(t, beRefreshedOnce).Passes(expiry{4, 1}).Fails(expiry{4, 4}, "want 1").Skips(expiry{4, 0}, "no token")
	madeup.Try(t, s.giveUpInTime).Passes(wait{gaveUp: true}).Fails(wait{Outcome: tried(200)}, "still waiting")
}

func TestMatchersOfWrites(t *testing.T) {
	s := declaring()
	put, emptied := tried(500, second), tried(500, second)
	put.Attempts[0].Method, emptied.Attempts[1].Size = http.MethodPut, 0
	madeup.Try(t, s.repeatOnlyWithAKey).Passes(tried(500)).Passes(put).Passes(keyed("a", "a")).Fails(tried(500, second), "no idempotency key")
	madeup.Try(t, s.keepTheKey).Passes(keyed("a", "a")).Fails(keyed("a", "b"), "a new key").Skips(tried(500, second), "no write with a key")
	madeup.Try(t, s.beRetriedIfSafe).Passes(keyed("a", "a")).Fails(keyed("a"), "want a retry").Skips(tried(503), "no key")
	madeup.Try(t, resendTheBody).Passes(tried(500, second)).Fails(emptied, "0 bytes")
	madeup.Try(t, s.repeatSafelyAfterTimeout).
		Passes(wait{Outcome: keyed("a", "a"), gaveUp: true}).Fails(wait{Outcome: keyed("a", "b"), gaveUp: true}, "a new key").Skips(wait{}, "did not time out")
	madeup.Try(t, s.haveKeysOfTheirOwn).
		Passes(separateWrites{keyed("a"), keyed("b"), keyed("c")}).
		Fails(separateWrites{keyed("a"), keyed("a"), keyed("a")}, "different objects").
		Warns(separateWrites{keyed("a"), keyed("b"), keyed("a")}, "one object")
	madeup.Try(t, eachBeSent).
		Passes(separateWrites{otherObject: tried(200)}).
		Fails(separateWrites{first: tried(200)}, "made no call").
		CannotDecide(separateWrites{otherObject: failing(client.Outcome{})}, "failed with no call")
	madeup.Try(t, s.shareAKey).Passes(twice{keyed("a"), keyed("a")}).Fails(twice{keyed("a"), keyed("b")}, "want one key")
	madeup.Try(t, s.beRedriven).Passes(twice{tried(503), tried(200)}).Fails(twice{first: keyed("a")}, "no call").Fails(twice{keyed("a"), keyed("b")}, "one key")
}

func TestMatchersOfCachesAndLimits(t *testing.T) {
	s := declaring()
	madeup.Try(t, s.comeFromTheCache).Passes(twice{first: tried(200)}).Fails(twice{tried(200), tried(200)}, "called again")
	madeup.Try(t, callAgain("expiry")).Passes(twice{tried(200), tried(200)}).Fails(twice{first: tried(200)}, "no call after expiry")
	madeup.Try(t, s.keepToTheCap).Passes(crowd{9, 9, 2}).Fails(crowd{9, 9, 3}, "the policy says 2").CannotDecide(crowd{9, 1, 1}, "too few")
	reads := func(gap time.Duration) client.Outcome {
		return tried(200, slices.Repeat([]time.Duration{gap}, s.rush())...)
	}
	madeup.Try(t, s.keepToTheRate).Passes(reads(second/2)).Fails(reads(0), "the policy says").CannotDecide(tried(200), "too few")
	madeup.Try(t, s.makeEveryRead).Passes(reads(0)).Fails(tried(200), "made 1 reads")
}
