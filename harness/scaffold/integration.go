package scaffold

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// sdkCalls show a handler that leaves the provider's header to its SDK.
var sdkCalls = map[string]string{
	"stripe": `construct_?event|stripe.signature|djstripe`, "clerk": `@clerk/\w+/webhooks|clerk_webhook|clerk[\s\S]*svix|svix[\s\S]*clerk`,
	"github": `@octokit/webhooks|probot|github\.ValidatePayload`, "shopify": `authenticate\.webhook|webhooks\.process`,
	"paddle": `webhooks\.unmarshal`, "twilio": `twilio\.webhook|RequestValidator|validateRequest`, "slack": `@slack/bolt|slack_bolt`,
}

// handlersOf lists the sources that verify a provider's events.
func (f *folder) handlersOf(p *provider.Provider) []string {
	var signs []string
	// Built-in providers that extend another share its header.
	if header := p.Signature.Header; strings.Contains(header, "-") && p.Extends == "" {
		signs = append(signs, `\b(http_)?`+strings.ReplaceAll(regexp.QuoteMeta(header), "-", "[-_]")+`["'\x60]`)
	}
	if calls := sdkCalls[p.Name]; calls != "" {
		signs = append(signs, calls)
	}
	if signs == nil {
		return nil
	}
	return f.holding(regexp.MustCompile(`(?i)` + strings.Join(signs, "|")))
}

// providers lists those whose events the app verifies, the likeliest first.
func (f *folder) providers() (found []*provider.Provider) {
	manifests, weights := f.manifests(), map[string]int{}
	for _, p := range provider.All() {
		if len(f.handlersOf(p)) == 0 {
			continue
		}
		found = append(found, p)
		weights[p.Name] = 2 * min(1, len(f.named("^"+regexp.QuoteMeta(strings.ToUpper(p.Name))+"_")))
		if strings.Contains(manifests, p.Name) {
			weights[p.Name]++
		}
		if sdkCalls[p.Name] != "" {
			weights[p.Name] += 2
		}
		if p.Name == "stripe" {
			weights[p.Name]++
		}
	}
	slices.SortStableFunc(found, func(a, b *provider.Provider) int { return weights[b.Name] - weights[a.Name] })
	return found
}

// secretVariables are those from which the app may read the signing secret.
func (f *folder) secretVariables(providerName string) []string {
	own := regexp.QuoteMeta(strings.ToUpper(providerName))
	const signing = `(WEBHOOK|HOOK|SIGNING|ENDPOINT|WH)_?(SIGNING_)?(SECRET|KEY)`
	for _, pattern := range []string{
		own + `.*` + signing, `^(APP_)?` + signing + `(_KEY)?$`, `^(SHOPIFY_(API|CLIENT)_SECRET(_KEY)?|TWILIO_AUTH_TOKEN)$`, signing, `^(HOOKGAUGE_)?SECRET$`,
		`(HOOK|HMAC|SIGNATURE|SVIX|NOTIFICATION).*(SECRET|KEY|TOKEN)$`, own + `.*SECRET$`,
	} {
		if found := f.named(pattern); len(found) > 0 {
			return found
		}
	}
	return nil
}

// madeUpKeys gives a harmless key for each variable that holds the provider's, or any live one.
func (f *folder) madeUpKeys(providerName string) map[string]string {
	keys := map[string]string{}
	testKey := cmp.Or(map[string]string{"paddle": "pdl_sdbx_apikey_hookgauge"}[providerName], "sk_test_hookgauge")
	if slices.Contains([]string{"stripe", "clerk", "paddle"}, providerName) {
		for _, name := range f.named(`^` + strings.ToUpper(providerName) + `_((TEST|LIVE|API|SECRET|PRIVATE)_)*(KEY|SECRET|SK)(_TEST|_LIVE)?$`) {
			keys[name] = testKey
		}
	}
	for name, value := range f.values {
		if regexp.MustCompile(`^([sr]k_live|pdl_live_apikey)_`).MatchString(value) {
			keys[name] = testKey
		}
	}
	return keys
}

// mailHosts are the APIs of mail services, so that a run mails nobody.
func (f *folder) mailHosts() (hosts []string) {
	for _, service := range [][2]string{
		{"RESEND", "api.resend.com"}, {"SENDGRID", "api.sendgrid.com"}, {"POSTMARK", "api.postmarkapp.com"}, {"MAILGUN", "api.mailgun.net"},
	} {
		if len(f.named(service[0])) > 0 {
			hosts = append(hosts, service[1])
		}
	}
	return hosts
}

var (
	pinnedVersion = regexp.MustCompile(`(?i)api_?version["']?\s*[:=]\s*["'](20\d\d-\d\d-\d\d(?:\.[a-z]+)?)["']`)
	sdkMajor      = regexp.MustCompile(`(?m)(?:^|["' ])stripe["']?\s*(?:[=~>^]=?|\(|, ["']~>)\s*["'^~]*(\d+)\.|stripe-go/v(\d+)`)
)

// stripeVersion is the API version that the app's code or its SDK is written for, or "" if the newest shapes suit it.
func (f *folder) stripeVersion() string {
	for _, name := range f.holding(pinnedVersion) {
		if strings.Contains(strings.ToLower(f.sources[name]), "stripe") {
			return pinnedVersion.FindStringSubmatch(f.sources[name])[1]
		}
	}
	installed := []string{"node_modules/stripe/cjs/apiVersion.js"}
	for _, pattern := range []string{".venv", "venv"} {
		found, _ := filepath.Glob(filepath.Join(f.dir, pattern, "lib", "*", "site-packages", "stripe", "*api_version.py"))
		for _, path := range found {
			installed = append(installed, strings.TrimPrefix(path, f.dir+string(os.PathSeparator)))
		}
	}
	if version := regexp.MustCompile(`20\d\d-\d\d-\d\d(\.[a-z]+)?`).FindString(f.text(installed...)); version != "" {
		return version
	}
	// The first major version of each SDK that speaks basil.
	for file, basil := range map[string]int{"requirements.txt": 12, "pyproject.toml": 12, "Gemfile.lock": 14, "go.mod": 82} {
		if match := sdkMajor.FindStringSubmatch(f.text(file)); match != nil && !strings.Contains(match[0], ">=") {
			if major, _ := strconv.Atoi(match[1] + match[2]); major < basil {
				return "2024-06-20"
			}
		}
	}
	major, _, _ := strings.Cut(strings.TrimLeft(gjson.Get(f.text("package.json"), "dependencies.stripe").Str, "^~"), ".")
	if number, err := strconv.Atoi(major); err == nil && number < 18 {
		return "2024-06-20"
	}
	return ""
}
