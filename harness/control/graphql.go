package control

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

type graphQLKind struct {
	requester
	settings *config.GraphQL
	query    config.Template
}

func newGraphQL(settings *config.GraphQL, options Options) (*graphQLKind, error) {
	k := &graphQLKind{newRequester(options), settings, settings.Query}
	if settings.Operation != "" {
		text, err := config.ReadText(settings.Operation, config.MaxSize)
		if err != nil {
			return nil, err
		}
		k.query = config.Template(text)
	}
	schema := settings.Schema
	if len(schema) == 0 && options.Contract != nil {
		schema = options.Contract.Schema
	}
	if len(schema) == 0 {
		return k, nil
	}
	return k, k.validate(schema)
}

// validate holds the operation and its variables against the schema, with a stand-in for each of the run's values.
func (k *graphQLKind) validate(files config.Paths) error {
	schema, err := contract.LoadSchema(files)
	if err != nil {
		return err
	}
	standIn := func(name string) (string, error) {
		if config.IsRunValue(name) {
			return name, nil
		}
		return config.Getenv(name)
	}
	query, err := fillQuery(k.query, standIn)
	if err != nil {
		return err
	}
	variables, err := fillStrings(config.Template(k.settings.Variables), standIn)
	if err != nil {
		return err
	}
	return schema.Validate(cmp.Or(k.settings.Operation, "query"), query, []byte(variables))
}

func (k *graphQLKind) String() string { return "GraphQL at " + mask.ShowURL(string(k.settings.URL)) }

func (k *graphQLKind) run(ctx context.Context, v Values) (Result, error) {
	query, err := fillQuery(k.query, v.Lookup)
	if err != nil {
		return Result{}, err
	}
	body := `{"query":` + jsondata.Quote(query)
	if k.settings.Variables != "" {
		variables, err := v.FillJSON(k.settings.Variables)
		if err != nil {
			return Result{}, err
		}
		body += `,"variables":` + string(variables)
	}
	result, err := k.send(ctx, request{
		method: http.MethodPost, url: k.settings.URL, headers: k.settings.Headers,
		contentType: jsonType, body: []byte(body + "}"),
	}, v)
	if err != nil {
		return result, err
	}
	result.root = "data"
	return result, graphQLErrors(result.Output)
}

var graphQLToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#[^\n]*|(?s:"""(?:\\"""|.)*?""")|"(?:[^"\\\n]|\\.)*"|\$\{\w+\}`)
})

// fillQuery makes each value, or the string that holds it, one string literal.
func fillQuery(query config.Template, lookup func(name string) (string, error)) (string, error) {
	var failed error
	filled := graphQLToken().ReplaceAllStringFunc(string(query), func(token string) string {
		if token[0] == '#' || !strings.Contains(token, "${") {
			return token
		}
		if block, ok := strings.CutPrefix(token, `"""`); ok {
			token = jsondata.Quote(strings.ReplaceAll(strings.TrimSuffix(block, `"""`), `\"""`, `"""`))
		} else if token[0] == '$' {
			token = `"` + token + `"`
		}
		literal, err := fillStrings(config.Template(token), lookup)
		if err != nil {
			failed = err
		}
		return literal
	})
	return filled, failed
}

// graphQLErrors reports the answer's errors, and those that a mutation returns as data.
func graphQLErrors(answer string) error {
	top := gjson.Parse(answer)
	if !json.Valid([]byte(answer)) || (!top.Get("data").Exists() && !top.Get("errors").Exists()) {
		return fmt.Errorf("did not answer as a GraphQL server does, but with %s", excerpt(answer))
	}
	problems := listErrors("errors", top.Get("errors"))
	for root, payload := range top.Get("data").ForEach {
		for name, value := range payload.ForEach {
			if name.Str == "errors" || strings.HasSuffix(name.Str, "Errors") {
				problems = append(problems, listErrors(root.Str+"."+name.Str, value)...)
			}
		}
	}
	if len(problems) > 0 {
		return failure("answered with " + excerpt(strings.Join(problems, "; ")))
	}
	return nil
}

func listErrors(place string, list gjson.Result) []string {
	if !list.IsArray() {
		return nil
	}
	var problems []string
	for _, problem := range list.Array() {
		text := problem.Get("message").Str
		if text == "" {
			text = problem.Raw
		} else if field := problem.Get("field").String(); field != "" {
			text += " (field " + field + ")"
		}
		problems = append(problems, place+": "+text)
	}
	return problems
}
