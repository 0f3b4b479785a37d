package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// The limits hold after aliases are followed.
const (
	maxDepth = 64
	maxNodes = 20000
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "keys and values"}[k]
}

// node is a YAML value with anchors and merges resolved. A scalar keeps its
// spelling, so that a secret such as 0123 or 1e5 is not read as a number.
type node struct {
	kind     kind
	line     int
	key      string // its key in the parent mapping
	text     string
	isString bool
	children []node
}

func parseYAML(path string, text []byte) (node, error) {
	if at := firstNonText(text); at >= 0 {
		return node{}, Origin{File: path, Line: LineAt(text, at)}.Errorf("not UTF-8 text; save the file as UTF-8")
	}
	// The parser folds a last line wrongly unless it ends with a newline.
	source := strings.TrimSuffix(unixLines(text), "\n") + "\n"
	tokens := lexer.Tokenize(source)
	r := resolver{path: path, anchors: map[string]ast.Node{}}
	if err := r.checkTokens(tokens); err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return node{}, syntaxError(path, source, err)
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	switch len(docs) {
	case 0:
		return node{}, nil
	case 1:
		return r.resolve(docs[0].Body, 0)
	default:
		return node{}, r.at(docs[1].Body.GetToken()).Errorf("a second YAML document; put every section in one")
	}
}

func firstNonText(text []byte) int {
	return bytes.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError })
}

// syntaxError leaves out the library's source excerpt, which could show a secret.
func syntaxError(path, source string, err error) error {
	yamlErr, ok := errors.AsType[yaml.Error](err)
	if !ok || yamlErr.GetToken() == nil {
		return Origin{File: path}.Errorf("not valid YAML: %w", err)
	}
	line, hint := yamlErr.GetToken().Position.Line, ""
	if lines := strings.Split(source, "\n"); line >= 1 && line <= len(lines) {
		switch text := lines[line-1]; {
		case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
			hint = "; indent with spaces, not tabs"
		case strings.Contains(text, "\u00a0"):
			hint = "; the line has a no-break space, as text copied from a web page often does"
		case strings.Contains(text, "${"):
			hint = "; inside { } or [ ], put quotes round a value that holds ${NAME}"
		}
	}
	return Origin{File: path, Line: line}.Errorf("not valid YAML: %s%s", yamlErr.GetMessage(), hint)
}

type resolver struct {
	path    string
	anchors map[string]ast.Node
	nodes   int
}

func (r *resolver) at(t *token.Token) Origin {
	return Origin{File: r.path, Line: t.Position.Line}
}

// checkTokens refuses, before parsing, the shapes that cost the parser quadratic time.
func (r *resolver) checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxNodes {
		return r.at(tokens[maxNodes]).Errorf("more than %d values", maxNodes)
	}
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxDepth {
			return r.at(t).Errorf("nested deeper than %d levels", maxDepth)
		}
	}
	return nil
}

func (r *resolver) resolve(n ast.Node, depth int) (node, error) {
	if n == nil || n.GetToken() == nil {
		return node{}, nil
	}
	at := r.at(n.GetToken())
	if r.nodes++; r.nodes > maxNodes {
		return node{}, at.Errorf("more than %d values", maxNodes)
	}
	if depth > maxDepth {
		return node{}, at.Errorf("nested deeper than %d levels", maxDepth)
	}
	switch n := n.(type) {
	case *ast.AnchorNode:
		r.anchors[n.Name.GetToken().Value] = n.Value
		return r.resolve(n.Value, depth)
	case *ast.AliasNode:
		anchored, ok := r.anchors[n.Value.GetToken().Value]
		if !ok {
			return node{}, at.Errorf("this alias has no anchor; put quotes round a value that starts with *")
		}
		return r.resolve(anchored, depth+1)
	case *ast.TagNode:
		if n.Start.Value != "!!str" {
			return node{}, at.Errorf("YAML tags are not supported; put quotes round a value that starts with !")
		}
		tagged, err := r.resolve(n.Value, depth)
		tagged.isString = true
		return tagged, err
	case *ast.MappingNode:
		return r.mapping(n.Values, at.Line, depth)
	case *ast.MappingValueNode:
		return r.mapping([]*ast.MappingValueNode{n}, at.Line, depth)
	case *ast.SequenceNode:
		out := node{kind: list, line: at.Line}
		for _, item := range n.Values {
			child, err := r.resolve(item, depth+1)
			if err != nil {
				return node{}, err
			}
			out.children = append(out.children, child)
		}
		return out, nil
	case *ast.NullNode:
		return node{line: at.Line}, nil
	case *ast.LiteralNode:
		return node{kind: scalar, line: at.Line, text: n.Value.Value, isString: true}, nil
	case *ast.StringNode:
		text := n.Value
		if written := strings.TrimSpace(n.Token.Origin); strings.ReplaceAll(written, "\t", "") == text {
			text = written // the parser drops the tabs inside an unquoted value
		}
		return node{kind: scalar, line: at.Line, text: text, isString: true}, nil
	default:
		return node{kind: scalar, line: at.Line, text: n.GetToken().Value}, nil
	}
}

func (r *resolver) mapping(pairs []*ast.MappingValueNode, line, depth int) (node, error) {
	out := node{kind: mapping, line: line}
	var merged []node
	seen := map[string]bool{}
	for _, pair := range pairs {
		value, err := r.resolve(pair.Value, depth+1)
		if err != nil {
			return node{}, err
		}
		switch {
		case !pair.Key.IsMergeKey():
			value.key, value.line = pair.Key.GetToken().Value, pair.Key.GetToken().Position.Line
			seen[value.key] = true
			out.children = append(out.children, value)
		case value.kind == list:
			for _, each := range value.children {
				merged = append(merged, each.children...)
			}
		default:
			merged = append(merged, value.children...)
		}
	}
	for _, child := range merged {
		if !seen[child.key] {
			seen[child.key] = true
			out.children = append(out.children, child)
		}
	}
	return out, nil
}

// json writes the node as JSON, with its keys in the order given.
func (n node) json() string {
	members := make([]string, len(n.children))
	for i, child := range n.children {
		if members[i] = child.json(); n.kind == mapping {
			members[i] = jsondata.Quote(child.key) + ":" + members[i]
		}
	}
	switch bare := strings.ToLower(n.text); {
	case n.kind == null:
		return "null"
	case n.kind == list:
		return "[" + strings.Join(members, ",") + "]"
	case n.kind == mapping:
		return "{" + strings.Join(members, ",") + "}"
	case !n.isString && json.Valid([]byte(bare)):
		return bare
	default:
		return jsondata.Quote(n.text)
	}
}
