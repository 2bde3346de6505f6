package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"

	"pitcrew/internal/git"
	"pitcrew/parsers/diff"
	"pitcrew/reviewer"
)

//go:embed testdata/*.txtar
var archives embed.FS

// A pair is one change made twice, once soundly and once with a bug, so that nothing
// but the bug tells them apart. It is an archive with a head in YAML. Each line of its
// files starts with a mark that says which versions have it, except under proof/.
type pair struct {
	Title string `yaml:"title"`
	Bug   string `yaml:"bug"`
	// Proof is a command that passes on the clean version and fails on the other. No model sees it, or its files.
	Proof string `yaml:"proof"`

	name         string
	files, proof []txtar.File
}

// A version is the marks of its lines.
type version string

const (
	before version = " -"
	clean  version = " +="
	buggy  version = " +" + planted
	// planted marks the lines at which the bug may be reported.
	planted = "!"
)

// pairs returns the set with the languages taking turns, so that a run cut short has some of each.
func pairs() (all []pair, err error) {
	names, err := fs.Glob(archives, "testdata/*.txtar")
	turn, count := map[string]int{}, map[string]int{}
	for _, name := range names {
		data, unread := archives.ReadFile(name)
		archive, p := txtar.Parse(data), pair{name: strings.TrimSuffix(path.Base(name), ".txtar")}
		if err := errors.Join(unread, yaml.Unmarshal(archive.Comment, &p)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, file := range archive.Files {
			if name, isProof := strings.CutPrefix(file.Name, "proof/"); isProof {
				p.proof = append(p.proof, txtar.File{Name: name, Data: file.Data})
			} else {
				p.files = append(p.files, file)
			}
		}
		language, _, _ := strings.Cut(p.name, "-")
		count[language]++
		all, turn[p.name] = append(all, p), count[language]
	}
	slices.SortStableFunc(all, func(a, b pair) int { return turn[a.name] - turn[b.name] })
	return all, err
}

// lines returns a version of a file, with the marks. An empty line is in every version.
func (v version) lines(file txtar.File) (lines []string) {
	for line := range strings.Lines(string(file.Data)) {
		if line == "\n" {
			lines = append(lines, " \n")
		} else if strings.Contains(string(v), line[:1]) {
			lines = append(lines, line)
		}
	}
	return lines
}

// write puts a version into a new folder, with any other files.
func (p pair) write(v version, dir string, others ...txtar.File) error {
	archive := &txtar.Archive{Files: slices.Clone(others)}
	for _, file := range p.files {
		var content []byte
		for _, line := range v.lines(file) {
			content = append(content, line[1:]...)
		}
		archive.Files = append(archive.Files, txtar.File{Name: file.Name, Data: content})
	}
	fsys, err := txtar.FS(archive)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, fsys)
}

// change returns the step from before to a version. dir takes its files.
func (p pair) change(ctx context.Context, repo *git.Repo, v version, dir string) (reviewer.Change, error) {
	empty, err := repo.EmptyTree(ctx)
	if err != nil {
		return reviewer.Change{}, err
	}
	trees := map[version]string{}
	for name, v := range map[string]version{"base": before, "head": v} {
		if err := p.write(v, filepath.Join(dir, name)); err != nil {
			return reviewer.Change{}, err
		}
		snapshot, err := repo.Snapshot(ctx, empty, filepath.Join(dir, name))
		if err != nil {
			return reviewer.Change{}, err
		}
		trees[v] = snapshot.Tree
	}
	change := reviewer.Change{Title: p.Title, Repo: repo, Target: trees[before], Version: reviewer.Version{Base: trees[before], Head: trees[v]}}
	patch, err := repo.Diff(ctx, change.Base, change.Head)
	if err == nil {
		change.Files, err = diff.Parse(patch)
	}
	return change, err
}

// widest is the most lines that a finding may quote, and still be said to point at one.
const widest = 6

// hitBy reports whether a finding in the buggy version quotes a planted line.
func (p pair) hitBy(f reviewer.Finding) bool {
	at := slices.IndexFunc(p.files, func(file txtar.File) bool { return file.Name == f.Path })
	if at < 0 || f.Adrift || f.Removed || f.EndLine-f.Line >= widest {
		return false
	}
	return slices.ContainsFunc(buggy.lines(p.files[at])[f.Line-1:f.EndLine], func(line string) bool { return line[:1] == planted })
}
