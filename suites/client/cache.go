package client

import (
	"fmt"
	"time"

	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

func (s suite) cache() {
	s.checks.Describe("a second read", func() {
		needs := s.doing(client.Read, declared("a policy that promises a cache", "cache", s.Policy().Cache))
		fresh := record(s, scene.SideBySide, readTwice(cacheFor(60)))

		fresh.It("within the answer's max-age makes no call", check.Check{
			ID: "client/cache/fresh", Level: check.Must, Needs: needs, Source: "RFC 9111, 4.2 Freshness",
			Why: "Answers that change slowly are fetched for every event, at the cost of time and the rate limit.",
			Fix: "Keep each answer for its max-age, in a place that outlives the call.",
		}, s.comeFromTheCache)

		stale := record(s, scene.SideBySide, readAfterExpiry)

		stale.It("after the answer's max-age calls again", check.Check{
			ID: "client/cache/expiry", Level: check.Should, Needs: needs, Source: "RFC 9111, 4.2.4 Serving Stale Responses",
			Why: "The app acts on prices and permissions that have since changed.", Fix: "Take each entry's lifetime from the answer's max-age.",
		}, callAgain("max-age=1 had run out"))

		private := record(s, scene.SideBySide, readTwice(nil))

		private.It("of an answer marked no-store calls again", check.Check{
			ID: "client/cache/no-store", Level: check.Should, Needs: needs, Source: "RFC 9111, 5.2.2.5 no-store",
			Why: "The API said that this answer may be out of date at once.", Fix: "Store only the answers whose Cache-Control allows it.",
		}, callAgain("an answer with no-store"))

		failed := record(s, scene.SideBySide, readTwice(scripted.Always(scripted.Status(500))))

		failed.It("after a failure calls again", check.Check{
			ID: "client/cache/errors", Level: check.Should, Needs: needs, Source: "RFC 9111, 3 Storing Responses in Caches",
			Why: "A moment's trouble at the partner lasts as long as the cache's entry.", Fix: "Store only successful answers.",
		}, callAgain("a 500"))
	})
}

func cacheFor(seconds int) scripted.Script {
	return scripted.Always(scripted.OK().WithHeader("Cache-Control", fmt.Sprintf("max-age=%d", seconds)))
}

func readTwice(script scripted.Script) func(*client.Scenario) twice {
	return func(sc *client.Scenario) twice {
		op := sc.Begin(client.Read, 1, script)
		seen := twice{op.Finish(), op.Repeat(client.Identical, nil)}
		if len(seen.second.Attempts) == 0 && seen.second.Failure != nil && sc.Declines() {
			sc.Skip("the app stopped calling the API altogether")
		}
		return seen
	}
}

// readAfterExpiry tries twice, since a cache that counts whole seconds keeps an answer up to a second longer.
func readAfterExpiry(sc *client.Scenario) twice {
	op := sc.Begin(client.Read, 1, cacheFor(1))
	seen := twice{first: op.Finish()}
	stored := time.Now()
	for _, age := range []time.Duration{1050 * time.Millisecond, 2100 * time.Millisecond} {
		if len(seen.second.Attempts) == 0 {
			sc.Sleep(time.Until(stored.Add(age)))
			seen.second = op.Repeat(client.Identical, nil)
		}
	}
	return seen
}

func (s suite) comeFromTheCache(t twice) check.Finding {
	switch {
	case len(t.second.Attempts) > 0:
		return check.Unmet("called again for an answer with max-age=60; want no call").Showing(show(t.first.Last())).ToConfirm()
	case t.second.Failure != nil && t.first.Failure == nil:
		return check.Unmet("made no call, and failed: %v", t.second.Failure).ToConfirm()
	default:
		return s.restingOnSilence(check.Met("made no call"))
	}
}

func callAgain(after string) check.Matcher[twice] {
	return func(t twice) check.Finding {
		if len(t.second.Attempts) == 0 {
			return check.Unmet("made no call after %s; want one", after).Showing(show(t.first.Last())).ToConfirm()
		}
		return check.Met("called again after %s", after)
	}
}
