package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/signature"
)

func signCommand() *cobra.Command {
	var scheme schemeFlags
	var draft capture.Draft
	var secret, at string
	var headersOnly bool
	cmd := &cobra.Command{
		Use:   "sign [FILE]",
		Short: "Print a signed request, as a provider would send it",
		Long:  "Sign the body in FILE (- for standard input), or else a fresh sample event, and print the HTTP request.",
		Example: "  hookgauge sign event.json --provider stripe\n" +
			"  hookgauge sign event.json --provider github --headers-only | curl -H @- --data-binary @event.json localhost:3000/hooks",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if draft.Secret = secretOf(secret); draft.Secret == "" {
				return errNoSecret
			}
			if draft.Provider, err = scheme.load(); err != nil {
				return err
			}
			if draft.At, err = parseClock(at); err != nil {
				return err
			}
			if _, err := wire.ParseURL(cmp.Or(draft.URL, capture.ExampleURL)); err != nil {
				return err
			}
			if len(args) == 1 {
				if draft.Body, err = readInput(cmd, args[0]); err != nil {
					return err
				}
			}
			var request *signature.Request
			if request, err = draft.Sign(); err != nil {
				return err
			}
			text := capture.Format(request)
			if headersOnly {
				if text, err = draft.HeaderLines(request); err != nil {
					return fmt.Errorf("--headers-only: %w", err)
				}
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	scheme.register(cmd, "generic")
	flags := cmd.Flags()
	flags.StringVar(&secret, "secret", "", "the signing secret or private key (default $"+secretVariable+")")
	flags.StringVar(&draft.URL, "url", "", "the `URL` that the provider was given; needed where it is signed")
	flags.StringVar(&draft.ID, "id", "", "the event `ID` (default: the body's, or a fresh one)")
	flags.StringVar(&at, "at", "", "sign as of `TIME`, in Unix seconds or RFC 3339 (default now)")
	flags.StringArrayVar(&draft.Headers, "header", nil, "add or replace the header `'K: V'`")
	flags.BoolVar(&headersOnly, "headers-only", false, "print only the header lines, for curl -H @-")
	return cmd
}
