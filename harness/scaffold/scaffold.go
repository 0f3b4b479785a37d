// Package scaffold writes a project's first configuration file.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/internal/jsondata"
	"github.com/hookgauge/hookgauge/reference/provider"
)

const (
	exampleURL  = "http://127.0.0.1:3000/webhooks"
	urlVariable = "WEBHOOK_URL"
)

//go:embed *.tmpl
var templates embed.FS

// draft is what the file says. It holds no credential, since the file is meant to be committed.
type draft struct {
	URL, Route, Provider, HeaderPrefix, Event, CAFile, Database string
	AllowLiveMode                                               bool
	// Headers gives the variable that holds each header's value.
	Headers map[string]string
}

// Options are what the user has said.
type Options struct {
	// File is the path to write, in the app's folder.
	File string
	// Replace allows a file that exists to be replaced.
	Replace bool
	// Path is the handler's path in an app that is to be started, if the user knows it.
	Path   string
	Masker *mask.Masker
	// Say shows a line, and Ask a question. Both get masked text.
	Say func(string)
	Ask func(question string) bool
}

func (o Options) say(format string, args ...any) { o.Say(o.Masker.Text(fmt.Sprintf(format, args...))) }

// Write looks at the app's folder, tries the receiver, and writes a file for it. A receiver that does not work
// yet is no error.
func Write(ctx context.Context, settings config.Receiver, o Options) error {
	if _, err := os.Lstat(o.File); !o.Replace && !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("%s exists already; --force replaces it", o.File))
	}
	address, err := wire.ParseURL(cmp.Or(string(settings.URL), exampleURL))
	if err != nil {
		return err
	}
	if o.Path != "" && (settings.URL != "" || !plainPath.MatchString(o.Path)) {
		return errors.New("--path is a path alone, such as /webhooks, and takes the place of a URL")
	}
	if _, err := provider.Load(cmp.Or(settings.Provider, provider.Generic)); err != nil {
		return err
	}
	f, err := readFolder(filepath.Dir(o.File))
	if err != nil {
		return err
	}
	d, notes := newDraft(f.dir, address, settings, o.Masker)
	d.Database = cmp.Or(f.sqliteFile(), "app.db")
	text, err := newApp(f, d, settings, o).describe(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	for _, note := range notes {
		o.say("%s", note)
	}
	return os.WriteFile(o.File, text, 0o644) //nolint:gosec // it holds no secret
}

var plainPath = regexp.MustCompile(`^/[\w./~-]*$`)

func render[T any](name string, data T) ([]byte, error) {
	list := func(items []string) string {
		quoted := make([]string, len(items))
		for i, item := range items {
			quoted[i] = jsondata.Quote(item)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	var text bytes.Buffer
	err := template.Must(template.New("").Funcs(template.FuncMap{"quote": jsondata.Quote, "list": list}).ParseFS(templates, "*.tmpl")).ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

func newDraft(dir string, address *url.URL, settings config.Receiver, masker *mask.Masker) (d draft, notes []string) {
	d = draft{
		URL: address.String(), Route: address.EscapedPath(), Provider: settings.Provider, HeaderPrefix: settings.HeaderPrefix,
		Event: from(dir, settings.Event), CAFile: from(dir, settings.CAFile), AllowLiveMode: settings.AllowLiveMode,
		Headers: map[string]string{},
	}
	if provider.IsFile(d.Provider) {
		d.Provider = from(dir, d.Provider)
	}
	if masker.Text(d.URL) != d.URL {
		d.URL, d.Route = "${"+urlVariable+"}", masker.Text(d.Route)
		notes = append(notes, "The URL holds a credential, so the file reads it from $"+urlVariable+".")
	}
	for name := range settings.Headers {
		d.Headers[name] = "WEBHOOK_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
		notes = append(notes, fmt.Sprintf("The file reads the %s header from $%s.", name, d.Headers[name]))
	}
	slices.Sort(notes)
	return d, notes
}

// look finds the provider whose events the receiver takes, and says what it saw.
func look(ctx context.Context, settings config.Receiver, masker *mask.Masker) (found, note string) {
	if settings.URL == "" {
		return "", "No URL was given, so put your receiver's in the file."
	}
	run, err := receiver.Open(ctx, settings, scene.Settings{Masker: masker})
	if err != nil {
		return "", "The receiver does not take events yet: " + masker.Text(err.Error())
	}
	defer run.Close()
	switch {
	case !run.HasKey:
		return "", "The receiver answers. With its secret in $" + config.Secret + ", a run finds its provider."
	case run.Baseline.Unverified:
		return "", "The receiver answers 2xx even to a forged event, so its provider cannot be told; name it in the file."
	default:
		return run.Provider.Name, fmt.Sprintf("The receiver takes %s events. The secret is not saved: keep it in $%s.", run.Provider.Name, config.Secret)
	}
}

// from spells a path of the working folder as seen from dir.
func from(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	dir, _ = filepath.Abs(dir) // without a working folder, Rel fails too
	absolute, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(dir, absolute); err == nil {
		return relative
	}
	return path
}
