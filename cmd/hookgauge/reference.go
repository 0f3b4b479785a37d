package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"modernc.org/sqlite"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/service"
	"github.com/hookgauge/hookgauge/reports"
)

const (
	databaseVariable = "HOOKGAUGE_DB"
	tokenVariable    = "HOOKGAUGE_TOKEN"
	defaultDatabase  = "hookgauge.db"
)

// databaseFlag is --db.
type databaseFlag struct{ given string }

func (f *databaseFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.given, "db", "", "SQLite `FILE` or postgres:// URL (default $"+databaseVariable+", or "+defaultDatabase+")")
}

func (f *databaseFlag) location() string {
	return cmp.Or(f.given, os.Getenv(databaseVariable), defaultDatabase)
}

// serviceFlags are those that the reference receiver and sender share.
type serviceFlags struct {
	db                             databaseFlag
	listen, provider, headerPrefix string
	token, alertURL                string
	maxBody                        config.Size
	grace                          time.Duration
	options                        queue.Options
	jitter                         bool
}

func (f *serviceFlags) register(cmd *cobra.Command, listen, providerName string, workers int) {
	flags, o, retry := cmd.Flags(), &f.options, queue.DefaultRetry()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", listen, "`ADDRESS` to serve on: HOST:PORT, or the path of a Unix socket")
	f.db.register(cmd)
	flags.StringVar(&f.provider, "provider", providerName, "a built-in provider's `NAME`, or a provider file")
	flags.StringVar(&f.headerPrefix, "header-prefix", "", "`PREFIX` in place of X-Webhook, for the provider generic")
	flags.StringVar(&f.token, "token", "", "bearer `TOKEN` for the operator's API, needed off loopback (default $"+tokenVariable+")")
	flags.StringVar(&f.alertURL, "alert-url", "", "`URL` that is told of each dead letter")
	flags.Func("max-body", "largest request body, a `SIZE` such as 1MiB", func(text string) error { return f.maxBody.UnmarshalText([]byte(text)) })
	flags.IntVar(&o.Retry.Attempts, "retry-attempts", retry.Attempts, "attempts in all, the first included")
	flags.DurationVar(&o.Retry.First, "retry-first", retry.First, "wait after the first attempt")
	flags.Float64Var(&o.Retry.Factor, "retry-factor", retry.Factor, "by which each wait grows")
	flags.DurationVar(&o.Retry.Max, "retry-max", retry.Max, "longest wait")
	flags.BoolVar(&f.jitter, "retry-jitter", true, "wait a random time from half of each wait to all of it")
	flags.DurationVar(&o.Timeout, "timeout", queue.DefaultTimeout, "limit on one attempt")
	flags.DurationVar(&o.Lease, "lease", queue.DefaultLease, "how long work stays with a process that has died")
	flags.IntVar(&o.Workers, "workers", workers, "the most attempts at once")
	flags.DurationVar(&o.Retention, "retention", queue.DefaultRetention, "how long event ids and logged attempts are kept")
	flags.StringVar(&o.Name, "queue", "", "`NAME` that keeps this service apart from others in the database")
	flags.DurationVar(&f.grace, "grace", 8*time.Second, "how long a polite stop waits for running work")
}

// resolve turns the flags into a provider and queue options.
func (f *serviceFlags) resolve(cmd *cobra.Command) (*provider.Provider, queue.Options, error) {
	slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	f.token = cmp.Or(f.token, os.Getenv(tokenVariable))
	options := f.options
	options.Retry.NoJitter = !f.jitter
	if err := refuseBlankFlags(cmd); err != nil {
		return nil, options, err
	}
	if f.headerPrefix != "" && !cmd.Flags().Changed("provider") {
		f.provider = provider.Generic
	}
	p, err := (&schemeFlags{f.provider, f.headerPrefix}).load()
	if err != nil {
		return nil, options, err
	}
	if f.alertURL != "" {
		if options.Alert, err = service.AlertTo(f.alertURL); err != nil {
			return nil, options, fmt.Errorf("--alert-url: %w", err)
		}
	}
	return p, options, nil
}

// withDatabase opens a database for as long as use runs.
func withDatabase(ctx context.Context, location string, use func(*queue.DB) error) error {
	db, err := queue.Open(ctx, location)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

// operatorSite listens for the operator. Its handler is given later, so that a
// wrong address or a missing token is reported before any work starts.
func (f *serviceFlags) operatorSite(ctx context.Context, address string, handler *http.ServeMux) (service.Site, error) {
	listener, err := service.Listen(ctx, address)
	if err != nil {
		return service.Site{}, err
	}
	site, err := service.Protect(listener, f.token, handler)
	if err != nil {
		return site, errors.Join(fmt.Errorf("%w: set %s or --token", err, tokenVariable), listener.Close())
	}
	return site, nil
}

func (f *serviceFlags) serve(ctx context.Context, worker service.Worker, sites ...service.Site) error {
	_, _ = sqlite.Fdatasync(true) // as durable as fsync and quicker, where the system has it
	go tuneCollector(ctx)
	for i, site := range sites {
		sites[i].Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Server", reports.Reference)
			site.Handler.ServeHTTP(w, r)
		})
	}
	return service.Run(ctx, worker, f.grace, sites...)
}

func urlOf(listener net.Listener) string {
	if address := listener.Addr(); address.Network() == "unix" {
		return "unix:" + address.String()
	}
	return "http://" + listener.Addr().String()
}
