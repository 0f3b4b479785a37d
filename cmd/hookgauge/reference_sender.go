package main

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/reference/queue"
	"github.com/hookgauge/hookgauge/reference/sender"
	"github.com/hookgauge/hookgauge/reports"
)

type referenceSenderFlags struct {
	serviceFlags
	config sender.Config
}

func referenceSenderCommand() *cobra.Command {
	var f referenceSenderFlags
	c := &f.config
	cmd := &cobra.Command{
		Use:   "sender",
		Short: "Take events over an HTTP API and deliver them, signed, to endpoints",
		Example: "  hookgauge reference sender --db deliveries.db\n" +
			`  curl 127.0.0.1:8090/endpoints -d '{"url": "https://example.com/webhooks"}'` + "\n" +
			`  curl 127.0.0.1:8090/events -d '{"type": "invoice.paid", "data": {"id": 7}}'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if c.Provider, c.Queue, err = f.resolve(cmd); err != nil {
				return err
			}
			c.MaxBody, c.UserAgent = int64(f.maxBody), reports.Reference
			return f.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.AllowPrivate, "allow-private", false, "deliver to loopback and private networks too, for local use")
	flags.IntVar(&c.Limit.Concurrency, "concurrency", sender.DefaultConcurrency, "the most attempts at once for each endpoint")
	flags.Float64Var(&c.Limit.Rate, "rate", 0, "attempts a second for each endpoint (default no limit)")
	flags.StringVar(&c.Secret, "secret", "", "`SECRET` for endpoints registered without one (default a new one for each)")
	flags.DurationVar(&c.Overlap, "overlap", sender.DefaultOverlap, "how long an old secret goes on signing after a rotation")
	flags.DurationVar(&c.DisableAfter, "disable-after", sender.DefaultDisableAfter, "how long an endpoint may do nothing but fail")
	f.register(cmd, "127.0.0.1:8090", sender.DefaultProvider, sender.DefaultWorkers)
	return cmd
}

func (f *referenceSenderFlags) run(ctx context.Context) error {
	api := http.NewServeMux()
	site, err := f.operatorSite(ctx, f.listen, api)
	if err != nil {
		return err
	}
	return withDatabase(ctx, f.db.location(), func(db *queue.DB) error {
		s, err := sender.New(ctx, db, f.config)
		if err != nil {
			return err
		}
		api.Handle("/", s.API())
		slog.Info("sending", "url", urlOf(site.Listener), "provider", f.config.Provider.Name, "database", db)
		return f.serve(ctx, s, site)
	})
}
