package main

import (
	"cmp"
	"errors"
	"io"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/internal/textfile"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/reference/signature"
)

// schemeFlags choose a provider for the commands that read no configuration file.
type schemeFlags struct{ provider, headerPrefix string }

func (f *schemeFlags) register(cmd *cobra.Command, fallback string) {
	cmd.Flags().StringVar(&f.provider, "provider", "", "a built-in provider's `NAME`, or a provider file (default "+fallback+")")
	cmd.Flags().StringVar(&f.headerPrefix, "header-prefix", "", "put `PREFIX` in place of X-Webhook in the generic provider's headers")
}

func (f *schemeFlags) given() bool { return *f != schemeFlags{} }

func (f *schemeFlags) load() (*provider.Provider, error) {
	p, err := provider.Load(cmp.Or(f.provider, provider.Generic))
	if err != nil {
		return nil, err
	}
	return p.WithHeaderPrefix(f.headerPrefix)
}

var errNoSecret = errors.New("give --secret, or set " + secretVariable)

// maxInput holds the largest event of any provider, even in base64.
const maxInput = 64 << 20

// readInput reads a text file, or standard input for "-".
func readInput(cmd *cobra.Command, path string) ([]byte, error) {
	if path != "-" {
		return textfile.Read(path, maxInput)
	}
	return textfile.ReadFrom("standard input", blockingInput(cmd), maxInput)
}

// blockingInput returns standard input, and lets signals end the process again: a read ignores the context.
func blockingInput(cmd *cobra.Command) io.Reader {
	signal.Reset()
	return cmd.InOrStdin()
}

// parseClock reads the value of --at.
func parseClock(text string) (time.Time, error) {
	if text == "" {
		return time.Now(), nil
	}
	for _, unit := range []signature.Unit{signature.Seconds, signature.RFC3339} {
		if at, err := unit.Parse(text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("--at takes Unix seconds, or a time such as 2026-01-01T00:00:00Z")
}
