package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/iskra-data/iskra/internal/connect/server"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/internal/userfn/python"
)

// tokenVariable is also where PySpark looks for a token. A flag would show in the list of processes.
const tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"

func (o *options) serveCommand() *cobra.Command {
	var settings server.Options
	var certFile, keyFile string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve PySpark and other Spark Connect clients",
		Long: "Serve PySpark and other Spark Connect clients, and print the URL for SPARK_REMOTE.\n\n" +
			"A client can read files and run code as this user, so the URL holds a token. It is random unless " +
			tokenVariable + " is set.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings.Token = os.Getenv(tokenVariable)
			settings.Warn = func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "iskra:", message) }
			if certFile != "" {
				certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
				if err != nil {
					return failure{err}
				}
				settings.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
			}
			if settings.IdleTimeout <= 0 {
				return errors.New("--idle-timeout must be positive")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			context.AfterFunc(ctx, stop)
			return o.withServer(ctx, settings, func(url string) error {
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), url); err != nil {
					return err
				}
				<-ctx.Done()
				return nil
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&settings.Address, "listen", "localhost:15002", "listen on this `host:port`; any host but loopback needs TLS")
	flags.StringVar(&certFile, "tls-cert", "", "serve TLS with the certificate in this PEM `file`")
	flags.StringVar(&keyFile, "tls-key", "", "the certificate's private key, as a PEM `file`")
	flags.DurationVar(&settings.IdleTimeout, "idle-timeout", time.Hour, "free a session after this long with no request")
	o.registerPython(flags)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

// withServer serves an embedded engine for the duration of use.
func (o *options) withServer(ctx context.Context, settings server.Options, use func(url string) error) error {
	e, err := embedded.Open(ctx, o.engine)
	if err != nil {
		return failure{err}
	}
	settings.Python = func(engine.Engine) server.Python { return python.NewPool(o.python) }
	s, err := server.Start(e, settings)
	if err == nil {
		err = use(s.URL())
		err = errors.Join(err, s.Close())
	}
	if err = errors.Join(err, e.Close()); err != nil {
		return failure{err}
	}
	return nil
}
