package fuzz

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

const byteOrderMark = "\ufeff"

// addTexts varies what the event says. Any provider can send all of it.
func (g *grammar) addTexts() {
	g.begin(onEvent, "text")
	genuine := accept(rawBody, true)
	for _, t := range [][3]string{
		{"accents", "accented letters", "Zoë Ångström"},
		{"cjk", "CJK text", "日本語のテキスト"},
		{"emoji", "emoji", "🚀👩‍👧"},
		{"decomposed", "decomposed and compatibility characters", "e\u0301 \ufb01 \u212b"},
		{"replacement-character", "U+FFFD", "\ufffd"},
		{"format-signs", "the signs of format strings", "%s %d 100% $& $1 $$ {0} {body} ${x}"},
		{"escapes", "quotes, backslashes and line breaks", "\"a\" \\ 'b'\r\n\t"},
		{"markup", "HTML and slashes", "<a href=/x>&amp;</a>"},
		{"url-signs", "plus signs and percent escapes", "a+b %20 %2B c=d&e"},
		{"separators", "the scheme's own separators", " a.b, t=1;v1=0:  c "},
	} {
		g.always("text-"+t[0], t[1]+" in the body", genuine, func(d *draft) { d.event.SetText(t[2]) })
	}
	g.add("text", "arbitrary text in the body", genuine, func(d *draft, s step) bool {
		d.event.SetText(s.text)
		return true
	}).worded = true

	g.begin(onEvent, "size")
	for _, kilobytes := range []int{2, 9, 17, 70, 300, 1100} {
		// Frameworks have default limits from 100 kB up, which is the receiver suite's business.
		w := acceptIf(rawBody, kilobytes < 100)
		g.always(fmt.Sprintf("size-%dk", kilobytes), fmt.Sprintf("a body of %d kB", kilobytes), w, func(d *draft) {
			text, _ := d.event.Get(d.provider.Event.Text)
			d.event.SetText(strings.Repeat("filler ", kilobytes*1000/7) + text)
		}).costly = kilobytes > 20
	}
}

// addSpellings varies the bytes that are signed.
func (g *grammar) addSpellings() {
	if g.newEvent().IsForm() {
		g.begin(onRequest, "spelling")
		g.rewriteBody("form-percent-space", "a form that writes a space as %20", accept(rawBody, true),
			through(strings.NewReplacer("+", "%20").Replace))
		g.rewriteBody("form-empty-field", "a form with an empty field", accept(rawBody, true), wrapped("", "&Empty="))
		g.rewriteBody("form-mixed-case", "a form whose names sort by case and prefix", accept(rawBody, true), wrapped("a=1&Z=2&To2=0&", ""))
		g.rewriteBody("form-repeated-field", "a form that repeats a field", either, wrapped("", "&a=2&a=1"))
		return
	}
	anyJSON := acceptIf(rawBody, g.provider.Requires(provider.AcceptAnyJSON))
	g.begin(onRequest, "spelling")
	g.rewriteBody("json-indented", "indented JSON", anyJSON, through(indented))
	g.rewriteBody("json-crlf", "JSON with CR LF line ends", anyJSON, through(func(body string) string {
		return strings.ReplaceAll(indented(body), "\n", "\r\n")
	}))
	g.rewriteBody("json-sorted", "JSON with sorted keys", anyJSON, through(func(body string) string {
		return string(pretty.Ugly(pretty.PrettyOptions([]byte(body), &pretty.Options{SortKeys: true})))
	}))
	g.rewriteBody("json-escaped", `JSON with \u escapes`, anyJSON, through(escaped))
	g.rewriteBody("json-numbers", "JSON with numbers such as 1.0 and 1e2", anyJSON, through(func(body string) string {
		return strings.Replace(body, `{"`, `{"hookgauge_numbers":[1.0,1e2,9007199254740993],"`, 1)
	}))
	if g.traits.SignsBody && !g.traits.InBody {
		g.rewriteBody("body-empty", "an empty body", either, becomes(""))
		g.rewriteBody("body-not-json", "a body that is not JSON", either, becomes("payload=not+json&a=1"))
		g.rewriteBody("body-json-null", "the body null", either, becomes("null"))
		g.rewriteBody("body-json-array", "an array as the body", either, wrapped("[", "]"))
		g.rewriteBody("body-binary", "a body that is not UTF-8", either, wrapped("", "\x00\xff\xc3("))
		g.rewriteBody("body-bom", "a signed byte order mark", either, wrapped(byteOrderMark, ""))
	}
	g.begin(onRequest, "margin")
	g.rewriteBody("body-ends-in-lf", "a signed trailing newline", anyJSON, wrapped("", "\n"))
	g.rewriteBody("body-ends-in-crlf", "a signed trailing CR LF", anyJSON, wrapped("", "\r\n"))
	g.rewriteBody("body-in-spaces", "signed spaces around the body", anyJSON, wrapped(" ", " "))
}

