package outcome

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// freshMark finds what stands for one of a play's own values in a cell's text.
var freshMark = regexp.MustCompile(`‹\w+›`)

// flatten gives the record a cell for each value in a JSON document. An event, or a job about one, is one cell.
func (rd reader) flatten(r *record, path string, value gjson.Result, limit int) {
	switch {
	case value.Type == gjson.Null, len(r.cells) >= limit:
	case value.Type != gjson.JSON:
		r.cells[path] = rd.cell(path, value.String(), false)
	case r.Kind == Stored && rd.isAboutAnEvent(path, value):
		r.hasPayload, r.cells[path] = true, cell{form: ofEvent, shown: value.Raw}
	default:
		taken := map[string]bool{}
		value.ForEach(func(key, member gjson.Result) bool {
			name := key.String()
			// The objects of a list are told by their ids, since their order is that in which the events came.
			if id := member.Get("id").String(); value.IsArray() && rd.fresh.Replace(id) != id {
				name = id
			}
			for name = rd.fresh.Replace(name); taken[name]; {
				name += "+"
			}
			if taken[name] = true; !strings.Contains(name, "‹event›") {
				rd.flatten(r, strings.TrimPrefix(path+"."+name, "."), member, limit)
			}
			return true
		})
	}
}

// isAboutAnEvent tells an event or a job's arguments from a document of the app's that notes which events it has had.
func (rd reader) isAboutAnEvent(path string, value gjson.Result) (about bool) {
	if value.IsArray() && strings.Contains(path, ".") {
		return false
	}
	value.ForEach(func(name, member gjson.Result) bool {
		about = member.Type == gjson.String && !namesUpkeep(name.Str) &&
			slices.ContainsFunc(rd.Events, func(id string) bool { return strings.Contains(member.Str, id) })
		return !about
	})
	return about
}

// named is the name under which a column is compared. In a table of keys and values, each key's value is its own.
func (rd reader) named(row Row, column string) string {
	if !strings.HasSuffix(strings.ToLower(column), "value") {
		return column
	}
	prefix := column[:len(column)-len("value")]
	for _, word := range []string{"key", "Key", "name", "Name"} {
		// A key with digits of its own may be made up anew in each play.
		if key := rd.fresh.Replace(row.Cells[prefix+word]); key != "" && !strings.ContainsAny(freshMark.ReplaceAllString(key, ""), "0123456789 ") {
			return column + "." + key
		}
	}
	return column
}
