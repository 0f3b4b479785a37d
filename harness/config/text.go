package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText reads a user's text file of at most limit bytes as UTF-8. A byte
// order mark is dropped, and UTF-16 that has one is converted. Every other byte,
// line endings included, is left alone. An error starts with the path.
func ReadText(path string, limit Size) ([]byte, error) {
	raw, err := readAtMost(path, int64(limit)+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(raw) > int(limit) {
		return nil, fmt.Errorf("%s: larger than the limit of %s", path, limit)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func readAtMost(path string, n int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, n))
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
