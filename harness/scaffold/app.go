package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/flow/builtin"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/standin"
	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reference/provider"
)

const startedURL = "http://127.0.0.1:${" + config.Port + "}"

// app is the draft of a file that watches an app, or starts it.
type app struct {
	draft
	Start           bool
	Launch          launch
	EnvFiles, Hosts []string
	Watch, Env      map[string]string
	APIVersion      string
	// Prepare is a statement for the database at DSN, which is switched on if it Prepares.
	Prepare, DSN string
	Prepares     bool
	Flows        []listedFlow

	Options
	folder   *folder
	stores   stores
	settings config.Receiver
	paths    []string
	// guessed is the variable for the secret, if the app was not seen to read it.
	guessed string
}

type listedFlow struct {
	Name, Expect string
	Idle         bool
}

func newApp(f *folder, d draft, settings config.Receiver, o Options) *app {
	a := &app{draft: d, Options: o, folder: f, stores: f.stores(), settings: settings, EnvFiles: f.envFiles}
	a.Watch, a.DSN = a.stores.watch, a.stores.watch[a.stores.main]
	if settings.URL == "" {
		a.Launch = f.launch()
	}
	if a.Start = a.Launch.found(); a.Launch.Wrangler {
		a.Watch, a.EnvFiles, a.stores = nil, nil, stores{}
	}
	if !a.Start {
		// A running app would not know of the mail sink.
		maps.DeleteFunc(a.Watch, func(_, address string) bool { return address == "smtp" })
	}
	return a
}

// describe tries the app, and returns the file's text.
func (a *app) describe(ctx context.Context) ([]byte, error) {
	if a.Start {
		a.survey()
	}
	allowed := len(a.stores.remote) == 0 || !a.Start && a.settings.URL == "" ||
		a.Ask(fmt.Sprintf("The app's data is at %s, which is not this machine. Send test events, which will add rows there?", strings.Join(a.stores.remote, " and ")))
	switch {
	case !allowed:
		a.say("No event was sent. Point the app at a database on this machine, or say --allow-remote.")
	case a.Start:
		a.try(ctx)
	default:
		found, note := look(ctx, a.settings, a.Masker)
		a.say("%s", note)
		a.Provider = cmp.Or(a.Provider, found)
		if found != "" && a.stores.main != "" && a.hasFlows() && a.tryRunning(ctx) {
			return render("app.yaml.tmpl", a)
		}
	}
	if a.Start {
		return render("app.yaml.tmpl", a)
	}
	return render("hookgauge.yaml.tmpl", a.draft)
}

func (a *app) hasFlows() bool { return slices.Contains(builtin.Providers(), a.Provider) }

// hasCustomers reports whether the provider's events are about a customer whom the app must know already.
func (a *app) hasCustomers() bool { return a.Provider == "stripe" || a.Provider == "paddle" }

// survey fills in what the folder says about an app that is to be started.
func (a *app) survey() {
	f := a.folder
	if found := f.providers(); a.Provider == "" && a.HeaderPrefix == "" && len(found) > 0 {
		a.Provider = found[0].Name
	}
	p, _ := provider.Load(cmp.Or(a.settings.Provider, a.Provider, provider.Generic)) // Write has loaded the user's
	a.paths = []string{a.Path}
	if a.Path == "" {
		a.paths = f.routes(p.Name, f.handlersOf(p))
	}
	a.URL, a.Hosts, a.Env = startedURL+a.paths[0], append(standin.Hosts(p), f.mailHosts()...), f.madeUpKeys(p.Name)
	if p.Name == "stripe" {
		a.APIVersion = f.stripeVersion()
	}
	maps.Copy(a.Env, a.stores.env)
	if !a.Launch.Wrangler {
		a.Env["PORT"] = reference(config.Port)
	}
	secrets := f.secretVariables(p.Name)
	if len(secrets) == 0 {
		a.guessed = strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString(p.Name, "_")) + "_WEBHOOK_SECRET"
		secrets = []string{a.guessed}
		a.say("The variable that holds the signing secret was not found, so %s is a guess.", a.guessed)
	}
	for _, name := range secrets {
		a.Env[name] = reference(config.Secret)
	}
	delete(a.Env, config.Secret)
	start := cmp.Or(a.Launch.Procfile, strings.TrimSuffix(a.Launch.Web+", and "+a.Launch.Worker, ", and "), "wrangler")
	a.say("provider  %s\nstart     %s", cmp.Or(a.Provider, "not found in the code"), start)
	if len(a.Watch) > 0 {
		a.say("watch     %s", strings.Join(slices.Sorted(maps.Keys(a.Watch)), ", "))
	}
	if a.Launch.Caveat != "" {
		a.say("%s", a.Launch.Caveat)
	}
}

// explore runs the file as it stands.
func (a *app) explore(ctx context.Context, guesses receiver.Guesses) (receiver.Findings, error) {
	text, err := render("app.yaml.tmpl", a)
	if err != nil {
		return receiver.Findings{}, err
	}
	file, err := config.Parse(a.File, text, config.ReceiverSection, "url", "headers")
	if err != nil {
		return receiver.Findings{}, err
	}
	cfg := file.Receiver
	cfg.URL, cfg.Secret, cfg.Headers = cmp.Or(a.settings.URL, startedURL), a.settings.Secret, a.settings.Headers
	if a.DSN != "" && a.hasCustomers() && a.Event == "" {
		guesses.Prepare = func(tables []outcome.Table, run func(*config.Control) error) *config.Control {
			a.Prepare, a.Prepares = insertOwner(tables, a.stores.mysql, func(query string) error { return run(sqlControl(a.DSN, query, file.Dir)) })
			if !a.Prepares {
				return nil
			}
			return sqlControl(a.DSN, a.Prepare, file.Dir)
		}
	}
	return receiver.Explore(ctx, cfg, scene.Settings{Masker: a.Masker, AllowRemote: len(a.stores.remote) > 0}, guesses)
}

