// Package textfile reads text as people save it, up to a limit.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read reads a file of at most limit bytes as UTF-8. A byte order mark is dropped, and UTF-16 that has
// one is converted. Every other byte, line endings included, is left alone. An error starts with the path.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, placed(path, err)
	}
	defer file.Close()
	return ReadFrom(path, file, limit)
}

// ReadFrom is Read for a stream, which errors call name.
func ReadFrom(name string, stream io.Reader, limit int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, limit+1))
	if err != nil {
		return nil, placed(name, err)
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %s", name, humanize.IBytes(uint64(limit)))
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
