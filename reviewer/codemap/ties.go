package codemap

import (
	"context"
	"maps"
	"slices"

	"pitcrew/reviewer/codemap/syntax"
)

// tieByName finds the users and callees of all changed symbols, parsing no file twice.
func (m *Map) tieByName(ctx context.Context, drafts []*draft) error {
	type address struct {
		file    *file
		symbol  syntax.Symbol
		removed bool
	}
	r := resolver{m, map[string][]definition{}}
	changed, names := map[address]*Symbol{}, map[string]bool{}
	bodies := map[*file][]*Symbol{} // by line, the innermost changed symbol
	for _, d := range drafts {
		for i := range d.Symbols {
			s := &d.Symbols[i]
			changed[address{d.file, s.Symbol, s.Removed}], names[s.Name] = s, true
			if s.Removed {
				r.removed[s.Name] = append(r.removed[s.Name], definition{d.file, &s.Symbol, true})
				continue
			}
			body := bodies[d.file]
			body = append(body, make([]*Symbol, max(0, s.Last+1-len(body)))...)
			for line := s.First; line <= s.Last; line++ {
				body[line] = s
			}
			bodies[d.file] = body
		}
	}
	around := func(f *file, line int) *Symbol {
		if line < len(bodies[f]) {
			return bodies[f][line]
		}
		return nil
	}
	if len(changed) == 0 {
		return nil
	}

	links, err := r.links(ctx, r.worthSearching(drafts, m.mentioning(slices.Collect(maps.Keys(names)))), func(f *file, name string, line int) bool {
		return names[name] || around(f, line) != nil && m.definitions()[name] != nil
	})
	for _, l := range links {
		for _, to := range l.to {
			if s := changed[address{to.file, *to.Symbol, to.removed}]; s != nil && l.Call {
				s.Callers = append(s.Callers, l.in.place(l.Line))
			} else if s != nil {
				s.References = append(s.References, l.in.place(l.Line))
			}
			if caller := around(l.in, l.Line); caller != nil && l.Call && !to.removed {
				caller.Callees = append(caller.Callees, Place{to.file.path, to.Line, to.FullName()})
			}
		}
	}
	return err
}

// worthSearching returns the changed files, and each symbol's suspects in turn for as long as there is room.
func (r resolver) worthSearching(drafts []*draft, mentioning map[term][]*file) (files []*file) {
	taken, suspects := map[*file]bool{}, map[*Symbol][]*file{}
	var symbols []*Symbol
	for _, d := range drafts {
		if !d.diff.Deleted && d.file.language.Parses() {
			files, taken[d.file] = append(files, d.file), true
		}
		for i := range d.Symbols {
			s := &d.Symbols[i]
			symbols, suspects[s] = append(symbols, s), r.suspects(definition{d.file, &s.Symbol, s.Removed}, mentioning[termOf(s.Name)])
		}
	}
	room := maxSearched + (1+searchedPerFile)*len(drafts)
	for turn := range maxFilesPerName {
		for _, s := range symbols {
			if turn < len(suspects[s]) && !taken[suspects[s][turn]] && len(files) < room {
				files, taken[suspects[s][turn]] = append(files, suspects[s][turn]), true
			}
		}
	}
	for _, s := range symbols {
		s.Partial = slices.ContainsFunc(suspects[s], func(f *file) bool { return !taken[f] })
	}
	return files
}
