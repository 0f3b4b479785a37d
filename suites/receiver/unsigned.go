package receiver

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

// unsignedTimes finds a window that is applied to a time which the signature does not cover.
func unsignedTimes(c *checks) {
	c.suite.Describe("an event signed long ago, with an unsigned time of now beside the signed one,", func() {
		stale := record(c, scene.Afterwards, func(s *receiver.Scenario) []receiver.Trial {
			trials := s.SendForged(c.withFreshCopies(c.signedAt(-max(time.Hour, 2*c.Policy.Tolerance)))...)
			if refused(trials[0]).Outcome == reports.Fail {
				s.Skip("the target takes old events with no such help")
			}
			return trials[1:]
		})

		stale.It("is refused", check.Check{
			ID: "receiver/replay/unsigned-timestamp", Needs: check.Needs(c.has.timestamp, c.has.key), Source: c.docs(), Why: whyReplay,
			Level: check.MustIf(c.Policy.Declared.Tolerance != 0 || c.Provider.Requires(provider.RejectStale), "the provider demands `reject-stale`, or `tolerance` is declared"),
			Fix:   "Judge the age of the timestamp that the signature covers, and ignore every other copy of it.",
		}, BeRefused())
	})
}

// withFreshCopies returns the stale event, and then that event with the present time in each place that may be read instead.
func (c *checks) withFreshCopies(stale receiver.Variant) []receiver.Variant {
	variants := []receiver.Variant{stale}
	add := func(place string, set func(r *signature.Request, now string)) {
		variant := stale
		variant.What += ", with the present time in " + place
		variant.Tamper = func(r *signature.Request) { set(r, c.Scheme.FormatTime(c.Now())) }
		variants = append(variants, variant)
	}
	if header := c.Provider.Delivery.TimestampCopy; header != "" {
		add("the unsigned "+header, func(r *signature.Request, now string) { r.Headers.Set(header, now) })
	}
	add("unsigned headers such as Date and X-Timestamp", func(r *signature.Request, now string) {
		r.Headers.Set("Date", c.Now().UTC().Format(http.TimeFormat))
		stem, _, _ := strings.Cut(strings.ToLower(c.Scheme.Header), "signature")
		for _, name := range []string{stem + "timestamp", "X-Timestamp", "X-Webhook-Timestamp", "webhook-timestamp", "svix-timestamp"} {
			if _, own := r.Headers.Lookup(name); !own {
				r.Headers.Add(name, now)
			}
		}
	})
	if item := c.Scheme.Timestamp.Item; item != "" {
		for _, first := range []bool{true, false} {
			add("a second "+item+"= "+map[bool]string{true: "before", false: "after"}[first]+" the signed one", func(r *signature.Request, now string) {
				items := []string{item + "=" + now, r.Headers.Get(c.Scheme.Header)}
				if !first {
					slices.Reverse(items)
				}
				r.Headers.Set(c.Scheme.Header, strings.Join(items, c.Scheme.Separator))
			})
		}
	}
	return variants
}

// unsignedIDs finds deduplication on an id which the signature does not cover.
func unsignedIDs(c *checks) {
	const fix = "Deduplicate on something that is signed: an id in the body, or a hash of the body."
	id, signed := c.Provider.Event.ID, c.Scheme.Traits().SignsID

	c.suite.Describe("a captured event under a new, unsigned id", func() {
		replayed := record(c, scene.SideBySide, func(s *receiver.Scenario) []replayed {
			replays := make([]replayed, 2)
			s.Parallel(2, func(i int) {
				replays[i] = replayAs(s, []string{"another " + id.Header, "no " + id.Header}[i], func(r *signature.Request, alias string) {
					// Its copies change with it.
					old := r.Headers.Get(id.Header)
					for at := range r.Headers {
						if r.Headers[at].Value == old {
							r.Headers[at].Value = alias
						}
					}
					if i == 1 {
						r.Headers.Del(id.Header)
					}
				})
			})
			return replays
		})

		replayed.It("has no second effect", check.Check{
			ID: "receiver/replay/new-id", Level: check.Should,
			Needs: check.Needs(check.Need{What: "an id header outside the signature", Met: id.Header != "" && !signed}, c.has.effects),
			Why:   "The id header is not signed, so anyone who has captured a delivery can repeat its effect.", Fix: fix,
		}, check.Each(NotWorkAgain()))
	})

	c.suite.Describe("a captured event with an unsigned id beside the signed one", func() {
		replayed := record(c, scene.SideBySide, func(s *receiver.Scenario) replayed {
			return replayAs(s, "a new id in unsigned headers such as Idempotency-Key and webhook-id", func(r *signature.Request, alias string) {
				for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key", "X-Request-Id", "X-Event-Id", "X-Webhook-Id", "webhook-id", "svix-id"} {
					if _, own := r.Headers.Lookup(name); !own {
						r.Headers.Add(name, alias)
					}
				}
			})
		})

		replayed.It("has no second effect", check.Check{
			ID: "receiver/replay/unsigned-id", Level: check.Should,
			Needs: check.Needs(check.Need{What: "a signed id", Met: signed || id.Path != "" && !id.Informal}, c.has.effects),
			Why:   "Anyone who has captured a delivery can add such a header, and repeat its effect.", Fix: fix,
		}, NotWorkAgain())
	})
}

// replayed is a finished event whose signed bytes were sent again, changed in what the signature does not cover.
type replayed struct {
	receiver.Delivery
	Effect receiver.Tally
}

func replayAs(s *receiver.Scenario, change string, rename func(r *signature.Request, alias string)) replayed {
	event := s.NewEvent()
	request := s.Acknowledged(event).Request.Clone()
	if s.Await(event, 0).Count == 0 {
		s.GiveUp("a valid event was acknowledged, and had no effect")
	}
	renamed := event.Clone()
	renamed.ID = s.Provider.NewEventID()
	alias := s.Track(renamed)
	rename(request, alias.ID)
	replay := s.Replay(event, "the same signed bytes with "+change, request)
	s.Settle()
	effect := s.Tally(event)
	effect.Count = max(effect.Count, effect.Once+s.Count(alias))
	return replayed{replay, effect}
}

// NotWorkAgain holds if the replay reached the target, and added no effect.
func NotWorkAgain() check.Matcher[replayed] {
	return func(replay replayed) check.Finding {
		switch {
		case replay.Effect.Count > replay.Effect.Once:
			return check.Unmet("%s to %s, and did the event's work again", replay.Answer, replay.What).Showing(replay.Exchange())
		case replay.Unheard():
			return undecided(replay.Delivery)
		default:
			return check.Met("%s to %s, and did nothing more", replay.Answer, replay.What)
		}
	}
}
