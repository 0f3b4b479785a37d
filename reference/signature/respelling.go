package signature

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// rewriting is a mistake that signs another spelling of the body or the URL.
type rewriting[T any] struct {
	name, description string
	change            func(T) T
}

// reserialisable bounds the JSON that is tried in other spellings, since indenting and sorting
// cost its size times its depth.
func reserialisable(body []byte) bool {
	const maxSize, maxDepth = 1 << 20, 64
	if len(body) > maxSize || !json.Valid(body) {
		return false
	}
	depth := 0
	for _, c := range jsonString().ReplaceAll(body, nil) {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth > maxDepth {
			return false
		}
	}
	return true
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// unescaped returns compact JSON with only the escapes that JSON needs, as JavaScript writes it.
func unescaped(body []byte) []byte {
	return jsonString().ReplaceAllFunc(pretty.Ugly(body), func(text []byte) []byte { return Quote(gjson.ParseBytes(text).Str) })
}

// Quote writes text as a JSON string, without the escapes that Go adds for HTML.
func Quote(text string) []byte {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(quoted.Bytes(), []byte("\n"))
}

func bodyMistakes() []rewriting[[]byte] {
	ifJSON := func(change func([]byte) []byte) func([]byte) []byte {
		return func(body []byte) []byte {
			if !reserialisable(body) {
				return body
			}
			return bytes.TrimSpace(change(body))
		}
	}
	return []rewriting[[]byte]{
		{"body-trimmed", "the body is signed without its trailing newline or other outer whitespace", bytes.TrimSpace},
		{"body-newline-added", "the body is signed with a trailing newline that is not sent", func(b []byte) []byte { return append(b, '\n') }},
		{"body-line-ends", "the body is signed with LF line ends and sent with CR LF", func(b []byte) []byte {
			return bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n"))
		}},
		{"body-reserialised", "the body is re-serialised as compact JSON, and that is signed in place of the raw bytes", ifJSON(pretty.Ugly)},
		{"body-reserialised-spaced", "the body is re-serialised with a space after each colon and comma, as Python does, and that is signed in place of the raw bytes",
			ifJSON(func(b []byte) []byte { return EscapeNonASCII(spaced(b)) })},
		{"body-reserialised-sorted", "the body is re-serialised with sorted keys, and that is signed in place of the raw bytes",
			ifJSON(func(b []byte) []byte { return pretty.Ugly(pretty.PrettyOptions(b, &pretty.Options{SortKeys: true})) })},
		{"body-reserialised-indented", "the body is re-serialised as indented JSON, and that is signed in place of the raw bytes",
			ifJSON(func(b []byte) []byte { return pretty.PrettyOptions(b, &pretty.Options{Indent: "  "}) })},
		{"body-reserialised-unescaped", "the body is re-serialised without its escapes, and that is signed in place of the raw bytes", ifJSON(unescaped)},
		{"body-reserialised-escaped", `the body is re-serialised with \u escapes, and that is signed in place of the raw bytes`,
			ifJSON(func(b []byte) []byte { return EscapeNonASCII(pretty.Ugly(b)) })},
	}
}

// spaced returns JSON on one line, with a space after each colon and comma.
func spaced(body []byte) []byte {
	lines := pretty.PrettyOptions(body, &pretty.Options{})
	return bytes.ReplaceAll(bytes.ReplaceAll(lines, []byte(",\n"), []byte(", ")), []byte("\n"), nil)
}

// EscapeNonASCII returns the same JSON with every character beyond ASCII as a \u escape.
func EscapeNonASCII(body []byte) []byte {
	escaped := make([]byte, 0, len(body))
	for _, r := range string(body) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func urlMistakes() []rewriting[string] {
	return []rewriting[string]{
		{"url-scheme", "the wrong URL is signed: http for https or the reverse, as happens behind a proxy", func(address string) string {
			if rest, ok := strings.CutPrefix(address, "https:"); ok {
				return "http:" + rest
			}
			return "https:" + strings.TrimPrefix(address, "http:")
		}},
		{"url-trailing-slash", "the wrong URL is signed: it differs in a trailing slash", func(address string) string {
			path, _, _ := strings.Cut(address, "?")
			if trimmed, ok := strings.CutSuffix(path, "/"); ok {
				return trimmed + address[len(path):]
			}
			return path + "/" + address[len(path):]
		}},
		{"url-without-query", "the wrong URL is signed: its query is left out", func(address string) string {
			path, _, _ := strings.Cut(address, "?")
			return path
		}},
		{"url-without-port", "the wrong URL is signed: its port is left out", withoutPort},
		{"url-path-only", "the wrong URL is signed: its scheme and host are left out", func(address string) string {
			_, _, rest := splitURL(address)
			return rest
		}},
	}
}
