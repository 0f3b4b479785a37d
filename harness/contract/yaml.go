package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// yamlAsJSON writes a YAML document as JSON that keeps its order and its line numbers, for errors to cite.
func yamlAsJSON(text []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("is empty")
	}
	w := &jsonWriter{line: 1}
	w.value(document.Content[0], 0)
	return w.Bytes(), w.err
}

type jsonWriter struct {
	bytes.Buffer
	line, nodes int
	err         error
}

// admit counts a node against the limits, which aliases could otherwise multiply their way past.
func (w *jsonWriter) admit(node *yaml.Node, depth int) bool {
	switch w.nodes++; {
	case w.err != nil:
	case depth > 2*maxDepth:
		w.err = fmt.Errorf("line %d: nested deeper than %d levels", node.Line, maxDepth)
	case w.Len() > maxSchemaSize, w.nodes > maxSchemaSize/4:
		w.err = fmt.Errorf("larger than the limit of %s with its aliases written out", config.Size(maxSchemaSize))
	}
	for ; w.line < node.Line; w.line++ {
		w.WriteByte('\n')
	}
	return w.err == nil
}

func (w *jsonWriter) value(node *yaml.Node, depth int) {
	if !w.admit(node, depth) {
		return
	}
	switch node.Kind {
	case yaml.AliasNode:
		w.value(node.Alias, depth+1)
	case yaml.MappingNode:
		w.WriteByte('{')
		w.members(node, depth)
		w.close('}')
	case yaml.SequenceNode:
		w.WriteByte('[')
		for _, item := range node.Content {
			w.value(item, depth+1)
			w.WriteByte(',')
		}
		w.close(']')
	default:
		w.scalar(node)
	}
}

func (w *jsonWriter) close(bracket byte) {
	w.Truncate(len(bytes.TrimSuffix(bytes.TrimRight(w.Bytes(), "\n"), []byte(","))))
	w.WriteByte(bracket)
}

// members writes what a mapping merges in before its own members, since the last of two equal keys counts.
func (w *jsonWriter) members(node *yaml.Node, depth int) {
	switch {
	case !w.admit(node, depth):
	case node.Kind == yaml.AliasNode:
		w.members(node.Alias, depth+1)
	case node.Kind == yaml.SequenceNode:
		for _, merged := range slices.Backward(node.Content) {
			w.members(merged, depth+1)
		}
	default:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!merge" {
				w.members(pair[1], depth+1)
			}
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag != "!!merge" && w.admit(pair[0], depth) {
				w.WriteString(jsondata.Quote(pair[0].Value) + ":")
				w.value(pair[1], depth+1)
				w.WriteByte(',')
			}
		}
	}
}

// scalar leaves dates, and numbers that JSON lacks, as the text that was written.
func (w *jsonWriter) scalar(node *yaml.Node) {
	var value any
	if slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, node.Tag) && node.Decode(&value) == nil {
		if text, err := json.Marshal(value); err == nil {
			w.Write(text)
			return
		}
	}
	w.WriteString(jsondata.Quote(node.Value))
}
