package control_test

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	graphql "github.com/graph-gophers/graphql-go"
	"github.com/graph-gophers/graphql-go/relay"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

const echoSchema = `
type Query { echo(text: String!): Echo! }
type Echo { text: String!, userErrors: [UserError!]! }
type UserError { field: String!, message: String! }`

type (
	echoResolver struct{}
	userError    struct{ Field, Message string }
	echo         struct {
		Text       string
		UserErrors []userError
	}
)

func (*echoResolver) Echo(args struct{ Text string }) echo {
	if args.Text == "" {
		return echo{UserErrors: []userError{{"text", "is blank"}}}
	}
	return echo{Text: args.Text}
}

func TestGraphQL(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(&relay.Handler{Schema: graphql.MustParseSchema(echoSchema, &echoResolver{}, graphql.UseFieldResolvers())})
	defer server.Close()
	t.Setenv("API", server.URL)
	validated := control.Options{Contract: &config.Contract{Schema: config.Paths{testkit.File(t, "schema.graphql", echoSchema)}}}
	dir := filepath.Dir(testkit.File(t, "echo.graphql", `query ($t: String!) { echo(text: $t) { text userErrors { field message } } }`))
	const fromFile = `operation: echo.graphql, variables: {t: "${HOOKGAUGE_TEXT}"}`
	yaml := func(rest string) string { return `{graphql: {url: "${API}", path: echo.text, ` + rest + `}}` }

	for _, rest := range []string{
		fromFile,
		`query: '{ echo(text: ${HOOKGAUGE_TEXT}) { text } } # "${HOOKGAUGE_TEXT}'`,
		`query: '{ echo(text: "${HOOKGAUGE_TEXT}") { text } }'`,
		`query: '{ echo(text: """${HOOKGAUGE_TEXT}""") { text } }'`,
	} {
		g.Expect(mustLoad(t, dir, yaml(rest), validated).Text(t.Context(), control.Values{Text: awkward})).To(Equal(awkward), rest)
	}

	_, err := mustLoad(t, dir, yaml(fromFile), validated).Run(t.Context(), control.Values{})
	g.Expect(err).To(And(MatchError(control.ErrFailed), MatchError(HaveSuffix("echo.userErrors: is blank (field text)"))))
	_, err = mustLoad(t, dir, yaml(`query: "{ ecko }"`), control.Options{}).Run(t.Context(), control.Values{})
	g.Expect(err).To(And(MatchError(control.ErrFailed), MatchError(ContainSubstring(`errors: Cannot query field "ecko"`))))

	g.Expect(load(dir, yaml(`query: "{ ecko }"`), validated)).Error().To(MatchError(ContainSubstring(`Did you mean "echo"?`)))
	g.Expect(load(dir, yaml(`operation: echo.graphql`), validated)).Error().To(MatchError(ContainSubstring("variable.t must be defined")))
}
