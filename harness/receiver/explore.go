package receiver

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/session"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// Guesses stand in for settings that nobody has written yet.
type Guesses struct {
	// Paths are tried in turn after the configuration's URL, which then has none.
	Paths []string
	// Prepare, if set, returns the prepare control or nil. run runs one with fresh ids.
	Prepare func(tables []outcome.Table, run func(*config.Control) error) *config.Control
}

// Findings are what a first look at a receiver shows.
type Findings struct {
	// Path is the one of the Paths that has a handler, or else empty.
	Path                 string
	Provider, APIVersion string
	// Accepted is set if the target took an event, and Waiting names a table in which that is still stored.
	Accepted   bool
	Waiting    string
	Rehearsals []*Rehearsal
}

// Explore opens a run and plays each flow cleanly. After an error, the findings hold what was found before it.
func Explore(ctx context.Context, cfg config.Receiver, settings scene.Settings, guesses Guesses) (found Findings, err error) {
	r := newRun(ctx, cfg, settings)
	defer r.Close()
	connect := func() (err error) {
		if found.Path, err = r.findPath(guesses.Paths); err != nil {
			return err
		}
		r.Config.URL += config.Template(found.Path)
		return r.connect()
	}
	calibrate := func(own *scene.Scene) {
		s := &Scenario{own, r}
		if guesses.Prepare != nil && r.Watches() {
			s.guessPrepare(guesses.Prepare)
		}
		s.Defer(func() {
			if event := r.Baseline.event; r.Baseline.Answer.Accepted() {
				found.Accepted, found.Waiting = true, r.books.Waiting(event.snapshotOf(s.traces(event)))
			}
		})
		r.calibrate(own)
		found.Provider, found.APIVersion = r.Provider.Name, r.Config.APIVersion
		found.Rehearsals = s.rehearseAll(r.Flows)
	}
	err = r.Open(session.Startup{Prepare: r.prepare, Connect: connect, Calibrate: calibrate})
	return found, err
}

// findPath returns the first path that refuses an unsigned event as a handler does, or else the first that exists.
func (r *Run) findPath(paths []string) (existing string, err error) {
	if len(paths) == 0 {
		return "", nil
	}
	base, err := r.Values.FillURL(r.Config.URL)
	if err != nil {
		return "", err
	}
	for existing == "" {
		for i, path := range paths {
			client, err := wire.NewClient(base+path, r.tls, nil)
			if err != nil {
				continue
			}
			request := &signature.Request{Method: http.MethodPost, URL: base + path, Body: []byte("{}")}
			request.Headers.Add("Content-Type", "application/json")
			// A development server compiles a route when it is first asked for.
			switch status := client.Send(r.RunCtx, request, wire.SendOptions{Timeout: time.Minute}).Status; {
			case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status/100 == 3 || status == 0:
			case status == http.StatusBadRequest || status == http.StatusUnauthorized || i == 0:
				return path, nil
			case existing == "":
				existing = path
			}
		}
		if existing == "" && (!r.Started() || !r.Target.StillBooting(r.RunCtx, http.StatusNotFound)) {
			return "", fmt.Errorf("the app has no handler at %s; give its path with --path", strings.Join(paths[:min(len(paths), 4)], ", "))
		}
	}
	return existing, nil
}

func (s *Scenario) guessPrepare(guess func([]outcome.Table, func(*config.Control) error) *config.Control) {
	// An app may make its tables only when its first request comes.
	fresh := func() *Event { return s.untracked(s.Samples[0].New()) }
	s.Attempt(fresh(), s.WrongKey())
	if err := s.watcher.Read(s.Ctx); err != nil {
		s.Abort(fmt.Errorf("watch: %w", err))
	}
	s.Config.Controls.Prepare = guess(s.watcher.Tables(), func(prepare *config.Control) error {
		_, err := s.Control(prepare).Run(s.Ctx, fresh().values)
		return err
	})
	s.controls.prepare = s.Control(s.Config.Controls.Prepare)
}
