package receiver

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Spelling is a way to write JSON that leaves its value alone. The zero value is compact.
type Spelling struct {
	Before, After          string // around the document
	AfterColon, AfterComma string
	// Newline and Indent put each member on a line of its own.
	Newline, Indent string
	ReverseKeys     bool
}

// Apply writes the JSON again. Strings and numbers keep their bytes.
func (sp Spelling) Apply(body []byte) []byte {
	var out strings.Builder
	out.WriteString(sp.Before)
	sp.write(&out, gjson.ParseBytes(body), 0)
	out.WriteString(sp.After)
	return []byte(out.String())
}

func (sp Spelling) write(out *strings.Builder, value gjson.Result, depth int) {
	var members [][2]gjson.Result
	if value.Type == gjson.JSON {
		value.ForEach(func(key, member gjson.Result) bool {
			members = append(members, [2]gjson.Result{key, member})
			return true
		})
	}
	brackets := "[]"
	switch {
	case value.Type != gjson.JSON:
		out.WriteString(value.Raw)
		return
	case value.IsObject():
		if brackets = "{}"; sp.ReverseKeys {
			slices.Reverse(members)
		}
	}
	newline := func(depth int) {
		if sp.Newline != "" && len(members) > 0 {
			out.WriteString(sp.Newline + strings.Repeat(sp.Indent, depth))
		}
	}
	out.WriteByte(brackets[0])
	for i, member := range members {
		if i > 0 {
			out.WriteString("," + sp.AfterComma)
		}
		newline(depth + 1)
		if value.IsObject() {
			out.WriteString(member[0].Raw + ":" + sp.AfterColon)
		}
		sp.write(out, member[1], depth+1)
	}
	newline(depth)
	out.WriteByte(brackets[1])
}

// AddField gives the event a field that no provider has today. In JSON, raw is written as it is.
func (e *Event) AddField(name, raw string) {
	if e.IsForm() {
		e.Body = append(e.Body, "&"+name+"=1"...)
		return
	}
	if gjson.ParseBytes(e.Body).IsArray() {
		name = "0." + name
	}
	e.SetRaw(name, raw)
}

// SetRaw writes raw JSON at a path of the body.
func (e *Event) SetRaw(path, raw string) {
	if body, err := sjson.SetRawBytes(e.Body, path, []byte(raw)); err == nil {
		e.Body = body
	}
}

// SetRawText puts bytes in the event's free text exactly as given, escapes and all.
func (e *Event) SetRawText(raw string) {
	const marker = "HookgaugeTextGoesHere"
	e.SetText(marker)
	e.Body = []byte(strings.Replace(string(e.Body), marker, raw, 1))
}

// PadTo makes the body about size bytes long, and no longer once a signature has been added to it.
func (e *Event) PadTo(size int, signedInBody bool) {
	const roomForSignature = 256
	e.SetText("")
	padding := size - len(e.Body)
	if signedInBody {
		padding -= roomForSignature
	}
	// Hyphens keep the text from looking like one long token, which reports would mask.
	e.SetText(strings.Repeat("pad-", max(padding, 0)/4+1)[:max(padding, 0)])
}

// Paths lists the places of a JSON body's values, the outer ones first.
func Paths(body []byte) []string {
	var paths []string
	for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
		value, prefix := gjson.ParseBytes(body), ""
		if pending[0] != "" {
			value, prefix = value.Get(pending[0]), pending[0]+"."
		}
		value.ForEach(func(key, member gjson.Result) bool {
			path := prefix + gjson.Escape(key.String())
			if paths = append(paths, path); member.Type == gjson.JSON {
				pending = append(pending, path)
			}
			return len(paths) < maxPaths
		})
		if len(paths) >= maxPaths {
			break
		}
	}
	return paths
}

// maxPaths bounds the requests that one large sample causes.
const maxPaths = 40
