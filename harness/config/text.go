package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/hookgauge/hookgauge/internal/textfile"
)

// ReadText is [textfile.Read] with a limit in the configuration's unit.
func ReadText(path string, limit Size) ([]byte, error) { return textfile.Read(path, int64(limit)) }

// unixLines ends every line with LF, whatever system saved the text.
func unixLines(text []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// LineAt gives the line, counted from 1, of a byte offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

// PlaceJSONError puts the file and the line before an error of encoding/json.
func PlaceJSONError(path string, text []byte, err error) error {
	at := Origin{File: path}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at.Line = LineAt(text, int(syntax.Offset)-1)
		return at.Errorf("not valid JSON: %w", err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		at.Line = LineAt(text, int(mismatch.Offset)-1)
		return at.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the document"), mismatch.Value)
	}
	return at.Errorf("%w", err)
}
