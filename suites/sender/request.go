package sender

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"mime"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/sender"
	"github.com/hookgauge/hookgauge/suites/check"
)

type matcher = check.Matcher[sender.Delivery]

func (s suite) request() {
	s.checks.Describe("a delivery", func() {
		baseline := s.recordBaseline()

		baseline.It("is a POST with the payload as its body", check.Check{
			ID: "sender/request/post", Level: check.MustIf(s.standard(), "the provider is standard-webhooks"),
			Needs: check.Needs(s.deliveries()), Source: rule("Payload structure"),
			Why: "Receivers route and verify a POST with a body, and nothing else.",
			Fix: "Send the payload as the body of a POST.",
		}, check.Each(bePosted))

		baseline.It("names its media type", check.Check{
			ID: "sender/request/content-type", Level: check.Should, Needs: check.Needs(s.deliveries()), Source: rule("Payload structure"),
			Why: "Frameworks leave a body unparsed, or parse it wrongly, under another media type.",
			Fix: "Send JSON with Content-Type: application/json.",
		}, check.Each(nameItsMediaType))

		baseline.It("declares its length", check.Check{
			ID: "sender/request/content-length", Level: check.Should, Needs: check.Needs(s.deliveries()),
			Why: "A chunked body is valid HTTP, but many receivers and gateways read it as empty.",
			Fix: "Serialise the body first, and send its size in bytes as Content-Length.",
		}, check.Each(declareItsLength))
	})

	s.checks.Describe("an event with quotes, backslashes, a newline, CJK and emoji", func() {
		awkward := record(s, scene.SideBySide, sendAwkwardText)

		awkward.It("arrives intact", check.Check{
			ID: "sender/request/text-intact", Level: check.Must, Needs: s.emitting(s.text()),
			Why: "The receiver gets other data than the sender has, or a body that it cannot parse.",
			Fix: "Build the body with a JSON encoder, send it as UTF-8, and count Content-Length in bytes.",
		}, carryItsText)

		awkward.It("is signed over the bytes that are sent", check.Check{
			ID: "sender/signature/exact-bytes", Level: s.ifProviderKnown(), Needs: s.emitting(s.signed(), s.keyed(), s.text()),
			Source: rule("Signature scheme"), Why: "Receivers refuse the events that hold such text as forgeries.", Fix: fixSignature,
		}, s.beSigned())
	})

	s.checks.Describe("an endpoint URL", func() {
		queried := record(s, scene.SideBySide, func(sc *sender.Scenario) sender.Delivery {
			endpoint, err := sc.TryEndpoint(func(u *url.URL) { u.RawQuery = "tenant=a%20b&next=%2Fin%3Fx%3D1" })
			if err != nil {
				sc.Abort(err)
			}
			return endpoint.Emit(nil).Arrived().Delivery()
		})

		queried.It("keeps its query", check.Check{
			ID: "sender/request/url-query", Level: check.Must, Needs: s.emitting(s.severalEndpoints()),
			Why: "Receivers put tenants and tokens in the query, and refuse or misfile events without them.",
			Fix: "Request the URL as it was registered; do not rebuild it from its host and path, or escape it again.",
		}, keepTheQuery)

		queried.It("with escapes leaves the signature valid", check.Check{
			ID: "sender/signature/url-escapes", Level: s.ifProviderKnown(), Needs: s.emitting(s.signed(), s.keyed(), s.severalEndpoints()),
			Why: "Endpoints with such URLs refuse every event as a forgery.", Fix: fixSignature,
		}, s.beSigned())

		guarded := record(s, s.exclusive(), func(sc *sender.Scenario) sender.Delivery {
			event := sendWithUserInfo(sc, nil)
			if event == nil {
				sc.Skip("the sender does not deliver to a URL with a user and a password")
			}
			return event.Delivery()
		})

		guarded.It("keeps its user and password", check.Check{
			ID: "sender/request/url-credentials", Level: check.Should, Needs: s.emitting(s.severalEndpoints()),
			Why: "An endpoint behind basic authentication refuses every event, and nothing says why.",
			Fix: "Send the URL's user and password as basic authentication, or refuse such a URL when it is registered.",
		}, keepTheCredentials)
	})
}

func (s suite) text() check.Need {
	return check.Need{What: "HOOKGAUGE_TEXT in the payload", Met: s.Traits.CarriesText, Unlock: "${HOOKGAUGE_TEXT} in sender.controls.emit"}
}

func sendAwkwardText(sc *sender.Scenario) sender.Delivery {
	event := sc.NewEndpoint().Begin(nil, sender.AwkwardText)
	if err := event.Accepted(); err != nil {
		sc.GiveUp("the sender took plain text, but not this; check the control's quoting: %v", err)
	}
	event.Await(1, 0)
	return event.Delivery()
}

// The user, password and token of an endpoint are no secret: they guard nothing.
const urlUser, urlPassword, urlToken = "gauge", "open-sesame", "token=not-for-others"

