package main

import (
	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/reference/provider"
)

func referenceVerifierCommand() *cobra.Command {
	var scheme schemeFlags
	cmd := &cobra.Command{
		Use:     "verifier",
		Short:   "Answer the verifier protocol on standard input, for every provider",
		Example: "  hookgauge fuzz --provider stripe --exec 'hookgauge reference verifier'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			custom, err := scheme.load()
			if err != nil {
				return err
			}
			return provider.ServeVerifier(blockingInput(cmd), cmd.OutOrStdout(), custom)
		},
	}
	scheme.register(cmd, "the one that each case names")
	return cmd
}
