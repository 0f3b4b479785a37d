package contract_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	graphql "github.com/graph-gophers/graphql-go"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/contract"
)

func schemaText(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/schema.graphql")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// introspect asks another GraphQL library for the schema's introspection result.
func introspect(t testing.TB, sdl string) string {
	t.Helper()
	result, err := graphql.MustParseSchema(strings.Replace(sdl, `@key(fields: "id")`, "", 1), nil).ToJSON()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(result)
}

func TestEveryFormOfASchemaGivesTheSameContract(t *testing.T) {
	sdl := schemaText(t)
	head, tail, _ := strings.Cut(sdl, "enum Status")
	folder := filepath.Dir(testkit.File(t, "a.graphql", head))
	NewWithT(t).Expect(os.WriteFile(filepath.Join(folder, "b.gql"), []byte("scalar String enum Status"+tail), 0o600)).To(Succeed())
	want := changesOf(payloadsOf(t, load(t, events()), orderPaid), contract.Nulls)

	for name, path := range map[string]string{
		"folder":        folder,
		"glob":          filepath.Join(folder, "*"),
		"BOM and CRLF":  testkit.File(t, "s.graphql", "\uFEFF"+strings.ReplaceAll(sdl, "\n", "\r\n")),
		"introspection": testkit.File(t, "s.json", introspect(t, sdl)),
		"with data":     testkit.File(t, "s.json", `{"data":`+introspect(t, sdl)+`}`),
	} {
		settings := events()
		settings.Schema = config.Paths{path}
		NewWithT(t).Expect(changesOf(payloadsOf(t, load(t, settings), orderPaid), contract.Nulls)).To(ConsistOf(want), name)
	}
}

func TestReferenceToAURLIsReadFromBesideTheSchema(t *testing.T) {
	g := NewWithT(t)
	path := testkit.File(t, "event.json", `{"$id": "https://example.com/v1/event.json", "properties": {"total": {"$ref": "money.json"}}}`)
	g.Expect(os.WriteFile(filepath.Join(filepath.Dir(path), "money.json"), []byte(`{"type": "integer"}`), 0o600)).To(Succeed())

	g.Expect(check(load(t, &config.Contract{JSONSchema: path}), `{"total": "1"}`)).To(Equal(`type: $.total is "1"; want integer`))
}

func TestMistakesArePlaced(t *testing.T) {
	var bomb strings.Builder
	for i := range 25 {
		fmt.Fprintf(&bomb, "fragment F%d on Order { a: parent { ...F%d } b: parent { ...F%[2]d } }\n", i, i+1)
	}
	schema := func(text string) *config.Contract {
		settings := events()
		settings.Schema = config.Paths{testkit.File(t, "schema.graphql", text)}
		return settings
	}
	jsonSchema := func(text string) *config.Contract {
		return &config.Contract{JSONSchema: testkit.File(t, "schema.json", text)}
	}
	misspelt := events()
	misspelt.Scalars = map[string]config.JSON{"Wieght": "1"}

	for want, settings := range map[string]*config.Contract{
		`operation.graphql:2: Cannot query field "totl" on type "Order". Did you mean "total"?`: selecting(t, "{ order(id: 1) {\n totl } }"),

		`operation.graphql:2: Cannot spread fragment "A" within itself`: selecting(t, "{ order(id: 1) { ...A } }\nfragment A on Order { parent { ...A } }"),

		"operation.graphql:1: selects 2 root fields":          selecting(t, "{ a: order(id: 1) { id } b: order(id: 2) { id } }"),
		"operation.graphql:1: a stands for both id and total": selecting(t, "{ order(id: 1) { a: id a: total } }"),
		"operation.graphql: has 2 operations":                 selecting(t, "query A { order(id: 1) { id } } query B { order(id: 1) { id } }"),
		"operation.graphql: has 0 operations":                 selecting(t, ""),
		"operation.graphql:1: Expected Name":                  selecting(t, "{ order(id: 1) { id "),
		"operation.graphql:1: nested deeper than 64":          selecting(t, strings.Repeat("{a", 100000)),
		"longer than the limit of 10000 tokens":               selecting(t, "{"+strings.Repeat("a ", 20000)+"}"),
		"selects more than 100000 fields":                     selecting(t, "{ order(id: 1) { ...F0 } }"+bomb.String()+"fragment F25 on Order { id }"),
		`no custom scalar Wieght; did you mean "Weight"`:      misspelt,

		`schema.graphql:2: Undefined type Ordr; did you mean "Order"?`: schema("type Order { id: ID }\ntype Query { o: Ordr }"),

		"schema.graphql:1: nested deeper than 64":             schema("type Query { a: " + strings.Repeat("[", 1<<20)),
		"schema.graphql:2: unexpected character U+00A0":       schema("# é\ntype\u00a0Query"),
		"schema.graphql: defines no type":                     schema(""),
		"schema.graphql:2: not valid JSON":                    schema("{\"data\":\n}"),
		"a JSON Schema goes under json_schema":                schema(`{"type": "object"}`),
		"schema.json:2: not valid JSON":                       jsonSchema("{\"type\": \"object\",\n}"),
		"schema.json:2: not a valid JSON Schema at $.type":    jsonSchema("{\n\"type\": \"objct\"}"),
		"schema.json: nested deeper than 64":                  jsonSchema(strings.Repeat(`{"not":`, 500) + "{}" + strings.Repeat("}", 500)),
		"$ref to https://example.com/s.json: only files":      jsonSchema(`{"$ref": "https://example.com/s.json"}`),
		"testdata/missing.json: no such file or directory":    {JSONSchema: "testdata/missing.json"},
		"testdata/missing.graphql: no such file or directory": {Schema: config.Paths{"testdata/missing.graphql"}},
	} {
		_, err := contract.Load(settings)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

// largeSchema has 1,500 documented types in about 1 MB, a tenth of them events.
func largeSchema() string {
	var sdl strings.Builder
	sdl.WriteString("type Query { ok: Boolean } type Subscription { event: Event } interface Event { id: ID! }\n")
	for i := range 1500 {
		implements := map[bool]string{true: "implements Event"}[i%10 == 0]
		fmt.Fprintf(&sdl, "\"\"\"The type number %d.\"\"\"\ntype T%[1]d %s {\n  id: ID!\n", i, implements)
		for j := range 8 {
			fmt.Fprintf(&sdl, "  \"\"\"What the field %d holds.\"\"\"\n  field%[1]d(first: Int, after: String): [T%d!]\n", j, (i+j+1)%1500)
		}
		sdl.WriteString("}\n")
	}
	return sdl.String()
}

func BenchmarkLoad(b *testing.B) {
	operation := testkit.File(b, "operation.graphql", "subscription { event { id ... on T0 { field0 { id field1 { id } } } } }")
	for name, text := range map[string]string{"SDL": largeSchema(), "introspection": introspect(b, largeSchema())} {
		settings := &config.Contract{Schema: config.Paths{testkit.File(b, "schema", text)}, Operation: operation}
		b.Run(name+" "+config.Size(len(text)).String(), func(b *testing.B) {
			for b.Loop() {
				load(b, settings)
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	operation, err := os.ReadFile("testdata/events.graphql")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(schemaText(f), string(operation))
	f.Add(`{"__schema":{"queryType":{"name":"Q"},"types":[{"kind":"OBJECT","name":"Q","fields":[{"name":"q","type":{"name":"Q"}}]}]}}`, "{q{__typename}}")
	dir := f.TempDir()
	settings := &config.Contract{Schema: config.Paths{filepath.Join(dir, "schema")}, Operation: filepath.Join(dir, "operation")}
	f.Fuzz(func(t *testing.T, schema, operation string) {
		g := NewWithT(t)
		g.Expect(os.WriteFile(settings.Schema[0], []byte(schema), 0o600)).To(Succeed())
		g.Expect(os.WriteFile(settings.Operation, []byte(operation), 0o600)).To(Succeed())
		c, err := contract.Load(settings)
		if err != nil {
			return
		}
		payloads := payloadsOf(t, c, "")
		for _, topic := range everyTopic {
			each, _ := payloads.Each(topic, 20)
			for _, payload := range each {
				g.Expect(check(c, payload.Body)).To(BeEmpty(), payload.Body)
			}
		}
	})
}
