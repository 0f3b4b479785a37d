package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookgauge/hookgauge/reports"
	"github.com/hookgauge/hookgauge/reports/certificate"
)

func certifyCommand() *cobra.Command {
	var key, out, badge string
	var product certificate.Product
	var days uint16
	cmd := &cobra.Command{
		Use:     "certify REPORT.json",
		Short:   "Sign a passing report as a self-attested certificate",
		Example: "  hookgauge certify out/report.json --key private.pem --name Acme --version 2.1.0 --out certificate.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if days == 0 {
				return errors.New("--days must be at least 1")
			}
			statement, err := certificate.NewStatement(args[0], product, time.Now().AddDate(0, 0, int(days)))
			if err != nil {
				return refusal(cmd, err)
			}
			signed, err := statement.Sign(cmd.Context(), key)
			if err != nil {
				return err
			}
			if err := errors.Join(spare(out, key, args[0]), spare(badge, key, args[0])); err != nil {
				return err
			}
			if err := os.WriteFile(out, signed, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\n%s", reports.Plain(out), statement.Predicate)
			if badge == "" {
				return nil
			}
			return os.WriteFile(badge, statement.Predicate.Badge(), 0o644)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&key, "key", "", "your Ed25519 private key, a PEM `FILE`")
	flags.StringVar(&product.Name, "name", "", "the `PRODUCT` that was tested")
	flags.StringVar(&product.Version, "version", "", "the product's `VERSION`")
	flags.StringVar(&product.Commit, "commit", "", "the product's `COMMIT`, if not that of the checkout in which the run took place")
	flags.Uint16Var(&days, "days", 365, "how long the certificate holds")
	flags.StringVar(&out, "out", "certificate.json", "write the certificate to `FILE`")
	flags.StringVar(&badge, "badge", "", "also write an SVG badge to `FILE`")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("key"), cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("version")))
	return cmd
}

func certificateCommand() *cobra.Command {
	var key, page string
	verify := &cobra.Command{
		Use:     "verify FILE",
		Short:   "Check a certificate against the vendor's public key, offline",
		Example: "  hookgauge certificate verify certificate.json --key public.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			statement, err := certificate.Verify(cmd.Context(), args[0], key)
			if err != nil {
				return refusal(cmd, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "valid: signed by the owner of %s\n%s", reports.Plain(key), statement.Predicate)
			if page == "" {
				return nil
			}
			var html bytes.Buffer
			if err := errors.Join(spare(page, key, args[0]), statement.Predicate.WritePage(&html)); err != nil {
				return err
			}
			return os.WriteFile(page, html.Bytes(), 0o644)
		},
	}
	verify.Flags().StringVar(&key, "key", "", "the vendor's Ed25519 public key, a PEM `FILE`")
	verify.Flags().StringVar(&page, "page", "", "also write a page to publish to the HTML `FILE`")
	cobra.CheckErr(verify.MarkFlagRequired("key"))
	return group("certificate", "Check a certificate", verify)
}

// refusal exits with 1 for a refused report or certificate, so that scripts can tell it from bad usage.
func refusal(cmd *cobra.Command, err error) error {
	if !errors.Is(err, certificate.ErrRefused) {
		return err
	}
	cmd.PrintErrln("hookgauge:", reports.Plain(err.Error()))
	return exitStatus(reports.Failed.ExitCode())
}

// spare refuses an output path that names one of the inputs: a private key may have no other copy.
func spare(output string, inputs ...string) error {
	written, _ := os.Stat(output) // a file that is not there is none of the inputs
	for _, input := range inputs {
		if read, err := os.Stat(input); err == nil && os.SameFile(read, written) {
			return fmt.Errorf("writing %s would overwrite the input %s", output, input)
		}
	}
	return nil
}
