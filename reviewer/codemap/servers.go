package codemap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"pitcrew/internal/sandbox"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap/lsp"
	"pitcrew/reviewer/codemap/syntax"
)

const (
	// maxOpened is how many unchanged files are opened for a server that searches only open ones.
	maxOpened = 100
	maxName   = 100
)

// askServers replaces what was matched by name with what language servers know, as far as they get in time.
func (m *Map) askServers(ctx context.Context, drafts []*draft) {
	if m.mapper.Sandbox == nil {
		return
	}
	byServer := map[string][]*draft{}
	for _, d := range drafts {
		language := d.file.language
		if !d.diff.Deleted && (len(d.Symbols) > 0 || !language.Parses()) && language.Server.Installed(m.mapper.Sandbox) {
			byServer[language.Server.Command[0]] = append(byServer[language.Server.Command[0]], d)
		}
	}
	if len(byServer) == 0 {
		return
	}
	limit := cmp.Or(m.mapper.ServerTime, defaultServerTime)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %s", limit))
	defer cancel()
	err := withCheckout(ctx, m.source, func(root *os.Root) error {
		var servers sync.WaitGroup
		for name, drafts := range byServer {
			servers.Go(func() {
				err := m.askServer(ctx, root, name, drafts)
				var left []string
				for _, d := range drafts {
					if d.Source != name {
						left = append(left, d.Path)
					}
				}
				if err != nil && !errors.Is(err, lsp.ErrNotInstalled) {
					m.note("The language server %s gave no structure for %s: %v.", name, wording.Some(left, 3), cmp.Or(context.Cause(ctx), err))
				}
			})
		}
		servers.Wait()
		return nil
	})
	if err != nil {
		m.note("No language server could run: %v.", err)
	}
}

func withCheckout(ctx context.Context, source Source, do func(*os.Root) error) error {
	dir, err := os.MkdirTemp("", "pitcrew-map-")
	if err != nil {
		return err
	}
	defer sandbox.Remove(dir)
	if err := source.Repo.Checkout(ctx, source.Revision, dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

// askServer goes on after a file that the server refuses, and returns the first error.
func (m *Map) askServer(ctx context.Context, root *os.Root, name string, drafts []*draft) (first error) {
	server := drafts[0].file.language.Server
	session, err := server.Start(ctx, m.mapper.Sandbox, root.Name())
	if err != nil {
		return err
	}
	defer session.Close()
	texts := map[*file]string{}
	for _, f := range m.toOpen(drafts, server) {
		content, err := root.ReadFile(f.path)
		if err != nil {
			return err
		}
		texts[f] = string(content)
		if err := session.Open(f.path, f.language.ID, texts[f]); err != nil {
			return err
		}
	}
	for _, d := range drafts {
		symbols, err := m.askAbout(session, d, syntax.Split(texts[d.file]))
		if first = cmp.Or(first, err); err == nil {
			d.Source, d.Symbols = name, symbols
		} else if session.Err() != nil {
			break
		}
	}
	return first
}

func (m *Map) toOpen(drafts []*draft, server lsp.Server) (files []*file) {
	for _, d := range drafts {
		files = append(files, d.file)
	}
	for _, d := range drafts {
		for _, s := range d.Symbols {
			for _, user := range slices.Concat(s.Callers, s.References) {
				if f := m.byPath[user.Path]; server.Open && len(files) < len(drafts)+maxOpened && !slices.Contains(files, f) {
					files = append(files, f)
				}
			}
		}
	}
	return files
}

// askAbout returns a draft's symbols with the server's ties. Those that are removed keep their own.
func (m *Map) askAbout(session *lsp.Session, d *draft, lines syntax.Lines) (symbols []Symbol, err error) {
	symbols = slices.Clone(d.Symbols)
	if !d.file.language.Parses() {
		if symbols, err = m.changedByServer(session, d); err != nil {
			return nil, err
		}
	}
	for i := range symbols {
		s := &symbols[i]
		if s.Removed {
			continue
		}
		at := lsp.Place{Path: d.Path, Line: s.Line, Column: s.Column}
		if line := lines.Line(s.Line); d.file.language.Parses() {
			at.Column = len(utf16.Encode([]rune(strings.TrimPrefix(line[:min(s.Column, len(line))], "\ufeff"))))
		}
		references, err := session.References(at)
		if err != nil {
			return nil, err
		}
		s.References, s.Partial = m.places(references), s.Partial && d.file.language.Server.Open
		// A server may refuse to name the calls of what is no function.
		if callable := s.Kind == "function" || s.Kind == "method"; session.KnowsCalls && (callable || len(s.Callers)+len(s.Callees) > 0) {
			callers, callees, err := session.Calls(at)
			if err != nil && callable {
				return nil, err
			} else if err == nil && (callable || len(callers)+len(callees) > 0) {
				s.Callers, s.Callees = m.places(callers), m.places(callees)
				continue
			}
		}
		s.Callers = slices.DeleteFunc(slices.Clone(s.Callers), func(p Place) bool { return !slices.Contains(s.References, p) })
	}
	return symbols, nil
}

// changedByServer stands in for tree-sitter where there is no grammar.
func (m *Map) changedByServer(session *lsp.Session, d *draft) (symbols []Symbol, err error) {
	told, err := session.Symbols(d.Path)
	clean := func(name string) string { return wording.Clip(m.mapper.Redact(name), maxName) }
	all := make([]syntax.Symbol, len(told))
	for i, s := range told {
		all[i] = syntax.Symbol{Name: clean(s.Name), Parent: clean(s.Parent), Kind: s.Kind, Span: syntax.Span{First: s.First, Last: s.Last}, Line: s.Line, Column: s.Column}
	}
	slices.SortStableFunc(all, func(a, b syntax.Symbol) int { return cmp.Compare(a.First, b.First) })
	lines := d.lines(diff.Added)
	for _, hunk := range d.diff.Hunks {
		for _, line := range hunk {
			if line.Op == diff.Removed { // with no old outline, the line after it stands for it
				lines = append(lines, line.New)
			}
		}
	}
	slices.Sort(lines)
	for _, s := range touched(all, lines) {
		symbols = append(symbols, Symbol{Symbol: s})
	}
	return symbols, err
}

// places keeps those in files of the map: a server may name any path.
func (m *Map) places(told []lsp.Place) (places []Place) {
	for _, p := range told {
		if f := m.byPath[p.Path]; f != nil {
			places = append(places, f.place(p.Line))
		}
	}
	return places
}
