package sender

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// adoptAPI fills in the controls and the policy of a sender with the reference sender's API.
// What the configuration gives stands.
func (r *Run) adoptAPI() error {
	base := config.Template(strings.TrimSuffix(string(r.Config.URL), "/"))
	call := func(method string, path config.Template, body config.JSON, pick config.Pick) *config.Control {
		return &config.Control{HTTP: &config.HTTP{Method: method, URL: base + path, JSON: body, Pick: pick}}
	}
	c := &r.Config.Controls
	c.Subscribe = cmp.Or(c.Subscribe, call(http.MethodPost, "/endpoints",
		`{"url": "${HOOKGAUGE_ENDPOINT_URL}", "secret": "${HOOKGAUGE_SECRET}"}`, config.Pick{Path: "id"}))
	c.Unsubscribe = cmp.Or(c.Unsubscribe, call(http.MethodDelete, "/endpoints/${HOOKGAUGE_ENDPOINT_ID}", "", config.Pick{}))
	c.Emit = cmp.Or(c.Emit, call(http.MethodPost, "/events",
		`{"endpoint": "${HOOKGAUGE_ENDPOINT_ID}", "data": {"ref": "${HOOKGAUGE_EVENT_ID}", "note": "${HOOKGAUGE_TEXT}"}}`, config.Pick{}))

	policy := r.Control(call(http.MethodGet, "/policy", "", config.Pick{}))
	if policy == nil {
		return nil // the session reports why
	}
	policy.MayBeAbsent = true
	published, err := policy.Run(r.RunCtx, r.Values)
	if errors.Is(err, control.ErrFailed) && published.Status == http.StatusNotFound {
		r.Note("the sender publishes no policy, so only its endpoints and events were used")
		return nil
	}
	if err != nil {
		return err
	}
	c.Rotate = cmp.Or(c.Rotate, call(http.MethodPost, "/endpoints/${HOOKGAUGE_ENDPOINT_ID}/rotate", `{"secret": "${HOOKGAUGE_SECRET}"}`, config.Pick{}))
	c.DeadLetters = cmp.Or(c.DeadLetters, call(http.MethodGet, "/dead-letters?contains=${HOOKGAUGE_EVENT_ID}", "", config.Pick{}))
	c.Redrive = cmp.Or(c.Redrive, call(http.MethodPost, "/dead-letters/redrive?contains=${HOOKGAUGE_EVENT_ID}", "", config.Pick{}))
	return r.adoptPolicy(published.Output)
}

// adoptPolicy reads only what a sender may say about itself: never a command, a file or a variable.
func (r *Run) adoptPolicy(published string) error {
	declared := cmp.Or(gjson.Get(published, "policy").Raw, "{}")
	if !json.Valid([]byte(published)) || strings.ContainsAny(declared, `$\`) {
		return fmt.Errorf("%s/policy is not a sender's policy; check the URL", mask.ShowURL(string(r.Config.URL)))
	}
	file, err := config.Parse("GET /policy", []byte(`{"sender": {"policy": `+declared+`}}`), config.SenderSection)
	if err != nil {
		return err
	}
	given, own := r.Config.Policy, file.Sender.Policy
	r.Config.Policy = config.SenderPolicy{
		Timeout: cmp.Or(given.Timeout, own.Timeout), Retry: cmp.Or(given.Retry, own.Retry),
		RecoverWithin: cmp.Or(given.RecoverWithin, own.RecoverWithin),
		DisableOn410:  cmp.Or(given.DisableOn410, own.DisableOn410), Guard: given.Guard || own.Guard,
		DisableAfter: cmp.Or(given.DisableAfter, own.DisableAfter), Lease: cmp.Or(given.Lease, own.Lease), FanOut: cmp.Or(given.FanOut, own.FanOut),
	}
	if name := gjson.Get(published, "provider").Str; r.Config.Provider == "" && slices.Contains(provider.Names(), name) {
		r.Config.Provider, r.Config.HeaderPrefix = name, cmp.Or(r.Config.HeaderPrefix, gjson.Get(published, "header_prefix").Str)
		return r.chooseSigning()
	}
	return nil
}
