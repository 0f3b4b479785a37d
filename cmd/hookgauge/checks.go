package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/suites"
)

func checksCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "checks",
		Short: "List every check",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !asJSON {
				return suites.All().WriteList(cmd.OutOrStdout())
			}
			return printJSON(cmd, suites.All())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each check's source, needs and fix")
	return cmd
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain ID",
		Short: "Say what a check does, why it matters and how to pass it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return suites.All().Explain(cmd.OutOrStdout(), args[0])
		},
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, entry := range suites.All() {
				if strings.HasPrefix(entry.ID, typed) {
					ids = append(ids, cobra.CompletionWithDesc(entry.ID, entry.Title))
				}
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
	}
}
