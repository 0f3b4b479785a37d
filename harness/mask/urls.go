package mask

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// address is a URL taken apart by its punctuation alone, since one that does not parse holds secrets too.
type address struct {
	// scheme ends in "://" unless it is empty, and rest is the query and the fragment.
	scheme, userInfo, host, path, rest string
}

var (
	leadingScheme = pattern(`^[A-Za-z][\w+.-]*://`)
	// An @ in the value of a query's parameter ends no user info.
	atInQuery = pattern(`/[^@]*\?[^@]*=[^@]*@`)
)

func split(raw string) (a address) {
	raw = strings.TrimSpace(raw)
	a.scheme = leadingScheme().FindString(raw)
	raw = raw[len(a.scheme):]
	head := raw
	if found := atInQuery().FindStringIndex(raw); found != nil {
		head = raw[:found[0]]
	}
	if at := strings.LastIndex(head, "@"); at >= 0 {
		a.userInfo, raw = raw[:at], raw[at+1:]
	}
	if end := strings.IndexAny(raw, "?#"); end >= 0 {
		raw, a.rest = raw[:end], raw[end+1:]
	}
	if slash := strings.Index(raw, "/"); slash >= 0 {
		raw, a.path = raw[:slash], raw[slash:]
	}
	a.host = raw
	return a
}

// AddURL registers every part of a URL that could grant access: its user info, its query, and each segment
// of its path that is more than plain words.
func (m *Masker) AddURL(raw string) {
	m.learnURL(raw, func(segment string) bool { return !isPlain(segment) }, func(value string) bool { return !isOrdinary(value) })
}

// learnOthersURL is for a URL that hookgauge was not given, which is rarely shown and often harmless.
func (m *Masker) learnOthersURL(raw string) {
	m.learnURL(raw, looksLikeToken, looksLikeToken)
}

func (m *Masker) learnURL(raw string, secretSegment, secretValue func(string) bool) {
	a := split(raw)
	user, password, _ := strings.Cut(a.userInfo, ":")
	if password == "" || !isPlain(user) {
		m.learnEscaped("//", user)
	}
	if m.learnEscaped(user+":", password); a.userInfo != "" && !strings.Contains(a.userInfo, unknownValue) {
		m.Add(base64.StdEncoding.EncodeToString([]byte(unescape(user) + ":" + unescape(password))))
	}
	for segment := range strings.SplitSeq(a.path, "/") {
		if secretSegment(strings.ReplaceAll(segment, unknownValue, "")) {
			m.learnEscaped("/", segment)
		}
	}
	for _, parameter := range strings.FieldsFunc(a.rest, func(r rune) bool { return r == '&' || r == '#' }) {
		name, value, _ := strings.Cut(parameter, "=")
		switch {
		case strings.Trim(value, "=") == "" && secretValue(name):
			m.learnEscaped("?", name)
			m.learnEscaped("&", name)
		case namesCredential(name), secretValue(value):
			m.learnEscaped(name+"=", value)
		}
	}
}

func (m *Masker) learnEscaped(before, value string) {
	m.learnAfter(before, value)
	m.learnAfter(before, unescape(value))
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
