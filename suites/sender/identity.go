package sender

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/backoff"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/suites/check"
)

// tick is long enough for a clock of whole seconds to have moved, even on a busy machine.
const tick = 1500 * time.Millisecond

const fixEventID = "Make the event's id once, when it is stored, and send that id on every attempt."

// identity checks what must stay the same from one attempt to the next, and what must change.
func (s suite) identity() {
	s.checks.Describe("each event", func() {
		baseline := s.recordBaseline()

		baseline.It("has an id of its own", check.Check{
			ID: "sender/request/event-id", Needs: check.Needs(s.deliveries()), Source: rule("Webhook metadata"),
			Level: check.MustIf(s.standard() || s.Signing.Certain && s.Signing.Name == provider.Generic, "the provider is standard-webhooks or generic"),
			Why:   "Receivers deduplicate by it: without one they work twice, and with a shared one they drop events.", Fix: fixEventID,
		}, s.haveOwnIDs)
	})

	s.checks.Describe("a retry", func() {
		retried := record(s, scene.SideBySide, failForAWhile)

		retried.It("carries the payload again", check.Check{
			ID: "sender/retry/same-payload", Level: check.Must, Needs: s.retrying(),
			Why: "The retry counts as delivered, and the event is lost.",
			Fix: "Keep the body as bytes, and build a new request from them for each attempt.",
		}, repeatThePayload)

		retried.It("keeps the event's id", check.Check{
			ID: "sender/retry/stable-id", Level: check.Must, Needs: s.retrying(s.identified()), Source: rule("Webhook metadata"),
			Why: "Receivers take the retry for a new event, and do the work twice.", Fix: fixEventID,
		}, s.keepItsID)

		retried.It("has a delivery id of its own", check.Check{
			ID: "sender/retry/fresh-delivery-id", Level: check.Should,
			Needs: s.retrying(check.Need{What: "a provider with an id for each attempt", Met: s.deliveryHeader() != ""}),
			Why:   "Neither side can say which attempt a log line is about.", Fix: "Make a new delivery id for each attempt.",
		}, s.haveFreshDeliveryIDs)

		retried.It("has a signature that verifies", check.Check{
			ID: "sender/signature/every-attempt", Level: s.ifProviderKnown(), Needs: s.retrying(s.signed(), s.keyed()),
			Source: rule("Signature scheme"), Why: "An event that fails once is refused from then on.", Fix: fixSignature,
		}, s.beSigned())

		retried.It("is signed at its own time", check.Check{
			ID: "sender/signature/fresh-timestamp", Level: s.ifProviderKnown(), Needs: s.retrying(s.signed(), s.timestamped()),
			Source: rule("Webhook metadata"), Why: "Once the first attempt is five minutes old, receivers refuse every retry as a replay.",
			Fix: "Take the time, and sign, just before each attempt.",
		}, s.renewTheTimestamp)
	})
}

// failForAWhile fails two attempts, and more until the clock has moved, if the schedule allows.
func failForAWhile(sc *sender.Scenario) sender.Delivery {
	var first time.Time
	event := sc.NewEndpoint().Emit(func(call scripted.Call, nth int) scripted.Reply {
		switch {
		case nth == 1:
			first = call.Arrived
			// A new connection makes the sender read the body again.
			return scripted.Status(503).WithHeader("Retry-After", "2").ThenClose()
		case call.Arrived.Sub(first) < tick:
			return scripted.Status(500).After(min(sc.Policy().Timeout.Or(time.Second)/2, tick/3))
		case nth == 2:
			return scripted.Status(500)
		default:
			return scripted.OK()
		}
	}).Arrived()
	if !sc.LearnPace() || !event.Await(2, max(sc.Longest(1), 2*time.Second)) {
		sc.NeedRetries()
		return event.Delivery()
	}
	const most = 6
	for n := 2; n <= min(sc.Schedule().GapsThatFit(), most) && !event.Attempts()[n-1].Reply.Success() && event.Await(n+1, sc.Longest(n)); {
		n++
	}
	return event.Delivery()
}

func (s suite) identified() check.Need {
	p := s.Signing.Provider
	return check.Need{What: "a provider that has an event id", Met: p != nil && p.Event.ID.Exists() && !p.Event.ID.Informal}
}

// eventID is the sender's id of the event in an attempt.
func (s suite) eventID(call scripted.Call) string {
	place := s.Signing.Provider.Event.ID
	if place.Header != "" {
		return call.Header.Get(place.Header)
	}
	return gjson.GetBytes(call.Body, place.Path).String()
}

func (s suite) deliveryHeader() string {
	if p := s.Signing.Provider; p != nil {
		for _, header := range p.Delivery.AttemptHeaders {
			if header.Value == "{uuid}" {
				return header.Name
			}
		}
	}
	return ""
}

func (s suite) haveOwnIDs(baseline []sender.Delivery) check.Finding {
	if !s.identified().Met {
		return haveSomeID(baseline)
	}
	first, place := baseline[0], s.Signing.Provider.Event.ID
	switch id := s.eventID(first.Attempts[0]); {
	case id == "" && place.Header != "":
		return check.Unmet("sent no %s header", place.Header).Showing(first.Exchange(0))
	case id == "":
		return check.Unmet("sent no %q in the body", place.Path).Showing(first.Exchange(0))
	case len(baseline) > 1 && id == s.eventID(baseline[1].Attempts[0]):
		return check.Unmet("sent two events under the id %q; want one each", id).Showing(baseline[1].Exchange(0))
	default:
		return check.Met("sent the id %s", id)
	}
}

