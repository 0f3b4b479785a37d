package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/reference/provider"
)

func providersCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "providers [NAME]",
		Short:   "List the built-in providers, or print the file of one",
		Example: "  hookgauge providers\n  hookgauge providers stripe > my-scheme.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			if len(args) == 1 && !asJSON {
				source, err := provider.Source(args[0])
				fmt.Fprintf(out, "%s", source)
				return err
			}
			if len(args) == 0 {
				args = provider.Names()
			}
			var summaries []provider.Summary
			for _, name := range args {
				p, err := provider.Load(name)
				if err != nil {
					return err
				}
				summaries = append(summaries, p.Summary())
			}
			if asJSON {
				return printJSON(cmd, summaries)
			}
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tALGORITHM\tSIGNS")
			for _, s := range summaries {
				fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, s.Algorithm, s.Signs)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with more detail")
	return cmd
}
