package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/errgroup"

	"github.com/hookgauge/hookgauge/reference/partner"
	"github.com/hookgauge/hookgauge/reference/service"
	"github.com/hookgauge/hookgauge/reports"
)

// referenceClient is the flags of `reference client`, and the client that they describe.
type referenceClient struct {
	config        partner.Config
	credentials   clientcredentials.Config
	cacheDir, key string
	http.Client
}

func referenceClientCommand() *cobra.Command {
	var c referenceClient
	cmd := &cobra.Command{
		Use:   "client",
		Short: "Call an API with timeouts, safe retries, limits and a cache",
		Example: "  hookgauge reference client read http://127.0.0.1:9000/prices --cache .cache\n" +
			`  hookgauge reference client write http://127.0.0.1:9000/charges '{"amount": 100}' --key order-7`,
		Args:              cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return c.open(cmd) },
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	write := &cobra.Command{
		Use: "write URL JSON", Short: "POST a body and print the answer", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.call(cmd.Context(), http.MethodPost, args[0], args[1], cmd.OutOrStdout())
		},
	}
	write.Flags().StringVar(&c.key, "key", "", "idempotency `KEY`; without one, a write that may have happened is not retried")
	cmd.AddCommand(write, &cobra.Command{
		Use: "read URL", Short: "GET a URL and print the answer", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.call(cmd.Context(), http.MethodGet, args[0], "", cmd.OutOrStdout())
		},
	}, &cobra.Command{
		Use: "fan-out URL COUNT", Short: "GET URL/1 to URL/COUNT side by side", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return c.fanOut(cmd.Context(), args[0], args[1]) },
	})

	flags, defaults := cmd.PersistentFlags(), partner.Defaults()
	flags.DurationVar(&c.config.Timeout, "timeout", defaults.Timeout, "limit on one attempt")
	flags.IntVar(&c.config.Attempts, "retry-attempts", defaults.Attempts, "attempts in all, the first included")
	flags.DurationVar(&c.config.First, "retry-first", defaults.First, "step after the first attempt, which then doubles")
	flags.DurationVar(&c.config.Max, "retry-max", defaults.Max, "longest step")
	flags.IntVar(&c.config.MaxConnections, "max-connections", defaults.MaxConnections, "calls at once")
	flags.Float64Var(&c.config.Rate, "rate", 0, "attempts a second (default no limit)")
	flags.StringVar(&c.cacheDir, "cache", "", "keep answers for their max-age in `DIR`")
	flags.StringVar(&c.credentials.TokenURL, "token-url", "", "`URL` that grants OAuth 2 tokens for --client-id and $"+secretVariable)
	flags.StringVar(&c.credentials.ClientID, "client-id", "", "the OAuth 2 client's `ID`")
	return cmd
}

func (c *referenceClient) open(cmd *cobra.Command) (err error) {
	if err := refuseBlankFlags(cmd); err != nil {
		return err
	}
	if c.credentials.TokenURL != "" {
		c.credentials.ClientSecret, c.config.Token = os.Getenv(secretVariable), c.credentials.Token
	}
	if c.cacheDir != "" {
		if c.config.Cache, err = partner.FolderCache(c.ownCache()); err != nil {
			return fmt.Errorf("--cache: %w", err)
		}
	}
	// Following a 302 would turn a write into a read, and report it done.
	c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.Transport, err = partner.New(c.config)
	return err
}

// ownCache is a folder for each set of credentials, so that no client gets the answers to another.
func (c *referenceClient) ownCache() string {
	if c.credentials.TokenURL == "" {
		return c.cacheDir
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", c.credentials.TokenURL, c.credentials.ClientID, c.credentials.ClientSecret))
	return filepath.Join(c.cacheDir, hex.EncodeToString(sum[:16]))
}

func (c *referenceClient) fanOut(ctx context.Context, url, count string) error {
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 {
		return fmt.Errorf("COUNT is %q; want a positive whole number", count)
	}
	base, err := service.ParseURL(url)
	if err != nil {
		return fmt.Errorf("URL: %w", err)
	}
	var reads errgroup.Group
	reads.SetLimit(1024)
	for i := range n {
		reads.Go(func() error {
			return c.call(ctx, http.MethodGet, base.JoinPath(strconv.Itoa(i+1)).String(), "", io.Discard)
		})
	}
	return reads.Wait()
}

func (c *referenceClient) call(ctx context.Context, method, url, body string, out io.Writer) error {
	if _, err := service.ParseURL(url); err != nil {
		return fmt.Errorf("URL: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", reports.Reference)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		request.Header.Set(partner.KeyHeader, c.key)
	}
	response, err := c.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &service.StatusError{Status: response.StatusCode}
	}
	_, err = io.Copy(out, response.Body)
	return err
}
