package config

import (
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
)

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)secret|token|passw|credential|authorization|cookie|signature|(key|auth|pass|_pwd|_pat|jwt)$`)
	})
	// The password of a URL, of a MySQL driver DSN, or of a keyword DSN.
	dsnPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^:/@\s]*:([^\s/]+)@|^[^:/@\s]+:(\S+)@(?:tcp|unix)\(|(?i:password)\s*=\s*(?:'([^']+)'|([^\s&;]+))`)
	})
	queryParameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[?&]([\w.-]+)=([^&#\s]+)`) })
	shellVariable  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`) })
)

// eventType matches the headers in which providers name an event's type.
var eventType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)-(event|topic|type)$`) })

// HeaderSecrets lists what to mask of a header that the user added: its value and
// the credential after a scheme such as Bearer, unless the header never holds one.
func HeaderSecrets(name, value string) []string {
	switch strings.ToLower(name) {
	case "accept", "accept-encoding", "accept-language", "content-type", "host", "origin", "user-agent",
		"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto":
		return nil
	}
	if eventType().MatchString(name) {
		return nil
	}
	if _, credential, ok := strings.Cut(value, " "); ok && credentialName().MatchString(name) {
		return []string{value, credential}
	}
	return []string{value}
}

// FieldSecrets lists what to mask of a header or URL that a target sent, going by the names in it.
func FieldSecrets(name, value string) []string {
	if credentialName().MatchString(name) {
		return HeaderSecrets(name, value)
	}
	return secretsIn(name, value)
}

// secretsIn lists the credentials in a named value: all of it if the name says
// so, and the passwords and tokens of any URL or DSN in it.
func secretsIn(name, value string) []string {
	var found []string
	if credentialName().MatchString(name) {
		found = append(found, value)
	}
	add := func(secret string) {
		found = append(found, secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			found = append(found, plain)
		}
	}
	for _, m := range dsnPassword().FindAllStringSubmatch(value, -1) {
		add(strings.Join(m[1:], ""))
	}
	for _, m := range queryParameter().FindAllStringSubmatch(value, -1) {
		if credentialName().MatchString(m[1]) {
			add(m[2])
		}
	}
	return found
}

// noteSecrets records the credentials that a setting holds, and those of the
// environment variables that it mentions.
func (f *File) noteSecrets(name, written, as string) {
	var found []string
	for _, m := range shellVariable().FindAllStringSubmatch(written, -1) {
		found = append(found, secretsIn(m[1], os.Getenv(m[1]))...)
	}
	value, _ := Template(written).Expand(func(name, _ string) (string, error) { // this fill cannot fail
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		return "${" + name + "}", nil
	})
	switch {
	case as == "header":
		found = append(found, HeaderSecrets(name, value)...)
	case as == "path" || as == "key" || name == "secret_path":
	default:
		found = append(found, secretsIn(name, value)...)
	}
	for _, secret := range found {
		if secret != "" && !strings.Contains(secret, "${HOOKGAUGE_") {
			f.secrets = append(f.secrets, secret)
		}
	}
}
