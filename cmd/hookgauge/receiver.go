package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/receiver"
)

func receiverCommand() *cobra.Command {
	var shared judgeFlags
	var own receiverFlags
	cmd := &cobra.Command{
		Use:   "receiver [URL]",
		Short: "Judge a webhook receiver",
		Long: "Plays a provider against a receiver, and shows whether it can be forged, replayed or broken.\n" +
			"With controls or a downstream in " + config.DefaultName + " it also shows duplicated and lost events.",
		Example: "  HOOKGAUGE_SECRET=whsec_... hookgauge receiver http://127.0.0.1:3000/webhooks",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return shared.judge(cmd, reports.Receiver, func(options check.Options) (*reports.Report, error) {
				settings, err := own.settings(cmd, args, &shared.targetFlags, options.Masker)
				if err != nil {
					return nil, err
				}
				if len(settings.Watch) > 0 && os.Getenv("GOGC") == "" {
					debug.SetGCPercent(30) // such a run keeps much, and mostly waits
				}
				return receiver.Plan(settings, options).Run(cmd.Context()), nil
			})
		},
	}
	own.register(cmd)
	shared.register(cmd)
	return cmd
}

// receiverFlags say how to speak to a receiver.
type receiverFlags struct {
	provider, secret, event, headerPrefix string
	allowLiveMode                         bool
}

func (f *receiverFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "", "sign as the provider `NAME`, or as a provider file describes (default: find out)")
	flags.StringVar(&f.secret, "secret", "", "the signing `SECRET`; $"+secretVariable+" keeps it out of the process list")
	flags.StringVar(&f.event, "event", "", "make events from the sample in `FILE`, or from a folder of samples")
	flags.StringVar(&f.headerPrefix, "header-prefix", "", "replace X-Webhook in the headers of the provider generic with `PREFIX`")
	flags.BoolVar(&f.allowLiveMode, "allow-live-mode", false, "send a sample that is marked as a live-mode event")
}

// settings is the configuration's receiver section under the environment, the flags and the URL argument.
func (f *receiverFlags) settings(cmd *cobra.Command, args []string, target *targetFlags, masker *mask.Masker) (config.Receiver, error) {
	address, err := urlArgument(args)
	if err != nil {
		return config.Receiver{}, err
	}
	secret := secretOf(f.secret)
	file, err := target.load(cmd, config.ReceiverSection, masker, overrides{
		"url": address, "secret": secret, "provider": f.provider, "event": f.event, "header_prefix": f.headerPrefix,
	})
	if err != nil {
		return config.Receiver{}, err
	}
	settings := file.Receiver
	settings.URL = cmp.Or(config.Template(address), settings.URL)
	settings.Provider, settings.Secret = cmp.Or(f.provider, settings.Provider), cmp.Or(secret, settings.Secret)
	settings.Event, settings.HeaderPrefix = cmp.Or(f.event, settings.Event), cmp.Or(f.headerPrefix, settings.HeaderPrefix)
	settings.AllowLiveMode = settings.AllowLiveMode || f.allowLiveMode
	return settings, target.override(&settings.Headers, &settings.TLS)
}
