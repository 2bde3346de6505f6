package main

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
)

// A show is one scene's performance. It is the host of its stage.
type show struct {
	*stage.Program
	out      io.Writer
	settings config.Config
}

func perform(out io.Writer, settings config.Config, play func(*show)) error {
	return stage.Perform(func(p *stage.Program) { play(&show{p, out, settings}) })
}

// stage sets a stage with the user's model, if they have one. The scene starts it.
func (sh *show) stage(opts stage.Options) *stage.Stage {
	if sh.hasModel() {
		opts.Patience = 15 * time.Minute
	}
	s := stage.New(sh, opts)
	s.Config.LLM, s.Config.CAFile = sh.settings.LLM, sh.settings.CAFile
	return s
}

func (sh *show) hasModel() bool { return sh.settings.LLM.URL != "" }

// tell narrates.
func (sh *show) tell(format string, args ...any) {
	fmt.Fprintf(sh.out, "\n» "+format+"\n", args...)
}

// thread prints the thread of a post as it is now.
func (sh *show) thread(s *stage.Stage, post chatsim.Post) {
	fmt.Fprintf(sh.out, "\n%s\n", strings.TrimRight(s.Chat.Transcript(post), "\n"))
}

//go:embed all:samples
var samples embed.FS

// sample returns the files in a folder of samples. Their names there end in .txt,
// which keeps Go's tools from taking them for a part of Pitcrew.
func (sh *show) sample(folder string) gitlabsim.Files {
	files, root := gitlabsim.Files{}, path.Join("samples", folder)
	err := fs.WalkDir(samples, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := samples.ReadFile(name)
		files[strings.TrimSuffix(strings.TrimPrefix(name, root+"/"), ".txt")] = string(data)
		return err
	})
	if err != nil {
		sh.Fatalf("%v", err)
	}
	return files
}
