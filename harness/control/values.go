package control

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

// Values are what a run gives to controls and started targets, as ${HOOKGAUGE_*}.
type Values struct {
	RunID         string
	Port          int
	DataDir       string
	Secret        string
	DownstreamURL string
	AlertURL      string
	EventID       string
	ObjectID      string
	EndpointURL   string
	EndpointID    string
	Text          string
	Count         int
	// Seconds is how much time the advance control is to make pass.
	Seconds string
	// TimeZone, if set, is given to a started target as TZ.
	TimeZone string
	// Services holds host:port by the service's name.
	Services map[string]string
	// Redirect, if set, adds to a started target's environment what takes its calls to the downstream.
	Redirect func(env map[string]string, dataDir string) error
	// D1 holds the file of each of a Worker's databases, by its binding.
	D1 map[string]string
	// IDs holds a play's named values, by their names in upper case.
	IDs map[string]string
	// Watch holds the URLs of `watch` by their names. Reroute gives the URL that a started target is to use in
	// place of one.
	Watch    map[string]config.Template
	Reroute  func(name, url string) string
	rerouted bool

	found string
}

// value is one of the Values under its name. One that has a source must not be empty when used.
type value struct{ name, text, source string }

func (v Values) list() []value {
	port := ""
	if v.Port != 0 {
		port = strconv.Itoa(v.Port)
	}
	values := []value{
		{config.Port, port, "it is the port of a target that `start` starts"},
		{config.DataDir, v.DataDir, "it is the folder of a target that `start` starts"},
		{config.DownstreamURL, v.DownstreamURL, "it is the URL of a receiver's `downstream`"},
		{config.AlertURL, v.AlertURL, "it is a URL of a receiver's `downstream`"},
		{config.EndpointURL, v.EndpointURL, "it is given to the controls of senders and clients"},
		{config.EndpointID, v.EndpointID, "it is what the `subscribe` control gives"},
		{config.Seconds, v.Seconds, "it is given to the `advance` control"},
		{config.Found, v.found, "it is what a control's `find` gives"},
		{config.RunID, v.RunID, ""},
		{config.Secret, v.Secret, ""},
		{config.EventID, v.EventID, ""},
		{config.ObjectID, v.ObjectID, ""},
		{config.Text, v.Text, ""},
		{config.Count, strconv.Itoa(v.Count), ""},
	}
	for name, address := range v.Services {
		values = append(values, value{config.ServiceVariable(name), address, ""})
	}
	for name, id := range v.IDs {
		values = append(values, value{config.IDPrefix + name, id, ""})
	}
	return append(values, v.watched()...)
}

// Environ gives the values as NAME=value, for a command's environment.
func (v Values) Environ() []string {
	var env []string
	for _, each := range v.list() {
		if each.text != "" || each.source == "" {
			env = append(env, each.name+"="+each.text)
		}
	}
	return env
}

// Lookup gives one of the values, or else an environment variable.
func (v Values) Lookup(name string) (string, error) {
	for _, each := range v.list() {
		switch {
		case each.name != name:
		case each.text != "" || each.source == "":
			return each.text, nil
		case os.Getenv(name) == "":
			return "", fmt.Errorf("${%s} has no value here: %s", name, each.source)
		}
	}
	if config.IsServiceValue(name) && os.Getenv(name) == "" {
		return "", fmt.Errorf("${%s} has no value here: it is the address of one of `start.services` that has a port", name)
	}
	if config.IsIDValue(name) && os.Getenv(name) == "" {
		return "", fmt.Errorf("${%s} has no value here: it is one of the `ids` of a flow, and this one has no such id", name)
	}
	if strings.HasPrefix(name, config.WatchPrefix) && os.Getenv(name) == "" {
		return "", fmt.Errorf("${%s} has no value here: it is the _HOST or the _PORT of a server that `watch` names", name)
	}
	return config.Getenv(name)
}

func (v Values) fill(t config.Template, encode func(text, before string) string) (string, error) {
	return t.Expand(func(name, before string) (string, error) {
		text, err := v.Lookup(name)
		return encode(text, before), err
	})
}

// Fill fills a template that is plain text, such as a header's value.
func (v Values) Fill(t config.Template) (string, error) {
	return v.fill(t, func(text, _ string) string { return text })
}

var (
	inAuthority = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+]+://[^/?#]*$`) })
	hostAndPort = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?$`) })
)

// FillURL fills a URL, escaping each value. A value that starts the URL is its
// base and is taken whole, and so is a host and port in their place.
func (v Values) FillURL(t config.Template) (string, error) {
	_, afterBase, _ := strings.Cut(string(t), "}")
	return v.fill(t, func(text, before string) string {
		switch {
		case before == "" && strings.HasPrefix(afterBase, "/"):
			return strings.TrimSuffix(strings.TrimSpace(text), "/")
		case before == "":
			return strings.TrimSpace(text)
		case inAuthority().MatchString(before) && hostAndPort().MatchString(text):
			return text
		default:
			return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
		}
	})
}

// FillJSON fills a JSON document, encoding each value inside its string.
func (v Values) FillJSON(document config.JSON) ([]byte, error) {
	filled, err := fillStrings(config.Template(document), v.Lookup)
	return []byte(filled), err
}

// fillStrings fills a template whose values all stand inside JSON or GraphQL strings.
func fillStrings(t config.Template, lookup func(name string) (string, error)) (string, error) {
	return t.Expand(func(name, _ string) (string, error) {
		text, err := lookup(name)
		return jsondata.Escape(text), err
	})
}
