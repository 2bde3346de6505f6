package codemap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pitcrew/parsers/diff"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap/syntax"
)

// TreeSitter is the Source of a structure whose uses were matched by name, and not by type.
const TreeSitter = "tree-sitter"

// How much of a structure String shows.
const (
	shownSymbols = 25
	shownPlaces  = 6
)

// A Structure is what a change touches in one file.
type Structure struct {
	Path string
	// Source is the language server's program, or TreeSitter.
	Source  string
	Symbols []Symbol
}

// A Symbol is one that was changed, with its ties to the rest of the repository.
type Symbol struct {
	syntax.Symbol
	// Removed says that it is gone. Its lines are the old ones, and its users are those that remain.
	Removed bool
	// Callers call it, and References use it in other ways. Callees are the definitions of what it calls.
	Callers, References, Callees []Place
	// Partial says that its name stands in more files than were searched.
	Partial bool
}

// A Place is a line, with the name of the symbol around it.
type Place struct {
	Path string
	Line int
	In   string
}

func (p Place) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d %s", p.Path, p.Line, p.In))
}

func (f *file) place(line int) Place {
	around, _ := f.outline().At(line)
	return Place{f.path, line, around.FullName()}
}

// String shows the structure to a model.
func (s Structure) String() string {
	var b strings.Builder
	source := s.Source
	if source == TreeSitter {
		source += ", matched by name: uses may be missing or wrong"
	}
	fmt.Fprintf(&b, "%s (from %s)\n", s.Path, source)
	for _, symbol := range s.Symbols[:min(len(s.Symbols), shownSymbols)] {
		state := fmt.Sprintf("lines %d-%d", symbol.First, symbol.Last)
		if symbol.Removed {
			state = "removed"
		}
		if symbol.Partial {
			state += ", too common a name to find all uses"
		}
		fmt.Fprintf(&b, "  %s %s, %s\n", symbol.Kind, symbol.FullName(), state)
		list := func(label string, places []Place) {
			names := make([]string, len(places))
			for i, p := range places {
				names[i] = p.String()
			}
			if len(names) > 0 {
				fmt.Fprintf(&b, "    %s: %s\n", label, wording.Some(names, shownPlaces))
			}
		}
		list("called at", symbol.Callers)
		list("used at", symbol.References)
		list("calls", symbol.Callees)
	}
	if more := len(s.Symbols) - shownSymbols; more > 0 {
		fmt.Fprintf(&b, "  and %d more symbols\n", more)
	}
	return b.String()
}

// A draft is a structure in the making.
type draft struct {
	Structure
	file *file // for one that was deleted, as it was
	diff diff.File
}

// lines returns the numbers of the lines that were added, or of those that were removed.
func (d *draft) lines(op diff.Op) (numbers []int) {
	for _, hunk := range d.diff.Hunks {
		for _, line := range hunk {
			if line.Op == op {
				numbers = append(numbers, line.Number())
			}
		}
	}
	return numbers
}

// Structures returns one for each file of the diff from base whose symbols can be told, in the diff's order.
func (m *Map) Structures(ctx context.Context, base string, changes []diff.File) []Structure {
	var drafts []*draft
	for _, change := range changes {
		d := &draft{Structure: Structure{Path: change.Path}, file: m.byPath[change.Path], diff: change}
		if d.file != nil {
			d.findChanged()
		}
		if d.file != nil || change.Deleted {
			drafts = append(drafts, d)
		}
	}
	err := m.findRemoved(ctx, base, drafts)
	drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return d.file == nil })
	if err = cmp.Or(err, m.tieByName(ctx, drafts)); err != nil {
		m.note("The structure of the change is incomplete: %v.", err)
	}
	m.askServers(ctx, drafts)

	var structures []Structure
	for _, d := range drafts {
		for i := range d.Symbols {
			d.Symbols[i].tidy()
		}
		if d.Source != "" {
			structures = append(structures, d.Structure)
		}
	}
	return structures
}

func (s *Symbol) tidy() {
	for _, places := range []*[]Place{&s.Callers, &s.References, &s.Callees} {
		slices.SortFunc(*places, comparePlaces)
		*places = slices.Compact(*places)
	}
	s.References = slices.DeleteFunc(s.References, func(p Place) bool {
		_, calls := slices.BinarySearchFunc(s.Callers, p, comparePlaces)
		return calls
	})
}

func comparePlaces(a, b Place) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) }

func (d *draft) findChanged() {
	if d.file.language.Parses() {
		d.Source = TreeSitter
		for _, s := range touched(d.file.Symbols, d.lines(diff.Added)) {
			d.Symbols = append(d.Symbols, Symbol{Symbol: s})
		}
	}
}

// touched returns the symbols that hold one of the lines outside their members.
func touched(symbols []syntax.Symbol, lines []int) (found []syntax.Symbol) {
	within := func(s syntax.Symbol) int {
		from, _ := slices.BinarySearch(lines, s.First)
		to, _ := slices.BinarySearch(lines, s.Last+1)
		return to - from
	}
	for i, s := range symbols {
		own, covered := within(s), s.First
		for _, member := range symbols[i+1:] {
			if own == 0 || member.First > s.Last {
				break
			}
			if member.First > covered {
				own, covered = own-within(member), member.Last
			}
		}
		if own > 0 && s.Kind != "impl" {
			found = append(found, s)
		}
	}
	return found
}

// findRemoved looks in the old files for the symbols that have lost lines, or are gone.
func (m *Map) findRemoved(ctx context.Context, base string, drafts []*draft) error {
	byOldPath := map[string]*draft{}
	for _, d := range drafts {
		if _, removed := d.diff.Count(); removed > 0 && syntax.For(d.diff.OldPath).Parses() {
			byOldPath[d.diff.OldPath] = d
		}
	}
	if len(byOldPath) == 0 {
		return nil
	}
	entries, err := m.source.Repo.Files(ctx, base)
	if err != nil {
		return err
	}
	var old []*file
	for _, e := range entries {
		if byOldPath[e.Path] != nil && ours(e) && e.Size <= maxFileSize {
			old = append(old, newFile(e))
		}
	}
	return m.read(ctx, old, func(was *file, source string) {
		d := byOldPath[was.path]
		if d.file == nil {
			d.file = was
		}
		d.Source = TreeSitter
		d.addLosses(m.mapper.study(ctx, was.language, source).Symbols)
	})
}

func (d *draft) addLosses(before []syntax.Symbol) {
	listed, now := map[string]bool{}, map[string]syntax.Symbol{}
	for _, s := range d.Symbols {
		listed[s.FullName()] = true
	}
	for _, s := range slices.Backward(d.file.Symbols) {
		now[s.FullName()] = s
	}
	for _, was := range touched(before, d.lines(diff.Removed)) {
		if is, stays := now[was.FullName()]; !stays {
			d.Symbols = append(d.Symbols, Symbol{Symbol: was, Removed: true})
		} else if !listed[was.FullName()] {
			d.Symbols = append(d.Symbols, Symbol{Symbol: is})
		}
		listed[was.FullName()] = true
	}
	slices.SortStableFunc(d.Symbols, func(a, b Symbol) int { return a.First - b.First })
}
