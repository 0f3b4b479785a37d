package target

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// The parts of a long log that are shown: its first error, with the lines after it, and its end.
const errorLines, lastLines = 12, 24

var errorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(error|exception)\b|\b(fatal|panic|traceback|cannot|failed)\b|ERR!|\bE[A-Z]{4,}:`)
})

// Logs gives the target's latest output, over all its lives.
func (t *Target) Logs() string { return LastLines(strings.Join(t.journal.Since(time.Time{}), "\n")) }

// LinesBetween gives what the target printed in a stretch of time.
func (t *Target) LinesBetween(from, to time.Time) []string { return t.journal.Between(from, to) }

// LastLines is as much of a log as a report shows. A stack trace or a package manager's farewell
// often follows the error, so the first error is kept as well as the end.
func LastLines(log string) string {
	lines := eachOnce(strings.Split(strings.TrimSpace(log), "\n"))
	end := max(len(lines)-lastLines, 0)
	var shown []string
	from := 0
	if first := slices.IndexFunc(lines[:end], errorLine().MatchString); first >= 0 {
		from = min(first+errorLines, end)
		shown = slices.Clone(lines[first:from])
	}
	if from > 0 && from < end {
		shown = append(shown, fmt.Sprintf("… %d more lines", end-from))
	}
	return strings.Join(append(shown, lines[end:]...), "\n")
}

// eachOnce keeps a repeated line where it came last, and says how often it came. A line with no word in it, such as
// a closing brace, stays or goes with the line above.
func eachOnce(lines []string) (shown []string) {
	times, passed := map[string]int{}, map[string]int{}
	for _, line := range lines {
		times[line]++
	}
	from, repeats, kept := 0, 1, true
	endStretch := func() {
		if count := len(shown) - from; repeats > 1 && count == 1 {
			shown = append(shown, fmt.Sprintf("… the line above came %d times", repeats))
		} else if repeats > 1 {
			shown = append(shown, fmt.Sprintf("… the %d lines above came %d times", count, repeats))
		}
		from = len(shown)
	}
	for _, line := range lines {
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			passed[line]++
			if kept = passed[line] == times[line]; kept && times[line] != repeats {
				endStretch()
				repeats = times[line]
			}
		}
		if kept {
			shown = append(shown, line)
		}
	}
	endStretch()
	return shown
}
