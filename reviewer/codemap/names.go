package codemap

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pitcrew/reviewer/codemap/syntax"
)

const (
	// A name is looked for in this many files, the likeliest first. All names together get
	// maxSearched, and searchedPerFile more for each changed file.
	maxFilesPerName = 40
	maxSearched     = 100
	searchedPerFile = 4
	// maxTies is how many definitions a use may stand for before it says nothing of any.
	maxTies = 3
)

// A definition is a symbol in its file.
type definition struct {
	file *file
	*syntax.Symbol
	removed bool
}

func definitionsIn(files []*file) map[string][]definition {
	byName := map[string][]definition{}
	for _, f := range files {
		for i := range f.Symbols {
			if s := &f.Symbols[i]; s.Kind != "impl" { // it only repeats a type's name
				byName[s.Name] = append(byName[s.Name], definition{file: f, Symbol: s})
			}
		}
	}
	return byName
}

// module is the word by which other files import this one.
func (f *file) module() string {
	stem, _, _ := strings.Cut(path.Base(f.path), ".")
	if f.language.Packages || slices.Contains([]string{"index", "__init__", "mod", "lib"}, stem) {
		stem = path.Base(f.folder)
	}
	_, word := syntax.LastName(stem)
	return word
}

// distinctive reports whether a name is unlikely to be a library's or a local variable's too.
func distinctive(name string) (compound bool) {
	eachPart(name, func(string) { compound = true })
	return compound
}

func capital(name string) bool { return unicode.IsUpper([]rune(name)[0]) }

// likelihood says how sure it is, without types, that a use in a file means this definition.
// 0 is not at all. Only is whether the name has no other definition.
func (d definition) likelihood(in *file, use syntax.Use, only bool) int {
	if in.language.Family != d.file.language.Family {
		return 0
	}
	module, qualified := d.file.module(), use.Qualifier != ""
	here := in.path == d.file.path
	sibling := in.language.Siblings && in.folder == d.file.folder
	imported := func() bool { return in.mentions(termOf(module)) }
	switch member := d.Parent != ""; {
	case member && use.Qualifier == d.Parent,
		!member && qualified && (strings.EqualFold(use.Qualifier, module) || use.Qualifier == path.Base(d.file.folder)):
		return 5
	case use.Imported && use.Qualifier != module: // strings.Contains is no method of ours
	case in.language.Packages && member && !sibling && !capital(d.Parent) && !distinctive(d.Name): // nor is any Write that of a private type
	case in.language.Packages && (qualified != member || !sibling && !capital(d.Name)):
		// Only an import under another name could still mean it.
		if qualified && !member && !sibling && only && distinctive(d.Name) && imported() {
			return 1
		}
	case !member && qualified:
		if only && distinctive(d.Name) {
			return 1
		}
	case here:
		return 4
	case !member && sibling, member && qualified && in.mentions(termOf(d.Parent)) && (sibling || imported()):
		return 3
	case member && qualified && sibling, (qualified || !member || use.Call) && imported():
		return 2
	case only && (distinctive(d.Name) || !member && (use.Call || capital(d.Name))):
		return 1
	}
	return 0
}

// A resolver tells what uses mean. It knows the map's definitions, and those that a change has removed.
type resolver struct {
	*Map
	removed map[string][]definition
}

func (r resolver) candidates(name string) []definition {
	return slices.Concat(r.definitions()[name], r.removed[name])
}

// resolve returns the likeliest definitions. One that has moved is not missed where it was.
func (r resolver) resolve(in *file, use syntax.Use) (likeliest []definition) {
	candidates, top := r.candidates(use.Name), 1
	for _, d := range candidates {
		score := 2 * d.likelihood(in, use, len(candidates) == 1)
		if d.removed {
			score--
		}
		if score > top {
			likeliest, top = nil, score
		}
		if score == top {
			likeliest = append(likeliest, d)
		}
	}
	// Overloads in one file are no doubt about where the use leads.
	if len(likeliest) > maxTies && likeliest[0].file != likeliest[len(likeliest)-1].file {
		return nil
	}
	return likeliest
}

// A link is a use with what it means.
type link struct {
	in *file
	syntax.Use
	to []definition
}

// links parses files, and resolves the uses that keep accepts. They come in the order of files and lines.
func (r resolver) links(ctx context.Context, files []*file, keep func(f *file, name string, line int) bool) ([]link, error) {
	var mu sync.Mutex
	byFile := map[*file][]link{}
	err := r.read(ctx, files, func(f *file, source string) {
		defined := map[[2]int]bool{}
		for _, s := range f.Symbols {
			defined[[2]int{s.Line, s.Column}] = s.Kind != "impl"
		}
		var links []link
		known := map[syntax.Use][]definition{}
		for _, use := range f.language.Uses(ctx, source, func(name string, line int) bool { return keep(f, name, line) }) {
			if defined[[2]int{use.Line, use.Column}] {
				continue
			}
			alike := syntax.Use{Name: use.Name, Qualifier: use.Qualifier, Call: use.Call, Imported: use.Imported}
			if _, done := known[alike]; !done {
				known[alike] = r.resolve(f, alike)
			}
			links = append(links, link{f, use, known[alike]})
		}
		mu.Lock()
		defer mu.Unlock()
		byFile[f] = links
	})
	var links []link
	for _, f := range files {
		links = append(links, byFile[f]...)
	}
	return links, err
}

// suspects returns the files that may use a definition, of those that mention its name, the likeliest first.
func (r resolver) suspects(d definition, mentioning []*file) []*file {
	only, scores := len(r.definitions()[d.Name])+len(r.removed[d.Name]) == 1, map[*file]int{}
	for _, f := range mentioning {
		score := max(d.likelihood(f, syntax.Use{Call: true}, only), d.likelihood(f, syntax.Use{Qualifier: "?"}, only))
		if score == 0 && f.language.Family == d.file.language.Family && f.mentions(termOf(cmp.Or(d.Parent, d.file.module()))) {
			score = 2
		}
		if score > 0 && f.language.Parses() {
			scores[f] = score
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b *file) int { return cmp.Or(scores[b]-scores[a], cmp.Compare(a.path, b.path)) })
}
