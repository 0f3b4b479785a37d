package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func keysCommand() *cobra.Command {
	var scheme schemeFlags
	cmd := &cobra.Command{
		Use:     "keys",
		Short:   "Make a test secret or private key in a provider's format",
		Long:    "Print a new secret or private key, for --secret. What to configure the receiver with goes to standard error.",
		Example: "  export " + secretVariable + `="$(hookgauge keys --provider discord)"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := scheme.load()
			if err != nil {
				return err
			}
			keys, err := p.Signature.GenerateKeys()
			if err != nil {
				return err
			}
			cmd.PrintErrln(keys.Advice())
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(keys.Signing))
			return err
		},
	}
	scheme.register(cmd, "generic")
	return cmd
}
