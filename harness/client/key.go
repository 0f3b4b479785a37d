package client

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/scripted"
)

// Key returns a call's idempotency key, or "". It is the header, query parameter or body field that
// the configuration names, or else one that is named as such keys usually are.
func (r *Run) Key(call scripted.Call) string {
	var key string
	consider := func(name, value string) {
		if r.namesKey(name) {
			key = cmp.Or(key, strings.TrimSpace(value))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(call.Header)) {
		consider(name, call.Header.Get(name))
	}
	eachField(call, consider)
	return key
}

func (r *Run) namesKey(name string) bool {
	if r.Config.IdempotencyKey != "" {
		return strings.EqualFold(name, r.Config.IdempotencyKey)
	}
	// X-Request-Id is not among them: most clients use it for tracing, and change it on each attempt.
	plain := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	return strings.Contains(plain, "idempoten") || slices.Contains([]string{"paypalrequestid", "repeatabilityrequestid", "clienttoken"}, plain)
}

// eachField visits the parameters of a call's query, and the fields of its form or JSON body.
func eachField(call scripted.Call, visit func(name, value string)) {
	_, query, _ := strings.Cut(call.URI, "?")
	if json.Valid(call.Body) {
		eachJSONField(gjson.ParseBytes(call.Body), visit, 4)
	} else if strings.HasPrefix(call.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		query += "&" + string(call.Body)
	}
	fields, _ := url.ParseQuery(query) // the pairs that parse are enough
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		visit(name, fields.Get(name))
	}
}

func eachJSONField(object gjson.Result, visit func(name, value string), depth int) {
	for name, value := range object.ForEach {
		switch {
		case value.Type == gjson.String, value.Type == gjson.Number:
			visit(name.Str, value.String())
		case value.IsObject() && depth > 1:
			eachJSONField(value, visit, depth-1)
		}
	}
}
