package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/harness/load"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
)

func loadCommand() *cobra.Command {
	var shared judgeFlags
	var own receiverFlags
	var options load.Options
	cmd := &cobra.Command{
		Use:   "load [URL]",
		Short: "Send a receiver many signed events, and see that none is late, lost or doubled",
		Example: "  hookgauge load http://127.0.0.1:3000/webhooks --rate 500 --duration 30s\n" +
			"  hookgauge load --config hookgauge.yaml --out out",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return shared.judge(cmd, reports.Load, func(given check.Options) (*reports.Report, error) {
				settings, err := own.settings(cmd, args, &shared.targetFlags, given.Masker)
				if err != nil {
					return nil, err
				}
				options.Masker, options.Progress, options.Command = given.Masker, given.Progress, given.Command
				return load.Run(cmd.Context(), settings, options)
			})
		},
	}
	own.register(cmd)
	shared.targetFlags.register(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&options.Duration, "duration", 10*time.Second, "send for this long")
	flags.Float64Var(&options.Rate, "rate", 0, "send `N` requests a second (default: flat out)")
	flags.IntVar(&options.Connections, "connections", 0, "keep up to `N` connections (default 64, or 4 beyond loopback)")
	flags.Float64Var(&options.Duplicates, "duplicates", 0.02, "the `SHARE` of requests that repeat an acknowledged event")
	flags.Float64Var(&options.Forgeries, "forgeries", 0.01, "the `SHARE` of requests that are signed with the wrong key")
	flags.DurationVar(&options.MaxWait, "max-wait", check.DefaultMaxWait, "wait at most this long for the target's backlog")
	flags.BoolVar(&options.Strict, "strict", false, "fail on an unmet SHOULD too")
	flags.BoolVar(&options.AllowRemote, "allow-remote", false, "allow a host that is not loopback")
	flags.StringVar(&shared.out, "out", "", outUsage)
	return cmd
}
