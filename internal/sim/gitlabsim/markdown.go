package gitlabsim

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	segments "github.com/yuin/goldmark/text"
)

// extractCommands takes the quick actions out of a text. A command is a line of
// a top-level paragraph that starts, outside inline code, with a known name.
func extractCommands(body string) (rest string, commands []Command) {
	body = strings.ReplaceAll(body, "\r", "")
	if !strings.HasPrefix(body, "/") && !strings.Contains(body, "\n/") {
		return strings.TrimRight(body, " \t\n"), nil
	}
	lineAt := func(start int) string {
		line, _, _ := strings.Cut(body[start:], "\n")
		return line
	}
	var kept strings.Builder
	from, quoted := 0, false
	document := goldmark.DefaultParser().Parse(segments.NewReader([]byte(body)))
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() == ast.KindBlockquote && lineAt(block.Pos()) == ">>>" {
			quoted = !quoted && strings.Contains(body[block.Pos():], "\n>>>") // GitLab's own fence for quotes
		}
		if quoted || block.Kind() != ast.KindParagraph {
			continue
		}
		code := codeSpans(block)
		for _, segment := range block.Lines().Sliced(0, block.Lines().Len()) {
			start := segment.Start
			if start > 0 && body[start-1] != '\n' || code[start] {
				continue
			}
			line := lineAt(start)
			if command, known := parseCommand(line); known {
				commands = append(commands, command)
				kept.WriteString(body[from:start])
				from = min(start+len(line)+1, len(body))
			}
		}
	}
	return strings.TrimRight(kept.String()+body[from:], " \t\n"), commands
}

// codeSpans gives the offsets at which a line of inline code starts.
func codeSpans(paragraph ast.Node) map[int]bool {
	starts := map[int]bool{}
	_ = ast.Walk(paragraph, func(n ast.Node, _ bool) (ast.WalkStatus, error) { // the walker never fails
		if t, isText := n.(*ast.Text); isText && n.Parent().Kind() == ast.KindCodeSpan {
			starts[t.Segment.Start] = true
		}
		return ast.WalkContinue, nil
	})
	return starts
}

var (
	notProse = regexp.MustCompile(`(?is)<!--.*?-->|<code\b.*?</code>|<pre\b.*?</pre>|<a\b.*?</a>|<[^>]*>`)
	mention  = regexp.MustCompile(`(?:^|\W)@(\w(?:[\w./-]*[\w-])?)`)
)

// mentions lists the users and groups, and "all", that a text refers to outside code and links.
func (s *Server) mentions(body string) []string {
	body = strings.NewReplacer(`\\`, `\\`, `\@`, " ").Replace(body) // an escaped @ is only a character
	var page strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	_ = markdown.Convert([]byte(body), &page) // writing to a Builder cannot fail

	var names []string
	for _, match := range mention.FindAllStringSubmatch(html.UnescapeString(notProse.ReplaceAllString(page.String(), " ")), -1) {
		name := strings.ToLower(match[1])
		if (name == "all" || s.userNamed(name) != nil || s.groups.find(name) != nil) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
