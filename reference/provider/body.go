package provider

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// document reads and edits single values of a JSON or form body, and leaves every other byte alone.
type document struct {
	bytes []byte
	form  bool
}

// received reads a verified body. JSON is never taken for a form: few schemes sign Content-Type, so
// whoever replays a request could otherwise hide its id, or pass text inside it off as fields.
func received(body []byte, declaredForm bool) document {
	start := bytes.TrimLeft(body, "\uFEFF \t\r\n")
	isJSON := len(start) > 0 && (start[0] == '{' || start[0] == '[')
	return document{body, declaredForm && !isJSON}
}

func (d document) get(path string) (string, bool) {
	switch {
	case path == "":
		return "", false
	case d.form:
		fields, _ := url.ParseQuery(string(d.bytes)) // keeps the fields that it can read
		return fields.Get(path), fields.Has(path)
	}
	value := gjson.GetBytes(d.bytes, path)
	if value.Type == gjson.Number {
		return value.Raw, true // exact beyond 2^53
	}
	return value.String(), value.Exists()
}

// set returns the body with text at path. A number or boolean stays one if text spells one.
func (d document) set(path, text string) []byte {
	if d.form {
		return setFormField(string(d.bytes), path, text)
	}
	raw := []byte(text)
	if !isLiteral(gjson.GetBytes(d.bytes, path)) || !json.Valid(raw) || !isLiteral(gjson.Parse(text)) {
		raw = signature.Quote(text)
	}
	if changed, err := sjson.SetRawBytes(d.bytes, path, raw); err == nil {
		return changed
	}
	return d.bytes
}

func isLiteral(value gjson.Result) bool { return value.Type == gjson.Number || value.IsBool() }

func setFormField(form, name, value string) []byte {
	fields := strings.Split(form, "&")
	for i, field := range fields {
		written, _, _ := strings.Cut(field, "=")
		if decoded, _ := url.QueryUnescape(written); decoded == name {
			fields[i] = written + "=" + url.QueryEscape(value)
			return []byte(strings.Join(fields, "&"))
		}
	}
	return []byte(form + "&" + url.QueryEscape(name) + "=" + url.QueryEscape(value))
}
