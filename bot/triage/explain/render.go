package explain

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

//go:embed templates/answer.tmpl
var answerTemplate string

// A Style writes answers for one kind of reader. All styles share one template.
type Style func() *template.Template

// Markdown is for chat: foreign text is inert in it.
var Markdown = style(template.FuncMap{
	"bold":  func(s string) string { return "**" + s + "**" },
	"prose": markdown.Prose,
	"code":  markdown.Code,
	"link":  markdown.Link,
	"lines": func(lines []evidence.Line) string {
		return markdown.Block(joinLines(lines, func(line evidence.Line) string { return line.Text }))
	},
})

// Terminal is plain text.
var Terminal = style(template.FuncMap{
	"bold":  func(s string) string { return s },
	"prose": markdown.Printable,
	"code":  markdown.Printable,
	"link":  func(label, url string) string { return label + " <" + url + ">" },
	"lines": func(lines []evidence.Line) string {
		return "\n" + joinLines(lines, func(line evidence.Line) string { return fmt.Sprintf("%6d | %s", line.Number, line.Text) })
	},
})

func style(functions template.FuncMap) Style {
	functions["status"] = gitlab.StatusPhrase
	functions["clip"] = func(s string) string { return wording.Clip(s, stepChars) }
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(functions).Parse(answerTemplate))
	})
}

// Answer writes out an answer.
func (s Style) Answer(answer Answer) string {
	if answer.Status != "" {
		return execute(s(), "status", answer)
	}
	return execute(s(), "answer", answer)
}

var blankLines = regexp.MustCompile(`\n{3,}`)

// execute runs one of our embedded templates, which can fail only by being wrong.
func execute[T any](templates *template.Template, name string, data T) string {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(blankLines.ReplaceAllString(out.String(), "\n\n"))
}

func joinLines(lines []evidence.Line, format func(evidence.Line) string) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = format(line)
	}
	return strings.Join(texts, "\n")
}
