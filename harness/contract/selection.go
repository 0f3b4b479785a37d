package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// compiler turns an operation's selection into shapes, as the GraphQL
// specification's CollectFields does for a server.
type compiler struct {
	schema    *ast.Schema
	variables map[string]any
	scalars   map[string]config.JSON
	// shapes shares the work of a fragment among its uses.
	shapes map[string]*shape
	visits int
	err    error
}

// selected is a field that applies to some concrete type.
type selected struct {
	*ast.Field
	// optional is true under a @skip or @include whose variable has no known value.
	optional bool
}

// collection is the fields of one concrete type, by key, in the order selected.
type collection struct {
	keys   []string
	fields map[string][]selected
	spread map[string]bool
	// conditions are the types of the fragments that applied.
	conditions []string
}

func loadOperation(settings *config.Contract) (rootField string, root *shape, err error) {
	schema, err := LoadSchema(settings.Schema)
	if err != nil {
		return "", nil, err
	}
	text, err := config.ReadText(settings.Operation, maxOperationSize)
	if err != nil {
		return "", nil, err
	}
	document, err := schema.parse(settings.Operation, string(text))
	if err != nil {
		return "", nil, err
	}
	c := &compiler{schema: schema.types, scalars: settings.Scalars, shapes: map[string]*shape{}}
	if c.variables, err = decodeVariables([]byte(settings.Variables)); err != nil {
		return "", nil, err
	}
	if err := c.checkScalars(); err != nil {
		return "", nil, err
	}
	operation := document.Operations[0]
	rootType := map[ast.Operation]*ast.Definition{
		ast.Query: c.schema.Query, ast.Mutation: c.schema.Mutation, ast.Subscription: c.schema.Subscription,
	}[operation.Operation]
	top := c.collect(rootType, []selected{{Field: &ast.Field{SelectionSet: operation.SelectionSet}}})
	if len(top.keys) != 1 {
		return "", nil, at(operation.Position).Errorf("selects %d root fields; the payload is the object under exactly one", len(top.keys))
	}
	fields := top.fields[top.keys[0]]
	if len(fields[0].SelectionSet) == 0 {
		return "", nil, at(fields[0].Position).Errorf("%s selects no object; the payload is the object under the root field", fields[0].Name)
	}
	root = c.compile(fields[0].Definition.Type, fields, 0)
	return top.keys[0], root, c.err
}

func (c *compiler) checkScalars() error {
	var custom []string
	for name, definition := range c.schema.Types {
		if definition.Kind == ast.Scalar && !definition.BuiltIn {
			custom = append(custom, name)
		}
	}
	slices.Sort(custom)
	for _, name := range slices.Sorted(maps.Keys(c.scalars)) {
		if !slices.Contains(custom, name) {
			return fmt.Errorf("scalars: the schema has no custom scalar %s%s", name, config.Suggest(name, custom))
		}
	}
	return nil
}

func (c *compiler) compile(t *ast.Type, fields []selected, depth int) *shape {
	key := t.String() + identity(fields)
	if s, ok := c.shapes[key]; ok {
		return s
	}
	s := &shape{name: t.String(), nullable: !t.NonNull}
	c.shapes[key] = s
	switch definition := c.schema.Types[t.Name()]; {
	case c.err != nil:
	case depth > maxDepth:
		c.err = at(fields[0].Position).Errorf("nested deeper than %d levels", maxDepth)
	case t.Elem != nil:
		s.form, s.item = listForm, c.compile(t.Elem, fields, depth+1)
		s.size = s.item.size
	case definition.Kind == ast.Enum:
		s.form = enumForm
		for _, value := range definition.EnumValues {
			s.values = append(s.values, jsondata.Quote(value.Name))
		}
	case definition.Kind == ast.Scalar && definition.BuiltIn:
		s.form = map[string]form{"String": stringForm, "ID": idForm, "Int": intForm, "Float": floatForm, "Boolean": booleanForm}[t.Name()]
	case definition.Kind == ast.Scalar:
		s.custom, s.example = t.Name(), string(c.scalars[t.Name()])
	default:
		c.composite(s, definition, fields, depth)
	}
	if c.err == nil && (s.size > maxFields || c.visits > 10*maxFields) {
		c.err = at(fields[0].Position).Errorf("selects more than %d fields once its fragments are written out", maxFields)
	}
	return s
}

func identity(fields []selected) string {
	var text strings.Builder
	for _, f := range fields {
		fmt.Fprint(&text, " ", f.Position.Start, f.optional)
	}
	return text.String()
}

