// Command hookgauge judges webhook receivers, senders and API clients from outside.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/reports"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if status, decided := errors.AsType[exitStatus](err); decided {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "hookgauge:", reports.Plain(err.Error()))
		os.Exit(reports.Errored.ExitCode())
	}
}

// exitStatus ends a command that has already said what it found. Any other error is printed and exits with 2.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "hookgauge",
		Short:             "Find out whether webhook code accepts a forgery, works twice or loses an event",
		Version:           reports.Version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: loadEnvFiles,
	}
	root.AddCommand(
		initCommand(),
		receiverCommand(),
		demoCommand(),
		checksCommand(),
		explainCommand(),
		recallCommand(),
		senderCommand(),
		clientCommand(),
		fuzzCommand(),
		providersCommand(),
		flowsCommand(),
		keysCommand(),
		signCommand(),
		verifyCommand(),
		loadCommand(),
		sendCommand(),
		listenCommand(),
		certifyCommand(),
		certificateCommand(),
		referenceCommand(),
	)
	return root
}

func referenceCommand() *cobra.Command {
	return group("reference", "Run a bundled reference implementation",
		referenceReceiverCommand(), referenceSenderCommand(), referenceClientCommand(), referenceVerifierCommand(),
		deadLettersCommand(), redriveCommand(), advanceCommand(),
	)
}

// group is a command that only holds others. A mistyped one of them is an error, and none shows the help.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