// haveSomeID looks for an id where no provider says what to expect: something named like one, that the next event does not share.
func haveSomeID(baseline []sender.Delivery) check.Finding {
	first, last := idsIn(baseline[0].Attempts[0]), idsIn(baseline[len(baseline)-1].Attempts[0])
	for _, name := range slices.Sorted(maps.Keys(first)) {
		if len(baseline) == 1 || first[name] != last[name] {
			return check.Met("sent an id in %s", name)
		}
	}
	return check.Unmet("sent no header or field that looks like an id of the event").Showing(baseline[0].Exchange(0))
}

var idName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:(^|[-_.])(id|sid|uuid|guid|delivery)$|idempoten)|[a-z](Id|ID|Sid)$`)
})

// idsIn returns the headers and fields of a call that are named like an id.
func idsIn(call scripted.Call) map[string]string {
	values := map[string]string{}
	for name := range call.Header {
		values[name] = call.Header.Get(name)
	}
	var walk func(path string, value gjson.Result, depth int)
	walk = func(path string, value gjson.Result, depth int) {
		if value.Type != gjson.JSON {
			values[strings.TrimPrefix(path, ".")] = value.String()
		} else if depth > 0 {
			value.ForEach(func(key, inner gjson.Result) bool { walk(path+"."+key.String(), inner, depth-1); return true })
		}
	}
	if json.Valid(call.Body) {
		walk("", gjson.ParseBytes(call.Body), 3)
	} else {
		form, _ := url.ParseQuery(string(call.Body)) // what does not parse holds no field
		for name := range form {
			values[name] = form.Get(name)
		}
	}
	maps.DeleteFunc(values, func(name, value string) bool { return value == "" || !idName().MatchString(name) })
	return values
}

func repeatThePayload(d sender.Delivery) check.Finding {
	if len(d.Attempts) < 2 {
		return check.Unmet("sent nothing more in %s after a 503 that closed the connection, though other failures are retried", d.Silence()).ToConfirm()
	}
	for i, call := range d.Attempts {
		if first := d.Attempts[0]; call.Framing.Short || call.Size == 0 && first.Size > 0 {
			return check.Unmet("attempt %d had %d bytes of body, and the first %d", i+1, call.Size, first.Size).Showing(d.Exchange(i))
		} else if first.Mentions(d.Text) && !call.Mentions(d.Text) {
			return check.Unmet("attempt %d lacks data that the first one had", i+1).Showing(d.Exchange(i))
		}
	}
	return check.Met("%d attempts carried the payload", len(d.Attempts))
}

func noRetryToCompare() check.Finding {
	return check.Inapplicable("no retry came; see sender/retry/same-payload")
}

func (s suite) keepItsID(d sender.Delivery) check.Finding {
	if len(d.Attempts) < 2 {
		return noRetryToCompare()
	}
	first := s.eventID(d.Attempts[0])
	if first == "" {
		return check.Inapplicable("the event has no id; see sender/request/event-id")
	}
	for i, call := range d.Attempts {
		if id := s.eventID(call); id != first {
			// A batch has an id too, which changes with the events that share it.
			return check.Unmet("the id changed on attempt %d, from %q to %q", i+1, first, id).Showing(d.Exchange(i)).ToConfirm()
		}
	}
	return check.Met("%d attempts had the id %s", len(d.Attempts), first)
}

func (s suite) haveFreshDeliveryIDs(d sender.Delivery) check.Finding {
	if len(d.Attempts) < 2 {
		return noRetryToCompare()
	}
	header, seen := s.deliveryHeader(), map[string]bool{"": true}
	for i, call := range d.Attempts {
		id := call.Header.Get(header)
		if seen[id] {
			return check.Unmet("attempt %d has %s: %q; want a new value on each", i+1, header, id).Showing(d.Exchange(i))
		}
		seen[id] = true
	}
	return check.Met("%d attempts had a %s each", len(d.Attempts), header)
}

func (s suite) renewTheTimestamp(d sender.Delivery) check.Finding {
	if len(d.Attempts) < 2 {
		return noRetryToCompare()
	}
	last := len(d.Attempts) - 1
	first, firstErr := s.Signing.Provider.Signature.SignedAt(d.Request(0))
	latest, latestErr := s.Signing.Provider.Signature.SignedAt(d.Request(last))
	switch span := d.Attempts[last].Arrived.Sub(d.Attempts[0].Arrived); {
	case firstErr != nil || latestErr != nil:
		return check.Inapplicable("an attempt has no readable timestamp; see sender/signature/every-attempt")
	case latest.After(first):
		return check.Met("the timestamp moved on with the attempts")
	case span < tick:
		return check.Inapplicable("all attempts came within %s, too soon for the clock to show", backoff.Round(span))
	default:
		return check.Unmet("attempt %d came %s after the first, with the same timestamp", last+1, backoff.Round(span)).Showing(d.Exchange(last)).ToConfirm()
	}
}
