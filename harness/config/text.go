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
	file, err := os.Open(path)
	if err != nil {
		return nil, placed(path, err)
	}
	defer file.Close()
	return ReadTextFrom(path, file, limit)
}

// ReadTextFrom is ReadText for a stream, which errors call name.
func ReadTextFrom(name string, stream io.Reader, limit Size) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1))
	if err != nil {
		return nil, placed(name, err)
	}
	if len(raw) > int(limit) {
		return nil, fmt.Errorf("%s: larger than the limit of %s", name, limit)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, placed(name, err)
	}
	return text, nil
}

// placed starts an error with the path, which it then does not repeat.
func placed(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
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
