package explain

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/textfile"
	"pitcrew/parsers/wording"
)

const (
	contextShare = 0.4 // of the budget, at most
	sourceFiles  = 2
	linesAround  = 10
	failedTests  = 5
	testChars    = 600
	artifactSize = 1 << 20
)

// A Document is something beside the log that helps a model to explain it.
type Document struct {
	Kind  string `json:"kind"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

func size(documents []Document) (total int) {
	for _, d := range documents {
		total += utf8.RuneCountInString(d.Title) + utf8.RuneCountInString(d.Text)
	}
	return total
}

// context fetches the documents that this kind of failure calls for. A model may
// quote them, so files are left out for readers who may see only logs.
func (e *Explainer) context(ctx context.Context, job *gitlab.Job, f Failure, paths config.ProjectExplain, mayShowCode bool) []Document {
	project := job.Pipeline.ProjectID
	file := func(kind, path string, line int) func() Document {
		return func() Document {
			data, _ := e.gitlab.File(ctx, project, job.Pipeline.Sha, path) // what is missing is left out
			return e.document(kind, path, data, line)
		}
	}
	var wanted []func() Document
	if f.Category == signatures.Test {
		wanted = append(wanted, func() Document { return e.testReport(ctx, job) })
	}
	switch {
	case !mayShowCode || f.Owner == signatures.Infrastructure:
	case f.Category == signatures.DockerBuild:
		wanted = append(wanted, file("dockerfile", paths.Dockerfile, 0))
	case (f.Category == signatures.Nginx || f.Category == signatures.Deploy) && paths.NginxArtifact+paths.NginxTemplate != "":
		if paths.NginxArtifact != "" {
			wanted = append(wanted, func() Document {
				data, _ := e.gitlab.Artifact(ctx, project, job.ID, paths.NginxArtifact, artifactSize)
				return e.document("rendered nginx configuration", paths.NginxArtifact, data, lineIn(f.Locations, ".conf"))
			})
		}
		if paths.NginxTemplate != "" {
			wanted = append(wanted, file("nginx template", paths.NginxTemplate, 0))
		}
	default:
		seen := map[string]bool{}
		for _, location := range f.Locations {
			if name := path.Base(location.Path); location.Line > 0 && isCode(location.Path) && !seen[name] && len(seen) < sourceFiles {
				seen[name] = true
				wanted = append(wanted, file("source", location.Path, location.Line))
			}
		}
	}

	documents := make([]Document, len(wanted))
	var group sync.WaitGroup
	for i, fetch := range wanted {
		group.Go(func() { documents[i] = fetch() })
	}
	group.Wait()
	documents = slices.DeleteFunc(documents, func(d Document) bool { return d.Text == "" })
	for i, d := range documents {
		share := int(float64(e.budget)*contextShare)/len(documents) - len(d.Title)
		documents[i].Text = wording.Clip(d.Text, max(share, 1))
	}
	return documents
}

// document returns a whole file, or the numbered lines around one. It is redacted
// before it is cut, while each secret still stands beside its name.
func (e *Explainer) document(kind, path string, data []byte, line int) Document {
	text := e.redactor.Text(textfile.Decode(data))
	if line > 0 {
		var window strings.Builder
		for i, source := range strings.Split(text, "\n") {
			if number := i + 1; text != "" && number >= line-linesAround && number <= line+linesAround {
				fmt.Fprintf(&window, "%d: %s\n", number, wording.Clip(strings.TrimRight(source, "\r"), 200))
			}
		}
		text = window.String()
	}
	return Document{Kind: kind, Title: path, Text: text}
}

func (e *Explainer) testReport(ctx context.Context, job *gitlab.Job) Document {
	tests, _ := e.gitlab.FailedTests(ctx, job.Pipeline.ProjectID, job.Pipeline.ID, job.Name) // many jobs have no report
	var text strings.Builder
	for _, test := range tests[:min(len(tests), failedTests)] {
		output, _ := test.SystemOutput.(string)
		failure := fmt.Sprintf("%s %s\n%s", test.Classname, test.Name, cmp.Or(output, test.StackTrace))
		text.WriteString(wording.Clip(e.redactor.Text(failure), testChars) + "\n")
	}
	return Document{Kind: "test report", Title: fmt.Sprintf("%d failed", len(tests)), Text: text.String()}
}

// isCode is false for paths that cannot be in the repository.
func isCode(path string) bool {
	return !strings.HasPrefix(path, "/") && !strings.Contains(path, "..")
}

func lineIn(locations []evidence.Location, suffix string) int {
	for _, location := range locations {
		if strings.HasSuffix(location.Path, suffix) {
			return location.Line
		}
	}
	return 0
}
