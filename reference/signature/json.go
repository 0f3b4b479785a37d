package signature

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

func getJSON(body []byte, path string) (string, bool) {
	value := gjson.GetBytes(body, path)
	if value.Type == gjson.Number {
		return value.Raw, true
	}
	return value.String(), value.Exists()
}

// setJSON returns body with text at path: as a number if asked and text spells one, else as a
// string. A body that cannot hold the path is returned as it is.
func setJSON(body []byte, path, text string, number bool) []byte {
	raw := []byte(text)
	if !number || !json.Valid(raw) || gjson.Parse(text).Type != gjson.Number {
		raw = Quote(text)
	}
	if changed, err := sjson.SetRawBytes(body, path, raw); err == nil {
		return changed
	}
	return body
}

func deleteJSON(body []byte, path string) []byte {
	if changed, err := sjson.DeleteBytes(body, path); err == nil {
		return changed
	}
	return body
}

func (s *Scheme) itemPath(i int, path string) string {
	if s.Each == "" {
		return path
	}
	return s.Each + "." + strconv.Itoa(i) + "." + path
}

// editItems returns body with each separately signed part of it edited.
func (s *Scheme) editItems(body []byte, edit func(item []byte) []byte) []byte {
	if s.Each == "" {
		return edit(body)
	}
	var edited []byte
	done := 0
	if items := gjson.GetBytes(body, s.Each); items.IsArray() {
		items.ForEach(func(_, item gjson.Result) bool {
			edited = append(edited, body[done:item.Index]...)
			edited = append(edited, edit([]byte(item.Raw))...)
			done = item.Index + len(item.Raw)
			return true
		})
	}
	return append(edited, body[done:]...)
}

// checkUnambiguous refuses JSON in which a key on the way to path occurs twice, or in another
// case. Parsers disagree on which one counts, so an application could read a value that was added
// beside the signed one.
func checkUnambiguous(body []byte, path string) error {
	object := gjson.ParseBytes(body)
	for name := range strings.SplitSeq(path, ".") {
		if !object.IsObject() {
			object = object.Get(name)
			continue
		}
		var found gjson.Result
		ambiguous := false
		object.ForEach(func(key, value gjson.Result) bool {
			if strings.EqualFold(key.Str, name) {
				ambiguous = found.Exists() || key.Str != name
				found = value
			}
			return !ambiguous
		})
		if ambiguous {
			return fmt.Errorf("%w: the body has a second spelling of the key %q", ErrMalformed, name)
		}
		object = found
	}
	return nil
}
