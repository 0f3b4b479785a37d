package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"github.com/hookgauge/hookgauge/harness/config"
)

// Schema is a GraphQL schema.
type Schema struct{ types *ast.Schema }

// LoadSchema reads SDL or an introspection result from files, folders and globs.
func LoadSchema(paths config.Paths) (*Schema, error) {
	files, err := schemaFiles(paths)
	if err != nil {
		return nil, err
	}
	document, err := parser.ParseSchema(validator.Prelude)
	if err != nil {
		return nil, err
	}
	builtIn := slices.Clone(document.Definitions)
	for _, file := range files {
		part, err := parseSchemaFile(file)
		if err != nil {
			return nil, err
		}
		if len(files) == 1 && len(part.Definitions) == 0 {
			return nil, fmt.Errorf("%s: defines no type", file)
		}
		// Some tools print the built-in types too.
		part.Definitions = slices.DeleteFunc(part.Definitions, func(d *ast.Definition) bool { return builtIn.ForName(d.Name) != nil })
		document.Merge(part)
	}
	dropDirectives(document)
	types, err := validator.ValidateSchemaDocument(document)
	if err != nil {
		return nil, placed(err, typeHint(err, document))
	}
	return &Schema{types}, nil
}

func schemaFiles(paths config.Paths) ([]string, error) {
	var files []string
	for _, path := range paths {
		var found []string
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			err = filepath.WalkDir(path, func(file string, _ fs.DirEntry, err error) error {
				if slices.Contains([]string{".graphql", ".graphqls", ".gql"}, filepath.Ext(file)) {
					found = append(found, file)
				}
				return err
			})
		case err != nil && strings.Contains(path, "*"):
			found, err = filepath.Glob(path)
		default:
			found, err = []string{path}, nil
		}
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: no schema file there", path)
		}
		files = append(files, found...)
	}
	return files, nil
}

func parseSchemaFile(file string) (*ast.SchemaDocument, error) {
	text, err := config.ReadText(file, maxSchemaSize)
	if err != nil {
		return nil, err
	}
	source := &ast.Source{Name: file, Input: string(text)}
	if strings.HasPrefix(strings.TrimSpace(source.Input), "{") {
		source.Name += " (as SDL)"
		if source.Input, err = introspectionAsSDL(file, text); err != nil {
			return nil, err
		}
	}
	if err := checkNesting(source); err != nil {
		return nil, err
	}
	document, err := parser.ParseSchema(source)
	if err != nil {
		return nil, placed(err, "")
	}
	return document, nil
}

// checkNesting guards the parser, which recurses without a limit.
func checkNesting(source *ast.Source) error {
	tokens, depth := lexer.New(source), 0
	for {
		token, err := tokens.ReadToken()
		switch {
		case err != nil && strings.Contains(err.Error(), "unexpected character"): // the lexer shows only its first byte
			if text := []rune(source.Input); token.Pos.Start < len(text) {
				return at(&token.Pos).Errorf("unexpected character %#U", text[token.Pos.Start])
			}
			return placed(err, "")
		case err != nil:
			return placed(err, "")
		case token.Kind == lexer.EOF:
			return nil
		case token.Kind == lexer.BraceL || token.Kind == lexer.BracketL:
			depth++
		case token.Kind == lexer.BraceR || token.Kind == lexer.BracketR:
			depth = max(depth-1, 0)
		}
		if depth > maxDepth {
			return at(&token.Pos).Errorf("nested deeper than %d levels", maxDepth)
		}
	}
}

// dropDirectives removes the directives applied in a schema. None of them changes a
// payload, and servers such as AppSync and Apollo Federation leave theirs undeclared.
func dropDirectives(document *ast.SchemaDocument) {
	for _, schema := range slices.Concat(document.Schema, document.SchemaExtension) {
		schema.Directives = nil
	}
	for _, definition := range slices.Concat(document.Definitions, document.Extensions) {
		definition.Directives = nil
		for _, value := range definition.EnumValues {
			value.Directives = nil
		}
		for _, f := range definition.Fields {
			f.Directives = nil
			for _, argument := range f.Arguments {
				argument.Directives = nil
			}
		}
	}
}

func typeHint(err error, document *ast.SchemaDocument) string {
	_, name, undefined := strings.Cut(err.Error(), "Undefined type ")
	if !undefined {
		return ""
	}
	var names []string
	for _, definition := range document.Definitions {
		names = append(names, definition.Name)
	}
	return config.Suggest(strings.Trim(name, `".`), names)
}

func at(position *ast.Position) config.Origin {
	return config.Origin{File: position.Src.Name, Line: position.Line}
}

// placed rewrites an error of gqlparser as file:line: message.
func placed(err error, hint string) error {
	cause, ok := errors.AsType[*gqlerror.Error](err)
	if !ok {
		return err
	}
	var origin config.Origin
	if origin.File, _ = cause.Extensions["file"].(string); len(cause.Locations) > 0 {
		origin.Line = cause.Locations[0].Line
	}
	return origin.Errorf("%s%s", strings.TrimSuffix(cause.Message, "."), hint)
}

// Validate checks a document with one operation, and its variables as a JSON
// object, against the schema. Errors call the document name.
func (s *Schema) Validate(name, text string, variables []byte) error {
	document, err := s.parse(name, text)
	if err != nil {
		return err
	}
	values, err := decodeVariables(variables)
	if err != nil {
		return err
	}
	if _, err := validator.VariableValues(s.types, document.Operations[0], values); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "input: "))
	}
	return nil
}

func decodeVariables(variables []byte) (values map[string]any, err error) {
	if len(variables) > 0 && json.Unmarshal(variables, &values) != nil {
		return nil, errors.New("variables must be keys and values")
	}
	return values, nil
}

// parse reads and validates a document that has one operation.
func (s *Schema) parse(name, text string) (*ast.QueryDocument, error) {
	source := &ast.Source{Name: name, Input: text}
	if err := checkNesting(source); err != nil {
		return nil, err
	}
	document, err := parser.ParseQueryWithTokenLimit(source, maxTokens)
	if err != nil && strings.Contains(err.Error(), "token limit") {
		return nil, fmt.Errorf("%s: longer than the limit of %d tokens", name, maxTokens)
	}
	if err != nil {
		return nil, placed(err, "")
	}
	if len(document.Operations) != 1 {
		return nil, fmt.Errorf("%s: has %d operations; want one", name, len(document.Operations))
	}
	checks := rules.NewDefaultRules()
	checks.RemoveRule(rules.OverlappingFieldsCanBeMergedRule.Name) // it takes quadratic time; compiling finds such conflicts
	if errs := validator.ValidateWithRules(s.types, document, checks); len(errs) > 0 {
		return nil, placed(errs[0], "")
	}
	return document, nil
}
