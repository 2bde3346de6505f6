package main

import (
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pitcrew/bot/setup"
	"pitcrew/internal/config"
)

// complete tells the shell what each argument and flag takes, going by the word that
// stands for it in the help. Left alone, cobra offers file names for all.
func complete(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		complete(sub)
	}
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			switch {
			case len(args) == 0 && strings.Contains(cmd.Use, "FILE"):
				return nil, cobra.ShellCompDirectiveDefault
			case len(args) == 0 && strings.Contains(cmd.Use, "DIR"):
				return nil, cobra.ShellCompDirectiveFilterDirs
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" { // it fails only for a flag that has a completion of its own
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(typed *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				return valuesOf(flag, typed)
			})
		}
	})
}

func valuesOf(flag *pflag.Flag, cmd *cobra.Command) (values []string, _ cobra.ShellCompDirective) {
	settings := func() config.Config {
		cfg, _ := config.Load(cmd.Flag("config").Value.String(), os.Environ()) // broken ones offer nothing
		return cfg
	}
	switch word, usage := pflag.UnquoteUsage(flag); {
	case flag.Name == "config":
		return []string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt
	case word == "file":
		return nil, cobra.ShellCompDirectiveDefault
	case word == "folder":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case word == "revision":
		refs, _ := exec.CommandContext(cmd.Context(), "git", "for-each-ref", "--format=%(refname:short)").Output() // none outside a checkout
		values = append(strings.Fields(string(refs)), "HEAD")
	case word == "depth": // the help ends with the choices
		values = strings.Fields(strings.NewReplacer(",", "", " or ", " ").Replace(usage[strings.LastIndex(usage, ":")+1:]))
	case word == "team":
		values = setup.TeamsOf(settings())
	case word == "path":
		for _, path := range settings().Enrolled {
			values = append(values, string(path))
		}
	}
	return values, cobra.ShellCompDirectiveNoFileComp
}
