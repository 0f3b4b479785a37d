package config

import (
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