// composite gives a shape one branch for each distinct set of keys among its concrete types.
func (c *compiler) composite(s *shape, definition *ast.Definition, fields []selected, depth int) {
	s.form = objectForm
	for _, concrete := range c.schema.GetPossibleTypes(definition) {
		if concrete.Kind != ast.Object {
			continue
		}
		found := c.collect(concrete, fields)
		b := newBranch(concrete.Name, c.fieldsOf(concrete, found, depth))
		b.unnamed = depth == 0 && !slices.ContainsFunc(found.conditions, func(on string) bool { return on != definition.Name })
		same := slices.IndexFunc(s.branches, func(other *branch) bool { return other.unnamed == b.unnamed && slices.Equal(other.fields, b.fields) })
		if same >= 0 {
			s.branches[same].types = append(s.branches[same].types, concrete.Name)
			continue
		}
		s.branches = append(s.branches, b)
		s.size = max(s.size, b.size())
	}
	if len(s.branches) == 0 { // an interface that nothing implements
		s.branches = []*branch{newBranch(definition.Name, c.fieldsOf(definition, c.collect(definition, fields), depth))}
	}
	if !slices.ContainsFunc(s.branches, func(b *branch) bool { return !b.unnamed }) {
		for _, b := range s.branches {
			b.unnamed = false
		}
	}
}

func (c *compiler) fieldsOf(concrete *ast.Definition, found *collection, depth int) []field {
	fields := make([]field, len(found.keys))
	for i, key := range found.keys {
		uses := found.fields[key]
		fields[i] = field{key: key, optional: !slices.ContainsFunc(uses, func(use selected) bool { return !use.optional })}
		if uses[0].Name == typenameKey {
			continue
		}
		// The concrete type may narrow what its interface declares.
		definition := cmp.Or(concrete.Fields.ForName(uses[0].Name), uses[0].Definition)
		fields[i].shape = c.compile(definition.Type, uses, depth+1)
	}
	return fields
}

// collect gathers what the uses of one field select on a concrete type.
func (c *compiler) collect(concrete *ast.Definition, uses []selected) *collection {
	found := &collection{fields: map[string][]selected{}, spread: map[string]bool{}}
	for _, use := range uses {
		c.gather(found, concrete, use.SelectionSet, use.optional && len(uses) > 1)
	}
	return found
}

func (c *compiler) gather(found *collection, concrete *ast.Definition, set ast.SelectionSet, optional bool) {
	fragment := func(on string, directives ast.DirectiveList, set ast.SelectionSet, name string) {
		included, unsure := c.included(directives)
		visit := fmt.Sprint(name, optional || unsure)
		if !included || !c.applies(on, concrete) || (name != "" && found.spread[visit]) {
			return
		}
		if found.spread[visit] = true; on != "" {
			found.conditions = append(found.conditions, on)
		}
		c.gather(found, concrete, set, optional || unsure)
	}
	for _, selection := range set {
		c.visits++
		switch s := selection.(type) {
		case *ast.InlineFragment:
			fragment(s.TypeCondition, s.Directives, s.SelectionSet, "")
		case *ast.FragmentSpread:
			fragment(s.Definition.TypeCondition, s.Directives, s.Definition.SelectionSet, s.Name)
		case *ast.Field:
			if included, unsure := c.included(s.Directives); included {
				if found.fields[s.Alias] == nil {
					found.keys = append(found.keys, s.Alias)
				}
				found.fields[s.Alias] = append(found.fields[s.Alias], selected{s, optional || unsure})
				if first := found.fields[s.Alias][0]; first.Name != s.Name && c.err == nil {
					c.err = at(s.Position).Errorf("%s stands for both %s and %s; give them different aliases", s.Alias, first.Name, s.Name)
				}
			}
		}
	}
}

func (c *compiler) applies(condition string, concrete *ast.Definition) bool {
	return condition == "" || condition == concrete.Name ||
		slices.ContainsFunc(c.schema.GetImplements(concrete), func(d *ast.Definition) bool { return d.Name == condition })
}

// included applies @skip and @include. It is unsure when a variable has no value.
func (c *compiler) included(directives ast.DirectiveList) (included, unsure bool) {
	for _, directive := range directives {
		if directive.Name != "skip" && directive.Name != "include" {
			continue
		}
		value, _ := directive.Arguments.ForName("if").Value.Value(c.variables) // validation has passed
		condition, known := value.(bool)
		if known && condition == (directive.Name == "skip") {
			return false, false
		}
		unsure = unsure || !known
	}
	return true, unsure
}
