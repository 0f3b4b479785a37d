package reports

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// PublishToCI annotates a GitHub Actions job and adds the report to its summary. Elsewhere it does nothing.
func PublishToCI(r *Report, stdout io.Writer) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if _, err := io.WriteString(stdout, annotations(newDigest(r))); err != nil {
		return err
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("write the job summary: %w", err)
	}
	return errors.Join(WriteMarkdown(summary, r), summary.Close())
}

// annotations gives one to each cause, since GitHub shows only a step's first ten of each kind.
func annotations(d digest) string {
	var out strings.Builder
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	annotate := func(kind, title string, lines ...string) {
		for i, line := range lines {
			lines[i] = Plain(line)
		}
		fmt.Fprintf(&out, "::%s title=%s::%s\n", kind, property.Replace(Plain(title)), data.Replace(strings.Join(lines, "\n")))
	}
	causes := func(kind string, causes [][]Result) {
		for _, cause := range causes {
			lines := []string{cause[0].Message}
			for _, other := range cause[1:] {
				lines = append(lines, "Also "+other.ID+": "+other.Message)
			}
			if cause[0].Fix != "" {
				lines = append(lines, "Fix: "+cause[0].Fix)
			}
			annotate(kind, cause[0].ID, lines...)
		}
	}
	if d.Verdict != Passed {
		annotate("error", fmt.Sprintf("hookgauge %s: %s", d.Role, d.Verdict), append(d.Reasons(), d.Totals())...)
	}
	causes("error", d.Failures)
	causes("warning", d.Warnings)
	return out.String()
}
