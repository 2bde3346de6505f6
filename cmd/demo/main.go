// Command demo runs the real bot against the simulators of GitLab and Mattermost, and
// prints what people would see there. It needs no account, key or model.
//
//	go run ./cmd/demo [SCENE]
package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"pitcrew/internal/config"
)

// A scene shows one feature. It ends the show with Fatalf where the bot lets it down.
type scene struct {
	name string
	play func(*show)
}

var scenes = []scene{
	{"explain", explainScene},
	{"fix", fixScene},
	{"review", reviewScene},
	{"reminders", remindersScene},
	{"testers", testersScene},
}

func main() {
	if err := run(os.Stdout, os.Args[1:], os.Environ()); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, wanted, environ []string) error {
	var names []string
	for _, s := range scenes {
		names = append(names, s.name)
	}
	if len(wanted) == 0 {
		wanted = names
	}
	// Of the settings, the scenes take only the model.
	settings, err := config.Load(os.Getenv("PITCREW_CONFIG"), environ)
	if err != nil {
		return err
	}
	for _, name := range wanted {
		at := slices.Index(names, strings.ToLower(name))
		if at < 0 {
			return fmt.Errorf("there is no scene %q; the scenes are %s", name, strings.Join(names, ", "))
		}
		fmt.Fprintf(out, "━━ %s ━━\n", names[at])
		if err := perform(out, settings, scenes[at].play); err != nil {
			return fmt.Errorf("the scene %s has failed: %w", names[at], err)
		}
		fmt.Fprintln(out)
	}
	return nil
}
