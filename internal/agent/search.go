package agent

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/parsers/redact"
)

const maxPattern = 1000

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2 syntax; start with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"a file or folder to search in"`
	Glob    string `json:"glob,omitempty" jsonschema:"only files that match, such as *.go"`
}

// search matches only the text between redaction marks, so that no series of
// patterns can spell out a secret. The raw text serves just to skip the redaction of
// files that cannot match.
func (r reader) search(ctx context.Context, args searchArgs) (string, error) {
	exact, loose, err := compile(args.Pattern)
	if err != nil {
		return "", err
	}
	if !doublestar.ValidatePattern(args.Glob) {
		return "", errBadGlob
	}
	start, err := r.resolve(args.Path)
	if err != nil {
		return "", err
	}
	var found listing
	err = r.walk(ctx, start, func(name string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || args.Glob != "" && !matchesGlob(args.Glob, name) {
			return nil
		}
		text, _ := r.read(name) // binary and huge files have no lines to find
		if !loose.MatchString(text) {
			return nil
		}
		for i, line := range r.lines(text) {
			if !slices.ContainsFunc(strings.Split(line, redact.Mark), exact.MatchString) {
				continue
			}
			if err := found.addOrStop(fmt.Sprintf("%s:%d: %s", name, i+1, clipLine(line))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return found.text("No line matches.", "narrow the pattern or the path"), nil
}

// compile also returns the pattern without its anchors. That one matches a text
// whenever the exact one matches any piece of it, whatever secret stands next to the piece.
func compile(pattern string) (exact, loose *regexp.Regexp, err error) {
	if pattern == "" || len(pattern) > maxPattern {
		return nil, nil, fmt.Errorf("the pattern must have from 1 to %d characters", maxPattern)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; put a backslash before a bracket that stands for itself", err)
	}
	unanchor(tree)
	if loose, err = regexp.Compile(tree.String()); err != nil {
		return nil, nil, err
	}
	exact, err = regexp.Compile(pattern)
	return exact, loose, err
}

func unanchor(tree *syntax.Regexp) {
	anchors := []syntax.Op{syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}
	if slices.Contains(anchors, tree.Op) {
		tree.Op = syntax.OpEmptyMatch
	}
	for _, sub := range tree.Sub {
		unanchor(sub)
	}
}
