package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reports"
)

type verifyFlags struct {
	scheme          schemeFlags
	secret, url, at string
	headers         []string
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Verify a captured request, and name the mistake if it does not verify",
		Long: "FILE, or else standard input, holds one request: HTTP text, a HAR, a curl command, {headers, body} or a line of the verifier protocol.\n" +
			"With --header, it holds only the body.\n" +
			"Exits with 0 if the request verifies and 1 if it does not.",
		Example: "  hookgauge verify request.txt\n  hookgauge verify body.json --header 'Stripe-Signature: t=…,v1=…'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			captured, err := f.read(cmd, append(args, "-")[0])
			if err != nil {
				return err
			}
			verdict, err := f.explain(captured)
			if err != nil {
				return err
			}
			for _, line := range verdict.Lines() {
				fmt.Fprintln(cmd.OutOrStdout(), reports.Plain(line))
			}
			if verdict.Err == nil {
				return nil
			}
			return exitStatus(reports.Failed.ExitCode())
		},
	}
	f.scheme.register(cmd, "found from the request")
	flags := cmd.Flags()
	flags.StringVar(&f.secret, "secret", "", "the signing secret or public key (default $"+secretVariable+")")
	flags.StringVar(&f.url, "url", "", "the `URL` that the provider was given (default: from the request)")
	flags.StringVar(&f.at, "at", "", "judge as of `TIME`, in Unix seconds or RFC 3339 (default now)")
	flags.StringArrayVar(&f.headers, "header", nil, "a header `'K: V'` of the request whose body is FILE")
	return cmd
}

func (f *verifyFlags) read(cmd *cobra.Command, path string) (*provider.Case, error) {
	text, err := readInput(cmd, path)
	if err != nil {
		return nil, err
	}
	if len(f.headers) == 0 {
		return capture.Parse(text)
	}
	captured := &provider.Case{Method: "POST", Body: text}
	return captured, capture.SetHeaders(&captured.Headers, f.headers)
}

// explain judges a capture. Flags beat what a line of the verifier protocol says.
func (f *verifyFlags) explain(captured *provider.Case) (verdict capture.Verdict, err error) {
	key := cmp.Or(f.secret, captured.Key(), secretOf(""))
	if key == "" {
		return verdict, errNoSecret
	}
	now, err := parseClock(f.at)
	if err != nil {
		return verdict, err
	}
	if f.at == "" && captured.Now != 0 {
		now = time.Unix(captured.Now, 0)
	}
	if !provider.IsFile(captured.Provider) {
		f.scheme.provider = cmp.Or(f.scheme.provider, captured.Provider)
	}
	var p *provider.Provider
	if f.scheme.given() {
		if p, err = f.scheme.load(); err != nil {
			return verdict, err
		}
	}
	captured.URL = cmp.Or(f.url, captured.URL)
	return capture.Explain(p, key, captured.Request(), now)
}
