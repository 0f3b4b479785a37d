package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hookgauge/hookgauge/internal/textfile"
)

// MaxFileSize bounds the files that are read back: reports and known failures.
const MaxFileSize = 64 << 20

var formats = []struct {
	name  string
	write func(io.Writer, *Report) error
}{
	{"report.json", WriteJSON},
	{"junit.xml", WriteJUnit},
	{"report.md", WriteMarkdown},
	{"report.html", WriteHTML},
}

// ClearDir removes an earlier run's reports from dir, so that they cannot pass for those of a run that is killed.
// An empty dir names no folder.
func ClearDir(dir string) error {
	for _, format := range formats {
		path := filepath.Join(dir, format.name)
		if info, err := os.Lstat(path); dir == "" || err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := os.Remove(path); err != nil {
			return fmt.Errorf("remove an earlier report: %w", err)
		}
	}
	return nil
}

// WriteDir writes the report into dir, which it creates, in every format.
func WriteDir(dir string, r *Report) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("write the reports: %w", err)
	}
	for _, format := range formats {
		var content bytes.Buffer
		if err := format.write(&content, r); err != nil {
			return fmt.Errorf("render %s: %w", format.name, err)
		}
		if err := os.WriteFile(filepath.Join(dir, format.name), content.Bytes(), 0o644); err != nil {
			return fmt.Errorf("write the reports: %w", err)
		}
	}
	return nil
}

// WriteJSON writes report.json.
func WriteJSON(w io.Writer, r *Report) error {
	stored := *r
	stored.Format = Format
	if stored.Results == nil {
		stored.Results = []Result{}
	}
	data, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	// People print this file, and the encoder leaves C1 controls, bidirectional overrides and CI commands raw.
	var out bytes.Buffer
	out.Grow(len(data) + 1)
	text := string(data)
	for i, c := range text {
		if c > '~' && hidden(c) || startsCommand(text[i:], false) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	out.WriteByte('\n')
	_, err = out.WriteTo(w)
	return err
}

// Read opens a report.json written by this release or an earlier one.
func Read(path string) (*Report, error) {
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Read for a file that has been read already.
func Parse(path string, data []byte) (*Report, error) {
	var r Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("%s has format %d and this release reads up to %d: upgrade hookgauge", path, r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s is not a hookgauge report: %w", path, err)
	case r.Format < 1 || r.Role == "" || r.Verdict == "":
		return nil, fmt.Errorf("%s is not a hookgauge report: it needs a format, a role and a verdict", path)
	}
	return &r, nil
}
