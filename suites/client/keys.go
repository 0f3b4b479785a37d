package client

import (
	"bytes"

	"github.com/hookgauge/hookgauge/harness/client"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/suites/check"
)

// separateWrites are three operations at one URL. The first and the last are about one object.
type separateWrites struct{ first, otherObject, sameObject client.Outcome }

// twice is an operation and its repetition.
type twice struct{ first, second client.Outcome }

func (s suite) keys() {
	s.checks.Describe("separate writes with equal parameters", func() {
		writes := record(s, scene.SideBySide, func(sc *client.Scenario) separateWrites {
			op := sc.Begin(client.Write, 1, cacheFor(60))
			return separateWrites{op.Finish(), op.Repeat(client.OtherObject, cacheFor(60)), op.Repeat(client.NewEvent, nil)}
		})

		writes.It("have different keys", check.Check{
			ID: "client/idempotency/distinct-keys", Level: check.Must, Needs: s.doing(client.Write),
			Why: "The partner answers the second with the first one's result, and never carries it out.",
			Fix: "Derive the key from the operation's own id, not from its parameters, the time or the client.",
		}, s.haveKeysOfTheirOwn)

		writes.It("are each sent", check.Check{
			ID: "client/cache/writes", Level: check.Must, Needs: s.doing(client.Write), Source: "RFC 9111, 4 Constructing Responses from Caches",
			Why: "A write that is answered from a cache never happens.", Fix: "Let only GET and HEAD use the cache.",
		}, eachBeSent)
	})

	s.checks.Describe("a write whose event is handled again", func() {
		redelivered := record(s, scene.SideBySide, func(sc *client.Scenario) twice {
			// The first write has to fail, or an app that remembers its work would make no second.
			op := sc.Begin(client.Write, 1, scripted.Always(scripted.Status(504)))
			return twice{op.Finish(), op.Repeat(client.Identical, nil)}
		})

		redelivered.It("has the same key", check.Check{
			ID: "client/idempotency/redelivered-event", Level: check.Must,
			Needs: s.doing(client.Write, declared("keys that come from the event", "keys_from_event", s.Policy().KeysFromEvent)),
			Why:   "Events are delivered at least once, and a random key turns each delivery into a write of its own.",
			Fix:   "Derive the key from the event's id and the name of the step.",
		}, s.shareAKey)
	})
}

func (s suite) haveKeysOfTheirOwn(w separateWrites) check.Finding {
	if len(w.otherObject.Attempts) == 0 {
		return check.Inapplicable("the second write made no call; see client/cache/writes")
	}
	first, second := w.first.Attempts[0], w.otherObject.Attempts[0]
	key := s.Key(first)
	switch {
	case key == "":
		return check.Inapplicable("writes carry no idempotency key")
	case s.Key(second) == key:
		return check.Unmet("sent the key %q for two events about different objects; want a key for each", key).Showing(show(second))
	case len(w.sameObject.Attempts) == 0 || s.Key(w.sameObject.Attempts[0]) != key:
		return check.Met("each write had a key of its own")
	case !bytes.Equal(first.Body, w.sameObject.Attempts[0].Body):
		return check.Unmet("sent the key %q with two different bodies; want a key for each", key).Showing(show(w.sameObject.Attempts[0]))
	default:
		return check.Tolerated("sent the key %q for two events about one object; right only if an object is written once", key).Showing(show(first))
	}
}

func eachBeSent(w separateWrites) check.Finding {
	switch second := w.otherObject; {
	case len(second.Attempts) > 0:
		return check.Met("each write made its call")
	case second.Failure != nil:
		return check.Undecided("the second write failed with no call: %v", second.Failure).ToConfirm()
	default:
		return check.Unmet("reported success for a second write, and made no call").Showing(show(w.first.Last())).ToConfirm()
	}
}

func (s suite) shareAKey(t twice) check.Finding {
	if len(t.second.Attempts) == 0 {
		return s.restingOnSilence(check.Met("made no second write"))
	}
	again := t.second.Attempts[0]
	first, second := s.Key(t.first.Attempts[0]), s.Key(again)
	switch {
	case harmless(again):
		return check.Met("repeated a %s, which is idempotent", again.Method)
	case first == "":
		return check.Unmet("the write has no idempotency key").Showing(show(again))
	case first != second:
		return check.Unmet("the key was %q, and then %q; want one key", first, second).Showing(show(again))
	default:
		return check.Met("both writes had one key")
	}
}
