// Package jsondata builds JSON as text. Its paths and values come from code or from valid JSON, so it reports no
// errors for them.
package jsondata

import (
	"cmp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/reference/signature"
)

// FromYAML converts a document, keeping the order of keys. A key "nulls" stands for the keys that its text
// lists, each with the value null.
func FromYAML(text []byte) (gjson.Result, error) {
	converted, err := yaml.YAMLToJSON(text)
	return gjson.Parse(spellNulls(gjson.ParseBytes(converted))), err
}

func spellNulls(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, spellNulls(item))
		}
		return Array(parts)
	case !value.IsObject():
		return value.Raw
	}
	for key, field := range value.ForEach {
		if key.Str != "nulls" {
			parts = append(parts, key.Raw+":"+spellNulls(field))
			continue
		}
		for name := range strings.FieldsSeq(field.Str) {
			parts = append(parts, Quote(name)+":null")
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// Quote spells text as a JSON string.
func Quote(text string) string { return string(signature.Quote(text)) }

// Escape spells text for a place between the quotes of a JSON string.
func Escape(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Array joins JSON values.
func Array(items []string) string { return "[" + strings.Join(items, ",") + "]" }

// Set puts JSON values at paths, given in turn. An empty value is null.
func Set(document string, pathsAndValues ...string) string {
	for i := 0; i < len(pathsAndValues); i += 2 {
		if changed, err := sjson.SetRaw(document, pathsAndValues[i], cmp.Or(pathsAndValues[i+1], "null")); err == nil {
			document = changed
		}
	}
	return document
}

// Patch sets each key of patch, which is a dotted path.
func Patch(document string, patch gjson.Result) string {
	for path, value := range patch.ForEach {
		document = Set(document, path.Str, value.Raw)
	}
	return document
}

// Delete removes the paths that exist.
func Delete(document string, paths ...string) string {
	for _, path := range paths {
		if changed, err := sjson.Delete(document, path); err == nil {
			document = changed
		}
	}
	return document
}

// First is the JSON at the first of the paths that holds anything but null, or "".
func First(document string, paths ...string) string {
	for _, path := range paths {
		if value := gjson.Get(document, path); value.Type != gjson.Null {
			return value.Raw
		}
	}
	return ""
}
