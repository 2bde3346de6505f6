package reviewer

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/template"

	"pitcrew/internal/llm"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/wording"
)

// How much of each kind of background a prompt gets.
const (
	maxDescription = 6000 // characters
	maxRemark      = 1000
	maxRemarks     = 10
	maxOtherFiles  = 60
)

//go:embed prompts
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"fence": llm.Fence, "join": strings.Join, "clip": wording.Clip}
	return template.Must(template.New("").Funcs(functions).ParseFS(promptFiles, "prompts/*.md"))
})

// PromptVersion changes with any prompt or built-in check.
var PromptVersion = sync.OnceValue(func() string {
	var texts []string
	for _, files := range []embed.FS{promptFiles, checkFiles, criterionFiles} {
		names, _ := fs.Glob(files, "*/*")
		for _, name := range names {
			text, _ := files.ReadFile(name)
			texts = append(texts, string(text))
		}
	}
	return digest(texts...)
})

func render[T any](name string, data T) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name+".md", data); err != nil {
		panic(err) // the templates are ours, and the tests render each
	}
	return strings.TrimSpace(text.String())
}

func schema(name string) json.RawMessage {
	text, _ := promptFiles.ReadFile("prompts/" + name + ".schema.json")
	return text
}

// messages returns a conversation's opening. All but the task is the same, byte for
// byte, for every check of a part and for the coordinator, and runs from what
// changes least to what changes most, so that a server's prompt cache hits.
func (w *work) messages(q question) []llm.Message {
	if q.system != "" {
		return []llm.Message{{Role: llm.System, Text: q.system}, {Role: llm.User, Text: q.task}}
	}
	system := render("system", struct {
		Language string
		Tools    bool
	}{w.language, !w.report.Quick})
	return []llm.Message{{Role: llm.System, Text: system}, {Role: llm.User, Text: q.shared + "\n\n" + q.task}}
}

// sharedContext is what every check knows of a part of the change.
type sharedContext struct {
	Instructions       []document
	Survey, Structure  string
	Hints              []string
	Title, Description string
	Notes              []document
	// Others lists the changed files that the part does not show.
	Others []string
	// Again is set where the diff is cut down to what has changed since a review.
	Again        bool
	Open, Closed []string
	Diffs        []document
}

// shared renders the context of a part, with the earlier findings that bear on it.
func (w *work) shared(p part, earlier []Finding) string {
	c := sharedContext{
		Instructions: w.policy.instructions, Hints: w.change.Hints, Again: w.again(),
		Survey: w.sight.survey.String(), Structure: w.sight.structureOf(p),
		Title: w.change.Title, Description: w.clip(w.change.Description, maxDescription), Notes: w.remarks(w.change.Notes),
	}
	for _, f := range w.files {
		if !p.has(f.Path) {
			if len(c.Others) == maxOtherFiles {
				c.Others = append(c.Others, fmt.Sprintf("and more: %d files have changed in all", len(w.files)))
				break
			}
			c.Others = append(c.Others, fmt.Sprintf("%s (%s)", f.Path, describe(f.raw)))
		}
	}
	for _, f := range earlier {
		if f.Status == Open {
			c.Open = append(c.Open, f.brief())
		} else if p.has(f.Path) {
			c.Closed = append(c.Closed, f.Where()+": "+f.Title)
		}
	}
	for _, f := range p {
		c.Diffs = append(c.Diffs, w.shown(f))
	}
	return render("context", c)
}

func (w *work) shown(f diff.File) document {
	return document{"diff", fmt.Sprintf("File: %s\n%s\n%s", f.Path, describe(w.byPath[f.Path].raw), f.Numbered())}
}

// clip redacts first, since half a secret is not recognised.
func (w *work) clip(text string, limit int) string {
	return wording.Clip(w.redactor.Text(strings.TrimSpace(text)), limit)
}

func (w *work) remarks(remarks []Remark) (documents []document) {
	for _, remark := range remarks[max(len(remarks)-maxRemarks, 0):] {
		documents = append(documents, document{"comment by " + remark.Author, w.clip(remark.Text, maxRemark)})
	}
	return documents
}

// brief describes a finding to a model.
func (f Finding) brief() string {
	text := fmt.Sprintf("id: %s\n%s %s, %s, at %s\n%s\n%s", f.ID, f.Priority, f.Kind, f.Category, f.Where(), f.Title, f.Detail)
	if f.Code != "" {
		text += "\nCode:\n" + f.Code
	}
	if f.Adrift {
		text += "\n(This code is not in the file as it is now.)"
	}
	return text
}

// earlierFor returns the earlier findings that a part's checks hear of: those in its
// files, and for the first part all that are in no part, since a fix may lie elsewhere.
func (w *work) earlierFor(index int) []Finding {
	return slices.DeleteFunc(slices.Clone(w.report.Findings[:w.earlier]), func(f Finding) bool {
		return f.Certain || f.Status == Fixed || f.Status == Duplicate || w.partOf(f.Place) != index
	})
}

// partOf returns the index of the part that shows a place best.
func (w *work) partOf(place Place) int {
	best := -1
	for i, p := range w.parts {
		for _, f := range p {
			if f.Path == place.Path && (best < 0 || f.Span(place.Line, place.EndLine, place.Removed) != nil) {
				best = i
			}
		}
	}
	return max(best, 0)
}
