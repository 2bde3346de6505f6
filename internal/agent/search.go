package agent

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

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
	pattern, tree, err := compile(args.Pattern)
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
		if !mayMatch(tree, text, sync.OnceValue(func() string { return strings.ToLower(text) })) {
			return nil
		}
		for i, line := range r.lines(text) {
			if !slices.ContainsFunc(strings.Split(line, redact.Mark), pattern.MatchString) {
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

func compile(pattern string) (*regexp.Regexp, *syntax.Regexp, error) {
	if pattern == "" || len(pattern) > maxPattern {
		return nil, nil, fmt.Errorf("the pattern must have from 1 to %d characters", maxPattern)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; put a backslash before a bracket that stands for itself", err)
	}
	compiled, err := regexp.Compile(pattern)
	return compiled, tree, err
}

// mayMatch reports whether text has the literals that any match needs. That is true
// whenever a piece of the text matches, whatever secret stands next to the piece; the
// same cannot be said of running the pattern, whose anchors would feel the secret.
func mayMatch(tree *syntax.Regexp, text string, lowered func() string) bool {
	may := func(sub *syntax.Regexp) bool { return mayMatch(sub, text, lowered) }
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase != 0 {
			return strings.Contains(lowered(), strings.ToLower(string(tree.Rune)))
		}
		return strings.Contains(text, string(tree.Rune))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !may(sub) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, may)
	default:
		return true
	}
}
