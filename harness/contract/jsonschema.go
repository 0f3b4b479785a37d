package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookgauge/hookgauge/harness/config"
)

// fileLoader reads a schema and those that it refers to, from files and never from the network.
type fileLoader struct {
	dir   string
	files map[string]schemaFile // by URL
}

type schemaFile struct {
	path string
	text []byte
}

func (l fileLoader) Load(url string) (any, error) {
	path, err := jsonschema.FileLoader{}.ToFile(url)
	if err != nil {
		path = filepath.Join(l.dir, filepath.Base(url))
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("$ref to %s: only files are read, so save a copy as %s", url, path)
		}
	}
	text, err := config.ReadText(path, maxSchemaSize)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, config.PlaceJSONError(path, text, err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil && deeperThan(document, maxDepth) {
		err = fmt.Errorf("%s: nested deeper than %d levels", path, maxDepth)
	}
	l.files[url] = schemaFile{path, text}
	return document, err
}

func deeperThan(value any, limit int) bool {
	children, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		children = slices.Collect(maps.Values(object))
	}
	return limit < 0 || slices.ContainsFunc(children, func(child any) bool { return deeperThan(child, limit-1) })
}

func loadJSONSchema(path string) (*jsonschema.Schema, error) {
	compiler, loader := jsonschema.NewCompiler(), fileLoader{filepath.Dir(path), map[string]schemaFile{}}
	compiler.UseLoader(loader)
	schema, err := compiler.Compile(path)
	if unread, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, unread.Err
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			url, _, _ := strings.Cut(invalid.URL, "#")
			mistake, file := leaves(cause)[0], loader.files[url]
			value, where := locate(gjson.ParseBytes(file.text), mistake.InstanceLocation, &place{key: "$"})
			return nil, config.Origin{File: file.path, Line: config.LineAt(file.text, value.Index)}.
				Errorf("not a valid JSON Schema at %s: %s", where, explain(mistake))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return schema, nil
}

func checkJSONSchema(schema *jsonschema.Schema, payload gjson.Result, top *place) (found []Violation) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(payload.Raw))
	if err != nil {
		return violation(WrongType, top, "is not JSON")
	}
	if deeperThan(document, 4*maxDepth) {
		return violation(WrongValue, top, "is nested deeper than the %d levels that are checked", 4*maxDepth)
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](schema.Validate(document))
	if !failed {
		return nil
	}
	mistakes := leaves(failure)
	slices.SortStableFunc(mistakes, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	for _, mistake := range mistakes[:min(len(mistakes), 10*maxPerKind)] {
		value, at := locate(payload, mistake.InstanceLocation, top)
		found = add(found, violationsOf(mistake, value, at))
	}
	return found
}

func violationsOf(mistake *jsonschema.ValidationError, value gjson.Result, at *place) (found []Violation) {
	switch cause := mistake.ErrorKind.(type) {
	case *kind.Required:
		for _, key := range cause.Missing {
			found = add(found, violation(Missing, at.field(key), "is required but missing"))
		}
	case *kind.AdditionalProperties:
		for _, key := range slices.Sorted(slices.Values(cause.Properties)) {
			found = add(found, violation(Unrequested, at.field(key), "is not allowed by the schema"))
		}
	case *kind.FalseSchema:
		return violation(Unrequested, at, "is not allowed by the schema")
	case *kind.Type:
		if value.Type == gjson.Null {
			return violation(Null, at, "is null; want %s", strings.Join(cause.Want, " or "))
		}
		return violation(WrongType, at, "is %s; want %s", describe(value), strings.Join(cause.Want, " or "))
	default:
		return violation(WrongValue, at, "breaks the schema: %s", explain(mistake))
	}
	return found
}

func explain(mistake *jsonschema.ValidationError) string {
	return mistake.ErrorKind.LocalizedString(message.NewPrinter(language.English))
}

// leaves lists the root causes. Of the alternatives of oneOf and anyOf it follows the nearest.
func leaves(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	var groups [][]*jsonschema.ValidationError
	for _, cause := range failure.Causes {
		groups = append(groups, leaves(cause))
	}
	switch failure.ErrorKind.(type) {
	case *kind.OneOf, *kind.AnyOf:
		return slices.MinFunc(groups, func(a, b []*jsonschema.ValidationError) int {
			return cmp.Or(len(b[0].InstanceLocation)-len(a[0].InstanceLocation), len(a)-len(b))
		})
	case *kind.Contains, *kind.MinContains, *kind.PropertyNames:
		return []*jsonschema.ValidationError{failure} // the causes are not faults by themselves
	default:
		return slices.Concat(groups...)
	}
}

// locate follows the steps of a JSON pointer.
func locate(value gjson.Result, steps []string, at *place) (gjson.Result, *place) {
	for _, step := range steps {
		if index, err := strconv.Atoi(step); err == nil && value.IsArray() {
			at = at.item(index)
		} else {
			at = at.field(step)
		}
		value = value.Get(gjson.Escape(step))
	}
	return value, at
}