// try starts the app. Whatever goes wrong, the file is worth writing.
func (a *app) try(ctx context.Context) {
	a.say("Starting the app, and sending it test events.")
	found, err := a.explore(ctx, receiver.Guesses{Paths: a.paths})
	if found.Path != "" {
		a.URL = startedURL + found.Path
		a.say("path      %s", found.Path)
	}
	a.Provider, a.APIVersion = cmp.Or(a.Provider, found.Provider), cmp.Or(found.APIVersion, a.APIVersion)
	if err == nil {
		a.show(found.Rehearsals)
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	a.say("The app does not work with this file yet: %v", err)
	switch {
	case found.Accepted && found.Waiting == "":
		a.offerPrepare()
	case !found.Accepted && a.guessed != "":
		a.say("Under start.env in the file, put the app's own variable for the signing secret in place of %s.", a.guessed)
	}
}

// tryRunning reports whether watch has seen the flows do anything in an app that is running.
func (a *app) tryRunning(ctx context.Context) bool {
	found, err := a.explore(ctx, receiver.Guesses{})
	if err != nil {
		a.say("The built-in flows were not seen to change %s, so the file does not watch it.", a.DSN)
		return false
	}
	a.show(found.Rehearsals)
	return true
}

func (a *app) offerPrepare() {
	if a.Prepares || a.DSN == "" || !a.hasCustomers() {
		return
	}
	a.Prepare = cmp.Or(a.Prepare, "insert into users (id, email, customer_id) values ("+user+", "+email+", "+customer+")")
	a.say("If the app ignores customers whom it does not know, complete controls.prepare in the file and switch it on.")
}

// show prints what each type of event did, and lists the flows with what they ended with.
func (a *app) show(rehearsals []*receiver.Rehearsal) {
	var types []string
	did := map[string][]string{}
	for _, r := range rehearsals {
		for i, step := range r.Flow.Steps {
			if !slices.Contains(types, step.Type) {
				types = append(types, step.Type)
			}
			if r.Refused != nil && r.Refused.Step == i {
				did[step.Type] = append(did[step.Type], fmt.Sprint("refused: the app ", r.Refused.Last.Answer))
				break
			}
			did[step.Type] = append(did[step.Type], r.Clean.Did(i)...)
			if failed := r.Failed[i]; failed != "" {
				did[step.Type] = append(did[step.Type], failed)
			}
		}
		if builtin.Claims(r.Flow.Name) {
			a.Flows = append(a.Flows, listed(r))
		}
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, kind := range types {
		const most = 4
		effects := slices.Compact(slices.Sorted(slices.Values(did[kind])))
		if len(effects) > most {
			effects = append(effects[:most], fmt.Sprintf("and %d more", len(effects)-most))
		}
		fmt.Fprintf(table, "  %s\t%s\n", kind, cmp.Or(strings.Join(effects, ", "), "nothing"))
	}
	if _ = table.Flush(); len(types) > 0 { // a builder takes everything
		a.say("\nWhat each type of event did:\n%s", &text)
	}
	switch {
	case a.Prepares:
		a.say("Before each play, controls.prepare adds a user to the app's database.")
	case a.Prepare != "":
		// More flows may have an effect once there is a user, so none is left out.
		a.Flows = nil
		a.offerPrepare()
	}
	if !slices.ContainsFunc(a.Flows, func(f listedFlow) bool { return !f.Idle }) {
		a.Flows = nil
	}
	a.expectNothing(rehearsals)
}

// expectNothing gives each flow that had no effect the expect without which it could not be named.
func (a *app) expectNothing(rehearsals []*receiver.Rehearsal) {
	for i, f := range a.Flows {
		if !f.Idle {
			continue
		}
		a.Flows[i].Expect = "{calls: 0}"
		own := rehearsals[i].Clean.After(len(rehearsals[i].Flow.Steps))
		for _, other := range slices.Backward(rehearsals) {
			for _, key := range slices.Sorted(maps.Keys(other.Clean.Expectations())) {
				if _, empty := (outcome.Measure{Table: key}).Holds(own, "0"); empty && plainWord.MatchString(key) && !strings.Contains(key, ".") {
					a.Flows[i].Expect = "{" + key + ": 0}"
				}
			}
		}
	}
}

var plainWord = regexp.MustCompile(`^\w[\w.]*$`)

func listed(r *receiver.Rehearsal) listedFlow {
	f := listedFlow{Name: r.Flow.Name, Idle: r.Refused == nil && len(r.Effectful()) == 0}
	if r.Refused != nil {
		return f
	}
	plain := func(text string) string {
		if plainWord.MatchString(text) {
			return text
		}
		return jsondata.Quote(text)
	}
	var entries []string
	expected := r.Clean.Expectations()
	for _, key := range slices.Sorted(maps.Keys(expected)) {
		entries = append(entries, plain(key)+": "+plain(expected[key]))
	}
	if len(entries) > 0 {
		f.Expect = "{" + strings.Join(entries, ", ") + "}"
	}
	return f
}
