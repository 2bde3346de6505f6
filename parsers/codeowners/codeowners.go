// Package codeowners reads a CODEOWNERS file in GitLab's dialect: sections with
// default owners, exclusions, and relative paths that match at any depth.
package codeowners

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/parsers/lazy"
	"pitcrew/parsers/textfile"
)

// Locations are where GitLab looks for the file. The first that exists counts.
var Locations = []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}

// maxGlobstars keeps a pattern from taking time beyond all measure on a deep path.
const maxGlobstars = 4

// A File is a parsed CODEOWNERS.
type File struct{ sections map[string][]rule }

type rule struct {
	glob string
	// needle is in every path that glob matches, and much cheaper to look for.
	needle  string
	exclude bool
	owners  []string
}

var (
	heading = lazy.Regexp(`^\^?\[([^\]]+)\](?:\[\s*\d*\s*\])?(\s.*|$)`)
	entry   = lazy.Regexp(`^(!?)((?:\\.|[^\s\\])+)(.*)`)
	// GitLab knows no alternatives in braces.
	literals = strings.NewReplacer(`\ `, " ", `\#`, "#", `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)
)

// Parse reads a file. Like GitLab, it passes over lines that make no sense.
func Parse(data []byte) File {
	file := File{sections: map[string][]rule{}}
	var section string
	var defaults []string
	for line := range strings.FieldsFuncSeq(textfile.Decode(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		if m := heading().FindStringSubmatch(line); m != nil {
			section, defaults = strings.ToLower(strings.TrimSpace(m[1])), owners(m[2])
		} else if m := entry().FindStringSubmatch(line); m != nil {
			r := rule{glob: glob(m[2]), exclude: m[1] != "", owners: owners(m[3])}
			if r.needle = needle(r.glob); r.owners == nil {
				r.owners = defaults
			}
			if strings.Count(r.glob, "**") <= maxGlobstars && doublestar.ValidatePattern(r.glob) {
				file.sections[section] = append(file.sections[section], r)
			}
		}
	}
	return file
}

func glob(pattern string) string {
	pattern, anchored := strings.CutPrefix(literals.Replace(pattern), "/")
	if !anchored {
		pattern = "**/" + pattern
	}
	if pattern == "" || strings.HasSuffix(pattern, "/") {
		pattern += "**/*"
	}
	return pattern
}

// needle returns the longest plain run in a glob, up to its first set or escape.
func needle(glob string) (longest string) {
	if end := strings.IndexAny(glob, `[\`); end >= 0 {
		glob = glob[:end]
	}
	for run := range strings.FieldsFuncSeq(glob, func(r rune) bool { return r == '*' || r == '?' }) {
		if run = strings.Trim(run, "/"); len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

func owners(text string) (names []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ' ' || r == '\t' || r == ',' || r == '\u00a0' }) {
		if strings.Contains(word, "@") && !strings.HasSuffix(word, "@") {
			names = append(names, word)
		}
	}
	return names
}

// Owners returns a path's owners, sorted and in lower case: @user, @group/subgroup,
// @@role or an address. In each section the last rule that matches counts.
func (f File) Owners(path string) []string {
	var all []string
	for _, rules := range f.sections {
		var owners []string
		for _, r := range rules {
			if !strings.Contains(path, r.needle) || !doublestar.MatchUnvalidated(r.glob, path) {
				continue
			}
			if owners = r.owners; r.exclude { // no later rule takes the path back in
				owners = nil
				break
			}
		}
		all = append(all, owners...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
