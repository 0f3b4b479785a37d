package receiver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/database"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/tap"
	"github.com/hookgauge/hookgauge/harness/watch"
	"github.com/hookgauge/hookgauge/harness/wire"
)

// watching is the run's view into the target's databases and mail.
type watching struct {
	// watcher is nil if there is nothing to watch.
	watcher   *watch.Watcher
	unwatched bool
	sinks     []*watch.Sink
	books     outcome.Books
	// lone is the baseline as a clean play, once it is known.
	lone *outcome.Clean
}

// Watches reports whether the run sees rows or mails.
func (r *Run) Watches() bool { return r.watcher != nil && !r.unwatched }

// countsByWatch reports whether watch, and no control, counts a lone event's effects.
func (r *Run) countsByWatch() bool { return r.Watches() && r.controls.effects == nil }

func isSink(entry config.Watched) bool {
	return strings.EqualFold(strings.TrimSpace(string(entry.URL)), "smtp")
}

// hasNoRows reports whether the address is that of a server which is only tapped. Redis is one even where no tap is linked.
func hasNoRows(address string) bool {
	_, err := database.Parse(address, "")
	return errors.Is(err, database.ErrUnknown) &&
		(tap.Supports(address) || strings.HasPrefix(address, "redis") || strings.HasPrefix(address, "valkey"))
}

// prepareWatch opens the mail sinks, and gives the entries to the target and the controls.
func (r *Run) prepareWatch() error {
	r.books.Ignore, r.Values.Watch = r.Config.Ignore, map[string]config.Template{}
	for name, entry := range r.Config.Watch {
		if r.Values.Watch[name] = entry.URL; !isSink(entry) {
			if err := r.refuseRemote(entry); err != nil {
				return entry.Origin.Errorf("%w", err)
			}
			continue
		}
		if entry.Listen == "" && r.Config.Start == nil {
			return entry.Origin.Errorf("a target that is already running must know where to send its mail; write {url: smtp, listen: 127.0.0.1:2525}")
		}
		ownHost, _, _ := net.SplitHostPort(r.Route.Listen)
		sink, err := r.watch().ListenForMail(r.RunCtx, name, cmp.Or(entry.Listen, net.JoinHostPort(cmp.Or(ownHost, "127.0.0.1"), "0")), r.Steps)
		if err != nil {
			return entry.Origin.Errorf("%w", err)
		}
		r.sinks = append(r.sinks, sink)
		r.Values.Watch[name] = config.Template("smtp://" + net.JoinHostPort(cmp.Or(r.Route.Host, "127.0.0.1"), sink.Port()))
	}
	return nil
}

func (r *Run) watch() *watch.Watcher {
	if r.watcher == nil {
		r.watcher = watch.New()
	}
	return r.watcher
}

// refuseRemote comes before the target is started with such a database. An address that is not known yet is the run's own.
func (r *Run) refuseRemote(entry config.Watched) error {
	values := r.Values
	values.Watch = nil
	source, _ := values.Database(entry.URL, entry.Origin.Dir)
	for _, host := range source.Hosts() {
		if !r.AllowRemote && !wire.IsLoopback(host) {
			return fmt.Errorf("the database at %s is not on this machine, and the run will fill it with test data; say --allow-remote if that is meant", host)
		}
	}
	return nil
}

// connectWatch comes once the target is up, and has made its tables.
func (r *Run) connectWatch() error {
	values := r.Values
	values.Watch = nil
	entries := map[string]config.Watched{}
	maps.Copy(entries, r.Config.Watch)
	for binding := range values.D1 {
		named := config.Watched{URL: config.Template("d1:" + binding)}
		if !slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(entry config.Watched) bool { return entry.URL == named.URL }) {
			entries["d1:"+binding] = named
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		address, _ := values.Fill(entry.URL) // Database reports what it lacks
		if isSink(entry) || hasNoRows(address) {
			continue
		}
		locate := func() database.Source {
			source, _ := values.Database(entry.URL, entry.Origin.Dir)
			return source
		}
		_, err := values.Database(entry.URL, entry.Origin.Dir)
		if errors.Is(err, database.ErrUnknown) {
			return entry.Origin.Errorf("must be smtp, a redis:// URL or a database, which %w", database.ErrUnknown)
		}
		if err == nil {
			err = r.watch().Add(r.RunCtx, name, locate)
		}
		if err != nil {
			return entry.Origin.Errorf("cannot watch the database: %w", err)
		}
	}
	return nil
}

func (w *watching) closeWatch() {
	for _, sink := range w.sinks {
		sink.Close()
	}
	if w.watcher != nil {
		w.watcher.Close()
	}
}
