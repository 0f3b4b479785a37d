package control

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// Result is what a control gave.
type Result struct {
	// Status is the HTTP status, or the command's exit status.
	Status int
	// Output is the answer's body, the command's standard output, or the rows as a JSON list.
	Output string
	// Stderr is the end of the command's standard error.
	Stderr string

	control *Control
	values  Values
	rows    *rows
	// root is a place in Output that a path may start from, besides the top.
	root string
}

// Count reads a count: a whole number, or the number of items in a list. Null
// and no output are 0.
func (r Result) Count() (int, error) {
	path := r.control.pick.Path
	if r.rows != nil && path == "" {
		return r.rows.count(), nil
	}
	picked, err := r.pick(path)
	if err != nil {
		return 0, err
	}
	if picked.IsArray() {
		return int(picked.Get("#").Int()), nil
	}
	if picked.Type == gjson.Null {
		return 0, nil
	}
	if n, ok := parseCount(picked.String()); ok {
		return n, nil
	}
	return 0, r.wrongShape(picked, "a whole number or a list")
}

func parseCount(text string) (int, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
		return 0, false
	}
	return int(n), true
}

// Text reads the value at `path`, or the whole output without its surrounding
// space. A string loses its quotes, and null is empty.
func (r Result) Text() (string, error) {
	path := r.control.pick.Path
	if r.rows != nil && path == "" {
		return r.rows.first, nil
	}
	picked, err := r.pick(path)
	if picked.Type == gjson.Number {
		return picked.Raw, err // an id keeps every digit
	}
	return picked.String(), err
}

// Secret reads the value at `secret_path`. It is empty if the control has none.
func (r Result) Secret() (string, error) {
	if !r.control.GivesSecret() {
		return "", nil
	}
	picked, err := r.pick(r.control.pick.SecretPath)
	if err == nil && picked.Str == "" {
		err = r.control.explain(errors.New("the value at secret_path is empty or not a string"))
	}
	return picked.Str, err
}

func (r Result) isNoMatch() bool {
	return r.Status == 1 && r.Stderr == "" && strings.TrimSpace(r.Output) == "0"
}

func (r Result) pick(path config.Template) (gjson.Result, error) {
	output := strings.TrimSpace(strings.TrimPrefix(r.Output, "\uFEFF"))
	isJSON := json.Valid([]byte(output))
	switch {
	case path == "" && (isJSON || output == ""):
		return gjson.Parse(output), nil
	case path == "":
		return gjson.Result{Type: gjson.String, Str: output}, nil
	case !isJSON:
		return gjson.Result{}, r.control.explain(fmt.Errorf("the path %q needs JSON, but it gave %s", path, r.quote(output)))
	}
	query, err := r.values.fillPath(path)
	if err != nil {
		return gjson.Result{}, r.control.explain(err)
	}
	picked := gjson.Get(output, query)
	if !picked.Exists() && r.root != "" {
		picked = gjson.Get(output, r.root).Get(query)
	}
	// A path that holds a value, such as counts.${HOOKGAUGE_EVENT_ID}, may rightly find nothing.
	if !picked.Exists() && !strings.Contains(string(path), "${HOOKGAUGE_") && (r.rows == nil || r.rows.n > 0) {
		return picked, r.control.explain(fmt.Errorf("nothing at the path %q in %s%s",
			path, r.quote(output), config.Suggest(query, keys(gjson.Parse(output)))))
	}
	return picked, nil
}

var bracketIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(\d+)\]`) })

// fillPath gives a GJSON path, and also takes the JSONPath spelling $.items[0].id.
func (v Values) fillPath(path config.Template) (string, error) {
	text := bracketIndex().ReplaceAllString(string(path), ".$1")
	text = strings.TrimPrefix(strings.TrimPrefix(text, "$."), ".")
	if text == "" || text == "$" {
		return "@this", nil
	}
	return v.fill(config.Template(text), func(text, before string) string {
		if endsInsideQuotes(before) {
			return jsondata.Escape(text)
		}
		return gjson.Escape(text)
	})
}

// endsInsideQuotes reports whether text stops within a double-quoted string.
func endsInsideQuotes(text string) bool {
	return strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(text), `"`)%2 == 1
}

func (r Result) wrongShape(picked gjson.Result, want string) error {
	hint := ""
	if picked.IsObject() {
		hint = "; pick one value with `path`"
	}
	return r.control.explain(fmt.Errorf("gave %s; want %s%s", r.quote(picked.String()), want, hint))
}

// quote shows output in an error, unless it may hold a secret that nothing knows yet.
func (r Result) quote(output string) string {
	if !r.control.GivesSecret() {
		return excerpt(output)
	}
	if names := keys(gjson.Parse(output)); len(names) > 0 {
		return "an answer with the keys " + excerpt(strings.Join(names, ", "))
	}
	return fmt.Sprintf("an answer of %d bytes", len(output))
}

func keys(object gjson.Result) []string { return slices.Sorted(maps.Keys(object.Map())) }

const excerptSize = 400

// excerpt shortens outside text to one line. It cuts only where no token can
// continue, so that it never leaves half of a secret, which masking would miss.
func excerpt(text string) string {
	text = strings.Join(strings.Fields(text[:min(len(text), 16*excerptSize)]), " ")
	if text == "" {
		return "nothing"
	}
	if len(text) > excerptSize {
		text = text[:strings.LastIndexAny(text[:excerptSize], ` "<>,`)+1] + "…"
	}
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '\uFFFD'
	}, text)
}
