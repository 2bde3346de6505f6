package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// pageSize leaves room below maxOutput for headings and notes.
	pageSize   = 24 << 10
	pageLines  = 400
	maxAtOnce  = 12
	maxListing = 300
)

// ReadTools returns read_file, read_files, list_files, glob and search. They show
// only what redact leaves. If onRead is set, it hears of each file that is read.
func ReadTools(root *os.Root, redact func(string) string, onRead func(path string)) []Tool {
	r := reader{checkout{root, redact}, onRead}
	return []Tool{
		NewTool("read_file", "Read a file. Each line is shown after its number and a tab, which are not part of the file.", r.readFile),
		NewTool("read_files", "Read the beginning of several files at once.", r.readFiles),
		NewTool("list_files", "List what is in a folder.", r.list),
		NewTool("glob", "Find files by name.", r.glob),
		NewTool("search", "Find the lines that match a regular expression.", r.search),
	}
}

type reader struct {
	checkout
	onRead func(path string)
}

type readArgs struct {
	Path  string `json:"path" jsonschema:"from the repository's root"`
	Start int    `json:"start_line,omitempty"`
	End   int    `json:"end_line,omitempty"`
}

func (r reader) readFile(_ context.Context, args readArgs) (string, error) {
	return r.page(args, pageSize)
}

type readManyArgs struct {
	Paths []string `json:"paths"`
}

func (r reader) readFiles(_ context.Context, args readManyArgs) (string, error) {
	if len(args.Paths) == 0 || len(args.Paths) > maxAtOnce {
		return "", fmt.Errorf("give from 1 to %d paths", maxAtOnce)
	}
	var out strings.Builder
	for i, name := range args.Paths {
		text, err := r.page(readArgs{Path: name}, (pageSize-out.Len())/(len(args.Paths)-i))
		if err != nil {
			text = err.Error() + "\n"
		}
		fmt.Fprintf(&out, "==> %s <==\n%s", name, text)
	}
	return out.String(), nil
}

func (r reader) page(args readArgs, room int) (string, error) {
	name, err := r.resolve(args.Path)
	if err != nil {
		return "", err
	}
	text, err := r.read(name)
	if err != nil {
		return "", err
	}
	lines := r.lines(text)
	first := max(args.Start, 1)
	last := first + pageLines - 1
	if args.End > 0 {
		last = args.End
	}
	if first > max(len(lines), 1) || last < first {
		return "", fmt.Errorf("%s has lines 1 to %d; ask for a range within them", name, len(lines))
	}
	if r.onRead != nil {
		r.onRead(name)
	}

	var out strings.Builder
	n := first
	for ; n <= min(last, len(lines)) && (n == first || out.Len() < room); n++ {
		fmt.Fprintf(&out, "%d\t%s\n", n, clipLine(lines[n-1]))
	}
	if n <= len(lines) {
		fmt.Fprintf(&out, "[The file has %d lines; go on with start_line %d.]\n", len(lines), n)
	}
	return cmp.Or(out.String(), "[The file is empty.]\n"), nil
}

// lines returns a file as the model may see it. It is redacted as a whole, since a
// range of lines may lack what gives a secret away.
func (c checkout) lines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(c.redact(text), byteOrderMark)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

type listArgs struct {
	Path string `json:"path,omitempty" jsonschema:"the repository's root if left out"`
}

func (r reader) list(_ context.Context, args listArgs) (string, error) {
	name, err := r.resolve(args.Path)
	if err != nil {
		return "", err
	}
	if info, err := r.root.Lstat(name); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", name)
	}
	entries, err := fs.ReadDir(r.root.FS(), name)
	if err != nil {
		return "", plain(name, err)
	}
	var found listing
	for _, entry := range entries {
		if isGit(entry.Name()) {
			continue
		}
		line := entry.Name()
		if entry.IsDir() {
			line += "/"
		}
		found.add(line)
	}
	return found.text("The folder is empty.", "use glob"), nil
}

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.ts; one without a slash matches in every folder"`
}

func (r reader) glob(ctx context.Context, args globArgs) (string, error) {
	if !doublestar.ValidatePattern(args.Pattern) {
		return "", errBadGlob
	}
	base, pattern := doublestar.SplitPattern(args.Pattern)
	start, err := r.resolve(base)
	if err != nil {
		return "", err
	}
	if strings.Contains(args.Pattern, "/") {
		pattern = start + "/" + pattern
	}
	var found listing
	err = r.walk(ctx, start, func(name string, _ fs.DirEntry) error {
		if matchesGlob(pattern, name) {
			return found.addOrStop(name)
		}
		return nil
	})
	return found.text("No file matches.", "narrow the pattern"), err
}

var errBadGlob = errors.New("the file pattern is not valid; write it like src/**/*.{ts,tsx}")

func matchesGlob(pattern, name string) bool {
	if !strings.Contains(pattern, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), name)
}

// A listing holds as many lines as fit in one output.
type listing struct {
	out   strings.Builder
	lines int
	full  bool
}

func (l *listing) add(line string) {
	if l.full = l.lines == maxListing || l.out.Len() > pageSize; !l.full {
		l.lines++
		l.out.WriteString(line + "\n")
	}
}

// addOrStop ends a walk once the listing is full.
func (l *listing) addOrStop(line string) error {
	if l.add(line); l.full {
		return fs.SkipAll
	}
	return nil
}

func (l *listing) text(ifEmpty, ifFull string) string {
	if l.full {
		return l.out.String() + "[There is more; " + ifFull + ".]"
	}
	return cmp.Or(l.out.String(), ifEmpty)
}
