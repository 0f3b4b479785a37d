package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
)

// The parts of an introspection result that decide what an operation may select.
type (
	introspection struct {
		Data   *introspection
		Schema *introspectedSchema `json:"__schema"`
	}
	introspectedSchema struct {
		QueryType, MutationType, SubscriptionType *typeRef

		Types      []introspectedType
		Directives []member
	}
	introspectedType struct {
		Kind, Name                      string
		Fields, InputFields, EnumValues []member
		Interfaces, PossibleTypes       []typeRef
	}
	typeRef struct {
		Kind, Name string
		OfType     *typeRef
	}
	// member is a field, an argument, an enum value or a directive.
	member struct {
		Name, DefaultValue string
		Type               *typeRef
		Args               []member
		Locations          []string
	}
)

func introspectionAsSDL(file string, text []byte) (string, error) {
	var result introspection
	if err := json.Unmarshal(text, &result); err != nil {
		return "", config.PlaceJSONError(file, text, err)
	}
	schema := cmp.Or(result.Data, &result).Schema
	if schema == nil {
		return "", fmt.Errorf("%s: is JSON with no __schema, so not an introspection result; a JSON Schema goes under json_schema", file)
	}
	var lines, roots []string
	for operation, root := range map[string]*typeRef{
		"query": schema.QueryType, "mutation": schema.MutationType, "subscription": schema.SubscriptionType,
	} {
		if root != nil {
			roots = append(roots, operation+": "+root.Name)
		}
	}
	lines = append(lines, wrap("schema { ", roots, " ", " }"))
	for _, t := range schema.Types {
		lines = append(lines, t.String())
	}
	for _, directive := range schema.Directives {
		lines = append(lines, "directive @"+directive.String()+" on "+strings.Join(directive.Locations, " | "))
	}
	return strings.Join(lines, "\n"), nil
}

func (t introspectedType) String() string {
	switch t.Kind {
	case "OBJECT", "INTERFACE":
		keyword := map[string]string{"OBJECT": "type ", "INTERFACE": "interface "}[t.Kind]
		return keyword + t.Name + wrap(" implements ", t.Interfaces, " & ", "") + wrap(" { ", t.Fields, " ", " }")
	case "UNION":
		return "union " + t.Name + wrap(" = ", t.PossibleTypes, " | ", "")
	case "ENUM":
		return "enum " + t.Name + wrap(" { ", t.EnumValues, " ", " }")
	case "INPUT_OBJECT":
		return "input " + t.Name + wrap(" { ", t.InputFields, " ", " }")
	default:
		return "scalar " + t.Name
	}
}

func (t typeRef) String() string {
	switch {
	case t.OfType == nil:
		return t.Name
	case t.Kind == "LIST":
		return "[" + t.OfType.String() + "]"
	default:
		return t.OfType.String() + "!"
	}
}

func (m member) String() string {
	text := m.Name + wrap("(", m.Args, ", ", ")")
	if m.Type != nil {
		text += ": " + m.Type.String()
	}
	if m.DefaultValue != "" {
		text += " = " + m.DefaultValue
	}
	return text
}

// wrap joins items between a prefix and a suffix, or gives nothing if there are none.
func wrap[T any](prefix string, items []T, separator, suffix string) string {
	if len(items) == 0 {
		return ""
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return prefix + strings.Join(texts, separator) + suffix
}