// sendWithUserInfo returns nil if the sender refuses such a URL or never calls it, as fetch and urllib do not.
func sendWithUserInfo(sc *sender.Scenario, script scripted.Script) *sender.Event {
	endpoint, err := sc.TryEndpoint(func(u *url.URL) { u.User, u.RawQuery = url.UserPassword(urlUser, urlPassword), urlToken })
	if err != nil {
		return nil
	}
	event := endpoint.Begin(script, "")
	if event.Accepted() != nil || !event.Wait(time.Second, scripted.AtLeast(1)) && !event.Strays(1) {
		return nil
	}
	return event
}

func bePosted(d sender.Delivery) check.Finding {
	if call := d.Attempts[0]; call.Method != http.MethodPost || call.Size == 0 {
		return check.Unmet("sent a %s with a body of %d bytes; want a POST with the payload", call.Method, call.Size).Showing(d.Exchange(0))
	}
	return check.Met("sent a POST of %d bytes", d.Attempts[0].Size)
}

func nameItsMediaType(d sender.Delivery) check.Finding {
	call := d.Attempts[0]
	declared := call.Header.Get("Content-Type")
	if declared == "" || json.Valid(call.Body) && !isJSON(call) {
		return check.Unmet("sent Content-Type %q; want one that matches the body", declared).Showing(d.Exchange(0))
	}
	return check.Met("sent Content-Type: %s", declared)
}

func isJSON(call scripted.Call) bool {
	mediaType, _, _ := mime.ParseMediaType(call.Header.Get("Content-Type"))
	return strings.HasSuffix(mediaType, "json")
}

func declareItsLength(d sender.Delivery) check.Finding {
	if d.Attempts[0].Framing.Declared < 0 {
		return check.Unmet("sent no Content-Length; want one").Showing(d.Exchange(0))
	}
	return check.Met("sent Content-Length: %d", d.Attempts[0].Framing.Declared)
}

func carryItsText(d sender.Delivery) check.Finding {
	if len(d.Attempts) == 0 {
		return check.Unmet("accepted the event, and sent nothing in %s; events with plain text arrive", d.Silence()).ToConfirm()
	}
	call := d.Attempts[0]
	altered := func(how string, args ...any) check.Finding { return check.Unmet(how, args...).Showing(d.Exchange(0)) }
	switch {
	case call.Framing.Surplus:
		return altered("sent more than the %d bytes that Content-Length declares, so the body is cut short", call.Framing.Declared)
	case call.Framing.Short:
		return altered("sent %d of the %d bytes that Content-Length declares", call.Size, call.Framing.Declared)
	case !utf8.Valid(call.Body):
		return altered("sent a body that is not UTF-8")
	case isJSON(call) && !json.Valid(call.Body):
		return altered("sent a body that is not valid JSON")
	case !holds(string(call.Body), d.Text, deepestText):
		return altered("sent a body without the text %q", d.Text)
	}
	return check.Met("the text arrived intact")
}

// deepestText is how many levels down a body is searched. Each level reads it once more.
const deepestText = 32

// holds looks for text in a JSON, form or XML body, and in the documents nested in it.
func holds(body, text string, depth int) bool {
	found := strings.Contains(html.UnescapeString(body), text)
	if found || depth == 0 {
		return found
	}
	if document := gjson.Parse(body); json.Valid([]byte(body)) && (document.IsObject() || document.IsArray()) {
		document.ForEach(func(_, value gjson.Result) bool {
			found = holds(value.String(), text, depth-1)
			return !found
		})
		return found
	}
	form, _ := url.ParseQuery(body) // what does not parse holds no field
	for _, values := range form {
		found = found || values[0] != "" && holds(values[0], text, depth-1)
	}
	return found
}

func keepTheQuery(d sender.Delivery) check.Finding {
	_, registered, _ := strings.Cut(d.URL, "?")
	_, requested, _ := strings.Cut(d.Attempts[0].URI, "?")
	want, _ := url.ParseQuery(registered)
	got, _ := url.ParseQuery(requested)
	for name := range want {
		if !reflect.DeepEqual(got[name], want[name]) {
			return check.Unmet("requested %s; want the query ?%s", d.Attempts[0].URI, registered).Showing(d.Exchange(0))
		}
	}
	return check.Met("requested the URL with its query")
}

func keepTheCredentials(d sender.Delivery) check.Finding {
	sent := d.Attempts[0].Header.Get("Authorization")
	switch {
	case sent == "":
		return check.Unmet("took a URL with a user and a password, and called it without them").Showing(d.Exchange(0))
	case !strings.HasSuffix(sent, base64.StdEncoding.EncodeToString([]byte(urlUser+":"+urlPassword))):
		return check.Inapplicable("the sender has an Authorization header of its own")
	}
	return check.Met("sent them as basic authentication")
}
