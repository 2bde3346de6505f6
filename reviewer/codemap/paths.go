package codemap

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"pitcrew/internal/git"
	"pitcrew/parsers/lazy"
)

//go:embed data/paths.yml
var pathsFile []byte

type pathKinds struct {
	Foreign, Samples                   folders
	Unmapped, Tests, Manifests, Guides patterns
	Linters, CI, Frameworks            map[string]patterns
	LinterPackages                     map[string]patterns `yaml:"linter_packages"`
}

var paths = lazy.YAML[pathKinds](pathsFile)

type folders []string

func (f folders) hold(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool { return slices.Contains(f, name) })
}

type patterns []string

func (p patterns) match(file string) bool {
	base := path.Base(file)
	return slices.ContainsFunc(p, func(pattern string) bool {
		name := base
		if strings.Contains(pattern, "/") {
			name = file
		}
		matches, _ := path.Match(strings.TrimPrefix(pattern, "./"), name) // the patterns are well formed
		return matches
	})
}

// ours reports whether an entry is a plain file of the project's own.
func ours(entry git.File) bool {
	return entry.Mode.IsFile() && !paths().Foreign.hold(entry.Path)
}
