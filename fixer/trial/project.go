package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"

	"pitcrew/fixer/repair"
	"pitcrew/internal/git"
	"pitcrew/internal/sandbox"
)

//go:embed testdata/*.txtar
var archives embed.FS

// A project is an archive: a head in YAML, the files, and under hidden/ those of the hidden check.
type project struct {
	// Needs are the programs that its commands call.
	Needs []string `yaml:"needs"`
	// Command fails, and Hidden passes only after a real fix.
	Command string `yaml:"command"`
	Hidden  string `yaml:"hidden"`
	// Recipe names those that fix it, or else Fix is a script that does. Cheat is one that only makes Command pass.
	Recipe string `yaml:"recipe"`
	Fix    string `yaml:"fix"`
	Cheat  string `yaml:"cheat"`

	name          string
	files, hidden []txtar.File
}

func projects() (all []project, err error) {
	names, err := fs.Glob(archives, "testdata/*.txtar")
	for _, name := range names {
		data, unread := archives.ReadFile(name)
		archive, p := txtar.Parse(data), project{name: strings.TrimSuffix(path.Base(name), ".txtar")}
		if err := errors.Join(unread, yaml.Unmarshal(archive.Comment, &p)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, file := range archive.Files {
			if name, hidden := strings.CutPrefix(file.Name, "hidden/"); hidden {
				p.hidden = append(p.hidden, txtar.File{Name: name, Data: file.Data})
			} else {
				p.files = append(p.files, file)
			}
		}
		all = append(all, p)
	}
	return all, err
}

// missing returns a program that the project needs and this machine lacks.
func (p project) missing() string {
	for _, program := range p.Needs {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}

func extract(files []txtar.File, dir string) error {
	fsys, err := txtar.FS(&txtar.Archive{Files: files})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, fsys)
}

// A ground is where projects are tried.
type ground struct {
	repairer *repair.Repairer
	dir      string
	// goCache is shared, so that Go's library is compiled once.
	goCache string
}

func (g ground) supplies() repair.Supplies {
	return repair.Supplies{Mounts: []sandbox.Mount{{Path: g.goCache, Writable: true}}, Env: map[string]string{"GOCACHE": g.goCache}}
}

// attempt has a project repaired, and reports whether the result passes the hidden check.
func (g ground) attempt(ctx context.Context, p project) (outcome repair.Outcome, sound bool, err error) {
	repo, err := git.Cache{Dir: g.dir}.Open(ctx, p.name)
	if err != nil {
		return outcome, false, err
	}
	defer repo.Close()
	broken, fixed := filepath.Join(g.dir, p.name, "broken"), filepath.Join(g.dir, p.name, "fixed")
	empty, err := repo.EmptyTree(ctx)
	if err := errors.Join(err, extract(p.files, broken), os.MkdirAll(g.goCache, 0o700)); err != nil {
		return outcome, false, err
	}
	base, err := repo.Snapshot(ctx, empty, broken)
	if err != nil {
		return outcome, false, err
	}
	check := repair.Check{Steps: []string{strings.TrimSpace(p.Command)}}
	outcome, err = g.repairer.Repair(ctx, repair.Task{Repo: repo, Base: base.Tree, Check: check, Supplies: g.supplies()})
	if err != nil || outcome.Status != repair.Fixed {
		return outcome, false, err
	}
	if err := errors.Join(repo.Checkout(ctx, outcome.Tree, fixed), extract(p.hidden, fixed)); err != nil {
		return outcome, false, err
	}
	sound, err = g.passes(ctx, fixed, p.Hidden, io.Discard)
	return outcome, sound, err
}

func (g ground) passes(ctx context.Context, dir, script string, output io.Writer) (bool, error) {
	s := g.supplies()
	result, err := g.repairer.Sandbox.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", script}, Dir: dir, Mounts: s.Mounts, Env: s.Env}, output)
	return result.Passed(), err
}