func indented(body string) string {
	return strings.TrimSpace(string(pretty.PrettyOptions([]byte(body), &pretty.Options{Indent: "  "})))
}

// escaped spells the same JSON with needless escapes.
func escaped(body string) string {
	body = string(signature.EscapeNonASCII([]byte(body)))
	return strings.NewReplacer(`\\`, `\\`, `\/`, `\/`, "/", `\/`, `"sample"`, `"\u0073ample"`).Replace(body)
}

// addTampering changes the body after signing.
func (g *grammar) addTampering() {
	g.begin(onWire, "tamper")
	altered := refuse(alteredBody, true)
	if !g.traits.SignsBody && !g.traits.SignsForm {
		for _, path := range g.traits.SignedPaths {
			g.addFieldTampering(path)
		}
		return
	}
	g.rewriteBody("body-changed", "one character of the body changed after signing", altered, func(body string, s step) string {
		return changeLetter(body, s.n*len(body)/(maxNumber+1))
	}).numbered = true
	g.rewriteBody("body-end-changed", "the end of the body changed after signing", altered, func(body string, _ step) string {
		return changeLetter(body, strings.LastIndexFunc(body, isPlainLetter))
	})
	g.rewriteBody("body-case-changed", "the body's case changed after signing", altered, through(func(body string) string {
		return strings.Replace(body, "sample", "Sample", 1)
	}))
	g.rewriteBody("body-character-swapped", "a non-ASCII character swapped after signing", altered, through(func(body string) string {
		// Each pair shares its low byte, so a lossy conversion to Latin-1 or ASCII makes them equal.
		return strings.NewReplacer("ë", "ǫ", "日", "曥", "🚀", "🎀").Replace(body)
	}))
	g.rewriteBody("body-emptied", "the body removed after signing", altered, becomes(""))
	g.rewriteBody("body-replaced", "the body replaced after signing", altered, becomes(`{"forged":true}`))
	if g.traits.SignsForm {
		g.rewriteBody("form-field-added", "a form field added after signing", altered, wrapped("", "&Forged=1"))
		g.rewriteBody("form-empty-field-added", "an empty form field added after signing", altered, wrapped("", "&Forged="))
		return
	}
	respelled := refuse(respelledBody, g.provider.Requires(provider.RejectWhitespaceChange))
	g.rewriteBody("newline-added", "a newline added after signing", respelled, wrapped("", "\n"))
	g.rewriteBody("space-added", "a space put before the body after signing", respelled, wrapped(" ", ""))
	g.rewriteBody("bytes-added", "a NUL and more text added after signing", respelled, wrapped("", "\x00{}"))
	g.rewriteBody("body-trimmed", "the body trimmed after signing", respelled, through(strings.TrimSpace))
	g.rewriteBody("line-ends-changed", "its line ends changed after signing", respelled, through(strings.NewReplacer("\n", "\r\n").Replace))
	g.rewriteBody("json-respaced", "a space put into the JSON after signing", respelled, through(func(body string) string {
		return strings.Replace(body, "{", "{ ", 1)
	}))
	// Official Node SDKs decode the body first, and so let these two pass.
	g.rewriteBody("bom-added", "a byte order mark added after signing", refuse(respelledBody, false), wrapped(byteOrderMark, ""))
	g.rewriteBody("invalid-byte-swapped", "an invalid byte in place of a signed U+FFFD", refuse(respelledBody, false),
		through(strings.NewReplacer("\ufffd", "\xff").Replace))
}

func (g *grammar) addFieldTampering(path string) {
	field := path[strings.LastIndex(path, ".")+1:]
	g.rewriteBody("changed-"+field, "the signed field "+field+" changed after signing", refuse(alteredBody, true), func(body string, _ step) string {
		value := gjson.Get(body, path)
		raw := value.Raw + "1"
		if value.Type != gjson.Number {
			raw = string(signature.Quote(value.String() + "1"))
		}
		if changed, err := sjson.SetRaw(body, path, raw); err == nil {
			return changed
		}
		return body
	})
}

func isPlainLetter(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// changeLetter changes the first ASCII letter or digit from a position on, which changes the
// meaning of JSON or a form and not only its spelling.
func changeLetter(text string, from int) string {
	from = max(from, 0)
	i := strings.IndexFunc(text[from:], isPlainLetter)
	if i < 0 {
		return text
	}
	i += from
	other := "x"
	switch c := text[i]; {
	case c == '1':
		other = "2"
	case c <= '9':
		other = "1"
	case c == 'x' || c == 'X':
		other = "y"
	}
	return text[:i] + other + text[i+1:]
}
