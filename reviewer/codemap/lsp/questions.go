package lsp

import (
	"net/url"
	"strings"

	"pitcrew/internal/sandbox"
)

// A Place is a position in a file of the checkout. Lines count from 1, and
// columns in UTF-16 units from 0.
type Place struct {
	Path         string
	Line, Column int
}

// A Symbol is a definition. Its Place is that of its name.
type Symbol struct {
	Name, Parent, Kind string
	First, Last        int
	Place
}

type (
	position struct{ Line, Character int }
	extent   struct{ Start, End position }
	location struct {
		URI   string
		Range extent
	}
	// An item is a DocumentSymbol, a SymbolInformation or a CallHierarchyItem.
	item struct {
		Name           string
		Kind           int
		URI            string
		Range          extent
		SelectionRange extent
		Location       *location
		Children       []item
	}
)

// kinds are the protocol's SymbolKinds that an outline shows.
var kinds = map[int]string{
	2: "module", 3: "module", 5: "class", 6: "method", 9: "method", 10: "enum", 11: "interface",
	12: "function", 13: "variable", 14: "constant", 23: "type",
}

func uri(path string) string {
	return (&url.URL{Scheme: "file", Path: strings.TrimSuffix(sandbox.Workdir+"/"+path, "/")}).String()
}

// within adds a position to places, unless it lies outside the checkout.
func within(places []Place, address string, at position) []Place {
	if parsed, err := url.Parse(address); err == nil {
		if path, inside := strings.CutPrefix(parsed.Path, sandbox.Workdir+"/"); inside {
			return append(places, Place{path, at.Line + 1, at.Character})
		}
	}
	return places
}

func (p Place) params() object {
	return object{"textDocument": object{"uri": uri(p.Path)}, "position": object{"line": p.Line - 1, "character": p.Column}}
}

// Open shows the server a file. Questions may be asked only about open files.
func (s *Session) Open(path, language, text string) error {
	return s.notify("textDocument/didOpen", object{"textDocument": object{"uri": uri(path), "languageId": language, "version": 1, "text": text}})
}

// Symbols returns what a file defines outside its functions.
func (s *Session) Symbols(path string) (symbols []Symbol, err error) {
	var add func(items []item, parent string)
	add = func(items []item, parent string) {
		for _, it := range items {
			if it.Location != nil {
				it.Range, it.SelectionRange = it.Location.Range, it.Location.Range
			}
			kind, name := kinds[it.Kind], it.SelectionRange.Start
			if kind != "" {
				symbols = append(symbols, Symbol{it.Name, parent, kind, it.Range.Start.Line + 1, it.Range.End.Line + 1, Place{path, name.Line + 1, name.Character}})
			}
			if kind != "function" && kind != "method" {
				add(it.Children, it.Name)
			}
		}
	}
	var items []item
	err = s.call("textDocument/documentSymbol", object{"textDocument": object{"uri": uri(path)}}, &items)
	add(items, "")
	return symbols, err
}

// References returns where the symbol at a place is used.
func (s *Session) References(of Place) (places []Place, err error) {
	params := of.params()
	params["context"] = object{"includeDeclaration": false}
	var locations []location
	err = s.call("textDocument/references", params, &locations)
	for _, l := range locations {
		places = within(places, l.URI, l.Range.Start)
	}
	return places, err
}

// Calls returns where the function at a place is called, and where those that it calls are defined.
func (s *Session) Calls(of Place) (callers, callees []Place, err error) {
	var functions []object // they go back as they came
	if err := s.call("textDocument/prepareCallHierarchy", of.params(), &functions); err != nil || len(functions) == 0 {
		return nil, nil, err
	}
	var incoming, outgoing []struct {
		From, To   item
		FromRanges []extent
	}
	if err := s.call("callHierarchy/incomingCalls", object{"item": functions[0]}, &incoming); err != nil {
		return nil, nil, err
	}
	for _, call := range incoming {
		for _, site := range call.FromRanges {
			callers = within(callers, call.From.URI, site.Start)
		}
	}
	err = s.call("callHierarchy/outgoingCalls", object{"item": functions[0]}, &outgoing)
	for _, call := range outgoing {
		callees = within(callees, call.To.URI, call.To.SelectionRange.Start)
	}
	return callers, callees, err
}
