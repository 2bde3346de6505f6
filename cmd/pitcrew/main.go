// Command pitcrew is the bot, and its features on the command line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // people's time zones must not depend on the host

	"github.com/spf13/cobra"

	"pitcrew/bot"
	"pitcrew/internal/config"
	"pitcrew/internal/services"
)

var version = "development" // set by the build

const (
	exitNegative = 1 // the work was done, and its answer is no
	exitFailed   = 2 // the work could not be done
)

// errNegative ends a command that has printed its answer, such as "not fixed".
var errNegative = errors.New("the answer is no")

// app holds what the commands share.
type app struct {
	settingsFile string
	config       config.Config
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{}
	if err := a.root().ExecuteContext(ctx); errors.Is(err, errNegative) {
		os.Exit(exitNegative)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "pitcrew:", services.Redactor(a.config).Text(err.Error()))
		os.Exit(exitFailed)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "pitcrew",
		Short:         "Pitcrew explains and fixes failed GitLab jobs, and reviews merge requests",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&a.settingsFile, "config", os.Getenv("PITCREW_CONFIG"),
		"settings `file` (default "+config.DefaultFile+", if there is one)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(a.serveCommand(), a.explainCommand(), a.fixCommand(), a.reviewCommand(), a.statsCommand(),
		a.doctorCommand(), a.setupCommand(), a.moveCommand(), a.mcpCommand(), &cobra.Command{
			Use:   "version",
			Short: "Print the version",
			Args:  cobra.NoArgs,
			Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "pitcrew", version) },
		})
	complete(root)
	return root
}

// services loads the settings, lets a command adjust them, and builds the clients.
func (a *app) services(adjust ...func(*config.Config)) (services.Services, error) {
	var err error
	if a.config, err = config.Load(a.settingsFile, os.Environ()); err != nil {
		return services.Services{}, err
	}
	for _, change := range adjust {
		change(&a.config)
	}
	return services.New(a.config)
}

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the bot",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.services()
			if err != nil {
				return err
			}
			return bot.Run(cmd.Context(), bot.Options{Services: s, Log: s.Logger(cmd.ErrOrStderr())})
		},
	}
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
