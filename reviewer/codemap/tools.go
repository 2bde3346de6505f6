package codemap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"pitcrew/internal/agent"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap/syntax"
)

// How much a tool shows.
const (
	defaultHits = 5
	maxHits     = 10
	maxUsages   = 60
	maxOutline  = 300
	maxLine     = 200
)

// Tools returns semantic_search and, if the build has tree-sitter, find_usages, outline and
// syntax_errors. If onRead is set, it hears of each file of which a search shows a chunk.
func (m *Map) Tools(onRead func(path string)) []agent.Tool {
	search := agent.NewTool("semantic_search", "Find code by what it does, when you do not know its name.",
		func(ctx context.Context, args searchArgs) (string, error) { return m.searchTool(ctx, args, onRead) })
	if !syntax.Available {
		return []agent.Tool{search}
	}
	return []agent.Tool{
		search,
		agent.NewTool("find_usages", "Find where a function, type or constant is defined and used, outside comments and strings. It goes by name, not by type.", m.usagesTool),
		agent.NewTool("outline", "List what a file defines, with line numbers.", m.outlineTool),
		agent.NewTool("syntax_errors", "List the lines of a file that do not parse.", m.errorsTool),
	}
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"a short description, or code like that which you expect"`
	Limit int    `json:"limit,omitempty" jsonschema:"5 unless given, at most 10"`
}

func (m *Map) searchTool(ctx context.Context, args searchArgs, onRead func(string)) (string, error) {
	if strings.TrimSpace(args.Query) == "" {
		return "", errors.New("the query is empty; say what the code does")
	}
	var b strings.Builder
	for _, hit := range m.Search(ctx, args.Query, min(cmp.Or(max(args.Limit, 0), defaultHits), maxHits)) {
		if onRead != nil {
			onRead(hit.Path)
		}
		fmt.Fprintln(&b, strings.TrimSpace(hit.Path+" "+hit.Title))
		for i, line := range strings.Split(strings.TrimSuffix(hit.Text, "\n"), "\n") {
			fmt.Fprintf(&b, "%d\t%s\n", hit.First+i, strings.TrimSuffix(line, "\r"))
		}
		b.WriteByte('\n')
	}
	return cmp.Or(b.String(), "Nothing was found. Try the words that the code would use."), ctx.Err()
}

type usagesArgs struct {
	Name string `json:"name" jsonschema:"such as total, or Cart.total"`
	Path string `json:"path,omitempty" jsonschema:"the file that defines it, to leave out others of that name"`
}

func (m *Map) usagesTool(ctx context.Context, args usagesArgs) (string, error) {
	offset, name := syntax.LastName(args.Name)
	if name == "" {
		return "", errors.New("give the name of a function, type or constant")
	}
	_, parent := syntax.LastName(args.Name[:offset])
	r := resolver{Map: m}
	all := r.candidates(name)
	meant := slices.DeleteFunc(slices.Clone(all), func(d definition) bool {
		return args.Path != "" && d.file.path != cleanPath(args.Path) || parent != "" && d.Parent != parent && d.file.module() != parent
	})
	if len(meant) == 0 && args.Path != "" {
		return "", fmt.Errorf("%s does not define %s; leave the path out to look everywhere", args.Path, args.Name)
	}

	mentioning := slices.DeleteFunc(m.mentioning([]string{name})[termOf(name)], func(f *file) bool { return !f.language.Parses() })
	var files []*file
	for _, d := range meant[:min(len(meant), maxTies)] {
		files = append(files, r.suspects(d, mentioning)...)
	}
	seen := map[*file]bool{}
	files = slices.DeleteFunc(append(files, mentioning...), func(f *file) bool { again := seen[f]; seen[f] = true; return again })
	links, err := r.links(ctx, files[:min(len(files), maxSearched)], func(_ *file, word string, _ int) bool { return word == name })
	if err != nil {
		return "", err
	}
	// A use is left out only if it plainly means something else.
	links = slices.DeleteFunc(links, func(l link) bool {
		return len(meant) > 0 && len(l.to) > 0 && !slices.ContainsFunc(l.to, func(d definition) bool { return slices.Contains(meant, d) })
	})
	links = slices.CompactFunc(links, func(a, b link) bool { return a.in == b.in && a.Line == b.Line })

	var b strings.Builder
	for _, d := range meant[:min(len(meant), maxHits)] {
		fmt.Fprintf(&b, "defined at %s:%d (%s %s)\n", d.file.path, d.Line, d.Kind, d.FullName())
	}
	if err := m.showUses(ctx, &b, links[:min(len(links), maxUsages)]); err != nil {
		return "", err
	}
	switch {
	case len(meant) > maxHits || len(links) > maxUsages || len(files) > maxSearched:
		b.WriteString("There may be more. Give the path of the definition, or search a folder for the text.\n")
	case len(links) == 0:
		b.WriteString("No use was found. Templates, strings and languages without a grammar need a search for the text.\n")
	}
	return b.String(), nil
}

func (m *Map) showUses(ctx context.Context, b *strings.Builder, links []link) error {
	var files []*file
	for _, l := range links {
		files = append(files, l.in)
	}
	texts, err := m.redacted(ctx, slices.Compact(files))
	for _, l := range links {
		fmt.Fprintf(b, "%s: %s\n", l.in.place(l.Line), wording.Clip(strings.TrimSpace(texts[l.in].Line(l.Line)), maxLine))
	}
	return err
}

type pathArgs struct {
	Path string `json:"path" jsonschema:"from the repository's root"`
}

func cleanPath(name string) string { return path.Clean(strings.TrimSpace(name)) }

func (m *Map) parsed(name string) (*file, error) {
	switch f := m.byPath[cleanPath(name)]; {
	case f == nil || len(f.Chunks) == 0:
		return nil, fmt.Errorf("%s is not in the code map: it does not exist, or is empty, vendored, binary, minified or over %d MiB", name, maxFileSize>>20)
	case !f.language.Parses():
		return nil, fmt.Errorf("there is no grammar for %s; read it instead", name)
	default:
		return f, nil
	}
}

func (m *Map) outlineTool(_ context.Context, args pathArgs) (string, error) {
	f, err := m.parsed(args.Path)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, s := range f.Symbols[:min(len(f.Symbols), maxOutline)] {
		fmt.Fprintf(&b, "%d-%d %s %s\n", s.First, s.Last, s.Kind, s.FullName())
	}
	if more := len(f.Symbols) - maxOutline; more > 0 {
		fmt.Fprintf(&b, "and %d more\n", more)
	}
	return cmp.Or(b.String(), "It defines nothing."), nil
}

func (m *Map) errorsTool(_ context.Context, args pathArgs) (string, error) {
	f, err := m.parsed(args.Path)
	if err != nil {
		return "", err
	}
	if len(f.Problems) == 0 {
		return "It has no syntax errors.", nil
	}
	var b strings.Builder
	for _, p := range f.Problems {
		fmt.Fprintf(&b, "line %d: %s\n", p.Line, p.What)
	}
	return b.String() + "Read the lines before you report one: the grammar may be older than the language.", nil
}
