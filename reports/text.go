package reports

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Plain makes outside text safe to print as one line of a terminal or a CI log. Control characters,
// bidirectional overrides and invalid bytes are spelled out, as Go spells them, and so is one
// character of anything that a CI runner would take for a command.
func Plain(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	blank := true
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1, startsCommand(text, blank):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case hidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		blank = blank && unicode.IsSpace(r)
		text = text[size:]
	}
	return out.String()
}

// startsCommand knows GitHub's "::name::", read after any indentation, and the "##[name]",
// "##vso[name]" and "##teamcity[name]" that runners find anywhere in a line.
func startsCommand(text string, atLineStart bool) bool {
	if rest, ok := strings.CutPrefix(text, "##"); ok {
		return strings.HasPrefix(strings.TrimLeftFunc(rest, unicode.IsLetter), "[")
	}
	return atLineStart && strings.HasPrefix(text, "::")
}

// hidden reports whether r would steer a terminal or reorder text instead of showing itself.
func hidden(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// plainLines is Plain for text whose line breaks mean something.
func plainLines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		lines = append(lines, Plain(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return lines
}

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:max(limit-1, 0)]) + "…"
}

// duration writes seconds to about three figures.
func duration(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	unit := time.Microsecond
	for unit < time.Second && d.Abs() >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Plural counts a noun that takes an s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Lines is the message as it was on the wire, made plain.
func (m Message) Lines() []string {
	lines := []string{Plain(m.Line)}
	for _, header := range m.Headers {
		lines = append(lines, Plain(header))
	}
	if m.Body != "" {
		lines = append(append(lines, ""), plainLines(m.Body)...)
	}
	if m.Size > len(m.Body) {
		lines = append(lines, fmt.Sprintf("(%s in all)", Plural(m.Size, "byte")))
	}
	return lines
}

// answer is the response's lines, or the reason why there was none.
func (e Exchange) answer() []string {
	if e.Response == nil {
		return []string{Plain(strings.TrimSuffix("no answer: "+e.Error, ": "))}
	}
	if e.Error != "" {
		return append(e.Response.Lines(), Plain("then: "+e.Error))
	}
	return e.Response.Lines()
}

func timelineLines(steps []Step) []string {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = fmt.Sprintf("%7.3fs  %-8s  %s", step.At, Plain(string(step.Kind)), Plain(step.Text))
	}
	return lines
}
