package codemap

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"pitcrew/parsers/markdown"
)

// A diagram says nothing of fewer files, and cannot be read with more.
const (
	minDrawn  = 3
	maxDrawn  = 12
	maxArrows = 20
	maxLabel  = 60
)

// A Cohort is a group of changed files that are best read together.
type Cohort struct {
	// Key depends only on the paths, so a rebase or a further push to the same files keeps it.
	Key string `json:"key"`
	// Title is the symbol outside tests that has the most users, or else the file or folder.
	Title string `json:"title"`
	// Files are in reading order: what is used before what uses it, and tests last.
	Files []string `json:"files"`
	// Dependents counts the other files that use its changed symbols.
	Dependents int `json:"dependents"`
	// ByFolder says that no symbols were known, so the files only share a folder.
	ByFolder bool `json:"by_folder,omitempty"`
	// Diagram is Mermaid source without a fence, where one helps. An arrow means "uses".
	Diagram string `json:"diagram,omitempty"`
}

// uses holds, for each changed file, those that it uses, each with one of the names used.
type uses map[string]map[string]string

// Cohorts puts each path into one cohort. Those on which most depends come first.
func Cohorts(changed []string, structures []Structure) []Cohort {
	changed = slices.Compact(slices.Sorted(slices.Values(changed)))
	graph, known := uses{}, map[string]Structure{}
	for _, name := range changed {
		graph[name] = map[string]string{}
	}
	for _, s := range structures {
		known[s.Path] = s
		for _, symbol := range s.Symbols {
			for _, user := range slices.Concat(symbol.Callers, symbol.References) {
				graph.add(user.Path, s.Path, symbol.FullName())
			}
			for _, callee := range symbol.Callees {
				graph.add(s.Path, callee.Path, callee.In)
			}
		}
	}
	graph.pairTests(changed, known)
	graph.pairMoves(structures)

	var cohorts []Cohort
	byFolder := map[string][]string{}
	for _, files := range graph.components(changed) {
		if _, mapped := known[files[0]]; !mapped && len(files) == 1 {
			byFolder[path.Dir(files[0])] = append(byFolder[path.Dir(files[0])], files[0])
			continue
		}
		c := Cohort{Key: cohortKey(files), Files: graph.readingOrder(files)}
		c.weigh(known)
		c.Diagram = graph.draw(c.Files)
		cohorts = append(cohorts, c)
	}
	for folder, files := range byFolder {
		cohorts = append(cohorts, Cohort{Key: cohortKey(files), Title: folder + "/", Files: graph.readingOrder(files), ByFolder: true})
	}
	slices.SortFunc(cohorts, func(a, b Cohort) int {
		return cmp.Or(b.Dependents-a.Dependents, falseFirst(a.ByFolder, b.ByFolder), len(b.Files)-len(a.Files), cmp.Compare(a.Files[0], b.Files[0]))
	})
	return cohorts
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func cohortKey(sorted []string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(sorted, "\x00"))))
}

func (u uses) add(from, to, name string) {
	if from != to && u[from] != nil && u[to] != nil && u[from][to] == "" {
		u[from][to] = name
	}
}

// pairTests joins a test to the one changed file that it is named after, which it may use only from afar.
func (u uses) pairTests(changed []string, known map[string]Structure) {
	subject := strings.NewReplacer("_test.", ".", "test_", "", ".test.", ".", ".spec.", ".", "_spec.", ".", "Tests.", ".", "Test.", ".")
	byName := map[string][]string{}
	for _, name := range changed {
		if _, mapped := known[name]; mapped {
			byName[path.Base(name)] = append(byName[path.Base(name)], name)
		}
	}
	for _, test := range changed {
		name := subject.Replace(path.Base(test))
		if beside := path.Join(path.Dir(test), name); slices.Contains(byName[name], beside) {
			u.add(test, beside, "")
		} else if len(byName[name]) == 1 && paths().Tests.match(test) {
			u.add(test, byName[name][0], "")
		}
	}
}

// pairMoves joins a file that has lost a symbol to the one changed file that now has it.
func (u uses) pairMoves(structures []Structure) {
	homes := map[string][]string{}
	for _, s := range structures {
		for _, symbol := range s.Symbols {
			if !symbol.Removed && !slices.Contains(homes[symbol.FullName()], s.Path) {
				homes[symbol.FullName()] = append(homes[symbol.FullName()], s.Path)
			}
		}
	}
	for _, s := range structures {
		for _, symbol := range s.Symbols {
			if home := homes[symbol.FullName()]; symbol.Removed && len(home) == 1 {
				u.add(s.Path, home[0], "")
			}
		}
	}
}

// components returns the sets of files that are connected, each sorted.
func (u uses) components(changed []string) (components [][]string) {
	neighbours := map[string][]string{}
	for from, used := range u {
		for to := range used {
			neighbours[from], neighbours[to] = append(neighbours[from], to), append(neighbours[to], from)
		}
	}
	seen := map[string]bool{}
	for _, start := range changed {
		var files []string
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			if name := queue[0]; !seen[name] {
				seen[name], files, queue = true, append(files, name), append(queue, neighbours[name]...)
			}
		}
		if slices.Sort(files); len(files) > 0 {
			components = append(components, files)
		}
	}
	return components
}

func (u uses) readingOrder(files []string) (order []string) {
	seen, isTest := map[string]bool{}, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name], isTest[name] = true, paths().Tests.match(name)
		for _, used := range slices.Sorted(maps.Keys(u[name])) {
			visit(used)
		}
		order = append(order, name)
	}
	for _, name := range files {
		visit(name)
	}
	slices.SortStableFunc(order, func(a, b string) int { return falseFirst(isTest[a], isTest[b]) })
	return order
}

// weigh counts the dependents, and names the cohort.
func (c *Cohort) weigh(known map[string]Structure) {
	dependents, most := map[string]bool{}, -1
	c.Title = c.Files[0]
	for _, name := range c.Files {
		for _, symbol := range known[name].Symbols {
			users := slices.Concat(symbol.Callers, symbol.References)
			for _, user := range users {
				dependents[user.Path] = true
			}
			if len(users) > most && (most < 0 || !paths().Tests.match(name)) { // tests come last
				c.Title, most = symbol.FullName(), len(users)
			}
		}
	}
	for _, name := range c.Files {
		delete(dependents, name)
	}
	c.Dependents = len(dependents)
}

func (u uses) draw(files []string) string {
	if len(files) < minDrawn || len(files) > maxDrawn {
		return ""
	}
	lines := []string{"flowchart BT"}
	for i, name := range files {
		lines = append(lines, fmt.Sprintf("  f%d[%s]", i, label(name)))
	}
	for i, from := range files {
		for j, to := range files {
			if name, used := u[from][to]; name != "" {
				lines = append(lines, fmt.Sprintf("  f%d -->|%s| f%d", i, label(name), j))
			} else if used {
				lines = append(lines, fmt.Sprintf("  f%d -.-> f%d", i, j))
			}
		}
	}
	if len(lines)-1-len(files) > maxArrows {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// label quotes a name for Mermaid. All that could be syntax, Markdown or HTML becomes a numbered entity.
func label(name string) string {
	runes := []rune(markdown.Printable(name))
	if len(runes) > maxLabel { // a path says most at its end
		runes = append([]rune("..."), runes[len(runes)-maxLabel:]...)
	}
	var b strings.Builder
	for i, r := range runes {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/' || i > 0 && (r == '.' || r == '-') {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return `"` + b.String() + `"`
}
