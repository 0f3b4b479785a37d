package control

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/database"
)

// usualPort is that of a server whose URL names none.
func usualPort(scheme string) string {
	switch scheme, _, _ = strings.Cut(scheme, "+"); {
	case slices.Contains(database.Schemes(database.Postgres), scheme):
		return "5432"
	case slices.Contains(database.Schemes(database.MySQL), scheme):
		return "3306"
	case strings.HasPrefix(scheme, "redis"), strings.HasPrefix(scheme, "valkey"):
		return "6379"
	default:
		return ""
	}
}

// WatchedURL is the URL of one of the entries of `watch`, as the user wrote it.
func (v Values) WatchedURL(name string) (string, error) {
	written := v.Watch[name]
	v.Watch = nil // an entry is often the variable of its own name
	if strings.Contains(string(written), "://") && !strings.HasPrefix(string(written), "sqlite") && !strings.HasPrefix(string(written), "file") {
		return v.FillURL(written)
	}
	return v.Fill(written)
}

// watched gives each entry of `watch` under its name, and a server's host and port beside it.
func (v Values) watched() (values []value) {
	for name := range v.Watch {
		address, err := v.WatchedURL(name)
		if err != nil {
			continue // what it needs is not known yet
		}
		if v.rerouted && v.Reroute != nil {
			address = v.Reroute(name, address)
		}
		values = append(values, value{name, address, ""})
		if server, err := url.Parse(address); err == nil && server.Hostname() != "" {
			prefix := config.WatchPrefix + strings.ToUpper(name)
			values = append(values, value{prefix + "_HOST", server.Hostname(), ""}, value{prefix + "_PORT", cmp.Or(server.Port(), usualPort(server.Scheme)), ""})
		}
	}
	return values
}

// ForTarget returns the values with taps in place of the watched servers, which controls reach directly,
// and adds those to a started target's environment.
func (v Values) ForTarget(env map[string]string) Values {
	v.rerouted = true
	for _, watched := range v.watched() {
		env[watched.name] = watched.text
	}
	return v
}
