package codemap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"pitcrew/internal/git"
	"pitcrew/reviewer/codemap/syntax"
)

const maxManifests = 200

// Facts are what code can tell of a repository. Languages and folders come with their
// numbers of files, the largest first.
type Facts struct {
	Languages, Frameworks, Layout, Manifests, Linters, CI, Guides []string
}

// findings are facts in the making.
type findings struct {
	Facts
	linters, ci map[string]string // by tool, the file that shows it
	manifests   []git.File
	inputs      []string // all that the survey depends on
}

func listFacts(entries []git.File) *findings {
	f := &findings{linters: map[string]string{}, ci: map[string]string{}}
	kinds, languages, layout := paths(), map[string]int{}, map[string]int{}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e git.File) bool { return !ours(e) })
	slices.SortStableFunc(entries, func(a, b git.File) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	for _, e := range entries {
		if folder, _, nested := strings.Cut(e.Path, "/"); nested {
			layout[folder+"/"]++
		}
		if name := syntax.For(e.Path).Name; name != "" {
			languages[name]++
		}
		if !kinds.Samples.hold(e.Path) && f.classify(e) {
			f.inputs = append(f.inputs, e.Path, e.Blob)
		}
	}
	f.Languages, f.Layout = largestFirst(languages), largestFirst(layout)
	f.inputs = slices.Concat(f.inputs, slices.Sorted(maps.Keys(languages)), slices.Sorted(maps.Keys(layout)))
	return f
}

// classify files an entry under all that it is, and reports whether that is anything.
func (f *findings) classify(e git.File) (telling bool) {
	kinds := paths()
	if kinds.Manifests.match(e.Path) {
		f.Manifests, telling = append(f.Manifests, e.Path), true
		if len(f.manifests) < maxManifests && e.Size <= maxFileSize {
			f.manifests = append(f.manifests, e)
		}
	}
	if kinds.Guides.match(e.Path) {
		f.Guides, telling = append(f.Guides, e.Path), true
	}
	spot := func(tools map[string]patterns, found map[string]string) {
		for tool, names := range tools {
			if names.match(e.Path) {
				found[tool], telling = cmp.Or(found[tool], e.Path), true
			}
		}
	}
	spot(kinds.Linters, f.linters)
	spot(kinds.CI, f.ci)
	return telling
}

// readManifests looks for packages by name, which works in any manifest's syntax.
func (f *findings) readManifests(ctx context.Context, repo Repository) error {
	var blobs []string
	for _, manifest := range f.manifests {
		blobs = append(blobs, manifest.Blob)
	}
	frameworks, next := map[string]bool{}, 0
	err := repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		packages := packagesIn(string(content))
		for name, known := range paths().Frameworks {
			if known.anyOf(packages) {
				frameworks[name] = true
			}
		}
		for name, known := range paths().LinterPackages {
			if known.anyOf(packages) {
				f.linters[name] = cmp.Or(f.linters[name], f.manifests[next].Path)
			}
		}
		next++
		return nil
	})
	f.Frameworks, f.Linters, f.CI = slices.Sorted(maps.Keys(frameworks)), withFiles(f.linters), withFiles(f.ci)
	return err
}

// packagesIn returns the words that may name a package, with "|" for each slash so that a pattern's "*" passes it.
func packagesIn(manifest string) (packages []string) {
	for line := range strings.Lines(strings.ToLower(manifest)) {
		line = strings.TrimSpace(line)
		isProse := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.Contains(line, "description")
		if !isProse && !strings.HasSuffix(line, "// indirect") {
			packages = append(packages, strings.FieldsFunc(strings.ReplaceAll(line, "/", "|"), func(r rune) bool {
				return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@|._-", r)
			})...)
		}
	}
	return packages
}

func (p patterns) anyOf(packages []string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		pattern = strings.ReplaceAll(pattern, "/", "|")
		return slices.ContainsFunc(packages, func(name string) bool { matches, _ := path.Match(pattern, name); return matches })
	})
}

func (f Facts) redacted(redact func(string) string) Facts {
	for _, list := range [][]string{f.Layout, f.Manifests, f.Linters, f.CI, f.Guides} {
		for i := range list {
			list[i] = redact(list[i])
		}
	}
	return f
}

func largestFirst(counts map[string]int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
	}
	return names
}

func withFiles(tools map[string]string) []string {
	names := slices.Sorted(maps.Keys(tools))
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%s)", name, tools[name])
	}
	return names
}
