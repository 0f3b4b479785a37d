package mask

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Signatures are found by shape, because a target can print a valid one that the harness never computed.
var (
	hexRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-fA-F]{32,}`) })
	// base64Run also takes in the JSON, URL and HTML escapes of +, / and =.
	base64Run = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:[a-z0-9+/_-]|\\/|\\u002[bf]|%2[bf]|&#(?:43|47|x2b|x2f);){27,}(=|%3d|\\u003d|&#(?:61|x3d);)*`)
	})
)

// unpaddedLength is most of a SHA-256 digest in base64. Shorter runs with no padding are ids and paths.
const unpaddedLength = 38

func findSignatures(text string, hide func(from, to int)) {
	for _, run := range hexRun().FindAllStringIndex(text, -1) {
		hide(run[0], run[1])
	}
	for _, run := range base64Run().FindAllStringSubmatchIndex(text, -1) {
		token, padded := text[run[0]:run[1]], run[2] >= 0
		if (padded || len(token) >= unpaddedLength) && looksRandom(token, padded) {
			hide(run[0], run[1])
		}
	}
}

// looksRandom tells base64 from header names and paths, which have few capitals or many separators.
func looksRandom(token string, padded bool) bool {
	var upper, lower int
	for _, r := range token {
		switch {
		case unicode.IsUpper(r):
			upper++
		case unicode.IsLower(r):
			lower++
		}
	}
	separators := strings.Count(token, "-") + strings.Count(token, "_")
	mixed := min(upper, lower) >= 3 || padded && min(upper, lower) >= 1
	return mixed && separators*5 < len(token) && !headerName().MatchString(token) && (padded || upper*4 >= len(token) || !looksLikePath(token))
}

// looksLikePath tells folders with capitals in their names from base64, which changes between capitals,
// digits and small letters far more often.
func looksLikePath(token string) bool {
	const fewestInBase64 = 5
	return strings.Count(token, "/") >= 2 && len(unwordly().FindAllStringIndex(token, -1)) < fewestInBase64
}

var unwordly = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z][A-Z]|[A-Za-z][0-9]|[0-9][A-Za-z]`) })

var headerName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,11}(-([A-Z][a-z0-9]{0,13}){1,2}){2,}$`)
})
