package config

import (
	"errors"
	"fmt"
	"strings"
)

// Control is a way to act on a target or ask it something: one of command, http, sql and graphql.
type Control struct {
	Origin Origin

	// Command runs through sh -c, with the values in its environment.
	Command string `yaml:"command" as:"command"`
	// HTTP is a request.
	HTTP *HTTP `yaml:"http"`
	// SQL is a query on SQLite, Postgres or MySQL.
	SQL *SQL `yaml:"sql"`
	// GraphQL is an operation sent to a GraphQL server.
	GraphQL *GraphQL `yaml:"graphql"`
	Pick    `yaml:",inline"`
	// Find runs first, and what it gives is HOOKGAUGE_FOUND: the target's own id for an event, say.
	Find *Control `yaml:"find"`
	// Timeout limits one call. The default is 10s.
	Timeout Duration `yaml:"timeout"`
}

// URL is the address that the control calls. It is empty for one that makes no request, or is nil.
func (c *Control) URL() Template {
	switch {
	case c != nil && c.HTTP != nil:
		return c.HTTP.URL
	case c != nil && c.GraphQL != nil:
		return c.GraphQL.URL
	}
	return ""
}

// Pick chooses values in a JSON answer.
type Pick struct {
	// Path is where the value sits in a JSON answer, such as data.id.
	Path Template `yaml:"path"`
	// SecretPath is where the secret sits, for a sender that makes its own.
	SecretPath Template `yaml:"secret_path"`
}

// HTTP is a control that makes a request.
type HTTP struct {
	// Method defaults to GET, or to POST when there is a body.
	Method string `yaml:"method"`
	// URL is the request's URL. Values in it are escaped.
	URL Template `yaml:"url"`
	// Headers are the request's headers.
	Headers map[string]Template `yaml:"headers" as:"header"`
	// JSON is the request's body. Values in it are encoded.
	JSON JSON `yaml:"json"`
	// Form is the request's body, as a URL-encoded form.
	Form map[string]Template `yaml:"form"`
	Pick `yaml:",inline"`
}

// SQL is a control that runs one statement.
type SQL struct {
	// DSN is sqlite:FILE, postgres://… or mysql://….
	DSN Template `yaml:"dsn"`
	// Query is the statement. Values in it are bound.
	Query Template `yaml:"query"`
}

// GraphQL is a control that sends one operation.
type GraphQL struct {
	// URL is the server's endpoint.
	URL Template `yaml:"url"`
	// Headers are the request's headers.
	Headers map[string]Template `yaml:"headers" as:"header"`
	// Query is the operation's text.
	Query Template `yaml:"query"`
	// Operation is a file that holds the operation, in place of query.
	Operation string `yaml:"operation" as:"path"`
	// Variables are the operation's variables. Values in them are encoded.
	Variables JSON `yaml:"variables"`
	// Schema validates the operation before the run. The default is the contract's.
	Schema Paths `yaml:"schema"`
	Pick   `yaml:",inline"`
}

func (c *Control) validate() error {
	return exactlyOne([]string{"command", "http", "sql", "graphql"},
		c.Command != "", c.HTTP != nil, c.SQL != nil, c.GraphQL != nil)
}

func (h *HTTP) validate() error {
	switch {
	case h.URL == "":
		return errors.New("needs url")
	case h.JSON != "" && h.Form != nil:
		return errors.New("has both json and form; keep one")
	}
	return nil
}

func (s *SQL) validate() error {
	if s.DSN == "" || s.Query == "" {
		return errors.New("needs dsn and query")
	}
	return nil
}

func (g *GraphQL) validate() error {
	if g.URL == "" {
		return errors.New("needs url")
	}
	return exactlyOne([]string{"query", "operation"}, g.Query != "", g.Operation != "")
}

// exactlyOne checks that one of some alternative keys was given.
func exactlyOne(keys []string, given ...bool) error {
	var found []string
	for i, key := range keys {
		if given[i] {
			found = append(found, key)
		}
	}
	switch len(found) {
	case 0:
		return fmt.Errorf("needs one of %s", strings.Join(keys, ", "))
	case 1:
		return nil
	default:
		return fmt.Errorf("has %s; keep one", strings.Join(found, " and "))
	}
}

// Mentions reports whether the control's text holds the name of a value.
func (c *Control) Mentions(name string) bool {
	return c != nil && (strings.Contains(fmt.Sprint(c.Command, c.HTTP, c.SQL, c.GraphQL), name) || c.Find.Mentions(name))
}
