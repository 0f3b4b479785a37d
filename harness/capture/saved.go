package capture

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// Saved is one request, or one body with no headers, as it was found in a file.
type Saved struct {
	provider.Case
	// Name is the file's name within the folder that was read. It ends in #N if the file holds several.
	Name string
	// Place is Name as an error should show it.
	Place string
}

var (
	requestLine = regexp.MustCompile(`^([A-Z]+ +\S*[/{]\S*|[\w-]+ \S+ HTTP/)`)
	headerLine  = regexp.MustCompile(`^[\w-]+:[^\n]*\n([\w-]+:[^\n]*\n)*\r?\n\s*([{\[]|[\w%-]+=|$)`)
	curlCommand = regexp.MustCompile(`(?m)^[ \t]*(\$ +)?curl(\.exe)?[ \t]`)
	yamlAPI     = regexp.MustCompile(`(?m)^["']?(openapi|swagger|asyncapi)["']?:`)
)

// Decode reads what a file holds: a JSON or form body, JSON lines, HTTP text, an editor's .http file, a HAR,
// curl commands, {headers, body} captures or lines of the verifier protocol. It returns at least one.
func Decode(text []byte) ([]provider.Case, error) {
	if inner := bytes.TrimSpace(text); bytes.ContainsRune(inner, '\r') && !bytes.ContainsRune(inner, '\n') && !isJSON(text) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // its lines end in CR alone
	}
	start := bytes.TrimLeft(text, " \t\r\n")
	switch request := skipPreamble(start); {
	case len(start) == 0:
		return nil, errors.New("is empty")
	case start[0] == '{' || start[0] == '[':
		return decodeJSON(text)
	case isJSON(request):
		return nil, errors.New("has a comment before its JSON, which allows none")
	case bytes.HasPrefix(start, []byte("```")):
		return nil, errors.New("starts with a Markdown fence; keep only what is inside it")
	case requestLine.Match(request):
		return decodeHTTPFile(start)
	case curlCommand.Match(start):
		return decodeCurl(start)
	case yamlAPI.Match(start):
		return nil, errAPIDocument
	case headerLine.Match(start):
		return decodeHTTPFile(start)
	case bytes.HasPrefix(start, []byte("HTTP/")):
		return nil, errors.New("is an HTTP answer; save the request")
	case start[0] == '<':
		return nil, errors.New("is HTML or XML; want a JSON or form body, or a captured request")
	default:
		return []provider.Case{{Body: text}}, nil
	}
}

// Parse reads the one request that text holds, in any form that [Decode] knows.
func Parse(text []byte) (*provider.Case, error) {
	found, err := Decode(text)
	if err != nil {
		return nil, fmt.Errorf("the capture %w", err)
	}
	signed := slices.DeleteFunc(slices.Clone(found), func(c provider.Case) bool { return len(found) > MaxEvents || len(provider.SignersOf(c.Request())) == 0 })
	if len(signed) > 0 {
		found = signed
	}
	only := &found[0]
	switch {
	case len(only.Headers) > 0 && len(found) > 1:
		return nil, fmt.Errorf("the capture holds %d requests; keep the one that you mean", len(found))
	case len(only.Headers) > 0:
		return only, nil
	case only.Method == "" && bytes.Contains(only.Body, []byte("\n")) && !isJSON(text):
		if c, err := parseHTTP(bytes.TrimLeft(only.Body, " \t\r\n")); err != nil || len(c.Headers) > 0 {
			return c, err
		}
	}
	return nil, errors.New("this is not a captured request, since it has no headers: give a body to verify with --header, and to send with --event")
}

func isJSON(text []byte) bool {
	start := bytes.TrimLeft(text, " \t\r\n")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[')
}
