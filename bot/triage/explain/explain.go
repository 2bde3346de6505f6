// Package explain turns a failed job into whose failure it is, why, and what to do.
// It knows neither Mattermost nor the store, so the bot and the command line share it.
//
// A [Failure] is made in three steps, and is a whole answer after each: the rules
// read the log, GitLab adds history and context, and a model words it.
package explain

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pitcrew/bot/triage/history"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/llm"
	"pitcrew/internal/services"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/redact"
	"pitcrew/parsers/signatures"
)

// A Failure is one cause, explained. All of its text is redacted.
type Failure struct {
	// Job is zero for a log that came from a file.
	Job Job `json:"job,omitzero"`
	// Others have failed for the same cause.
	Others []Job `json:"others,omitempty"`

	Owner     signatures.Owner    `json:"owner"`
	Category  signatures.Category `json:"category"`
	Signature string              `json:"signature,omitempty"`
	Summary   string              `json:"summary"`
	Advice    signatures.Advice   `json:"advice_for"`

	Section     string              `json:"section"`
	Command     string              `json:"command"`
	Evidence    []evidence.Line     `json:"evidence"`
	Excerpt     string              `json:"excerpt"`
	Lines       []evidence.Line     `json:"lines,omitempty"` // of the excerpt
	Locations   []evidence.Location `json:"locations,omitempty"`
	Fingerprint string              `json:"fingerprint,omitempty"`

	Finding history.Finding `json:"finding,omitzero"`
	Later   history.Attempt `json:"later_attempt,omitzero"`
	Context []Document      `json:"context,omitempty"`

	// Model has worded the summary and advice; if it is empty, the rules have.
	Model string   `json:"model,omitempty"`
	Notes []string `json:"notes"`
	// Debug is set where the log shows the job's variables.
	Debug bool `json:"debug,omitempty"`
}

// A Job is what an answer says about the job that failed. A pipeline that has failed
// without a job's log, as with invalid YAML, stands in as a Job with no ID.
type Job struct {
	ID          int64     `json:"id,omitempty"`
	Name        string    `json:"name"`
	URL         string    `json:"url"`
	ProjectID   int64     `json:"project_id"`
	Project     string    `json:"project"`
	PipelineID  int64     `json:"pipeline_id"`
	Ref         string    `json:"ref"`
	Stage       string    `json:"stage,omitempty"`
	Reason      string    `json:"failure_reason,omitempty"`
	Environment string    `json:"environment,omitempty"`
	Runner      string    `json:"runner,omitempty"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
}

type model interface {
	Ask(context.Context, llm.Request) (llm.Answer, error)
	Model() string
}

const fingerprintsKept = 4096

// Explainer explains failures. It is safe for concurrent use.
type Explainer struct {
	redactor  *redact.Redactor
	catalogue *signatures.Catalogue
	budget    int
	model     model // or nil
	language  string

	gitlab       *gitlab.Client            // or nil
	fingerprints *lru.Cache[int64, string] // by job
}

// New returns an explainer that knows the operator's signatures too.
func New(s services.Services) (*Explainer, error) {
	e := &Explainer{
		redactor: s.Redactor, catalogue: signatures.Builtin(), budget: s.Config.Explain.Budget,
		language: s.Config.LLM.Language, gitlab: s.GitLab,
	}
	if s.Models != nil {
		e.model = s.Models.For(llm.Explain)
	}
	for _, file := range s.Config.Explain.Signatures {
		data, err := os.ReadFile(string(file))
		if err == nil {
			e.catalogue, err = e.catalogue.With(string(file), data)
		}
		if err != nil {
			return nil, fmt.Errorf("explain.signatures: %w", err)
		}
	}
	var err error
	e.fingerprints, err = lru.New[int64, string](fingerprintsKept)
	return e, err
}

// HasModel reports whether a model is configured.
func (e *Explainer) HasModel() bool { return e.model != nil }

// Log explains a log by the rules. green, the job's last successful log, may be nil.
func (e *Explainer) Log(log, green io.Reader) (Failure, error) {
	report, err := evidence.Read(log, evidence.Options{Budget: e.budget, Green: green, Redactor: e.redactor})
	if err != nil {
		return Failure{}, err
	}
	return diagnose(e.catalogue, Job{}, report), nil
}

func diagnose(catalogue *signatures.Catalogue, job Job, report evidence.Report) Failure {
	diagnosis := catalogue.Diagnose(report, job.Reason)
	return Failure{
		Job:   job,
		Owner: diagnosis.Owner, Category: diagnosis.Category, Signature: diagnosis.Signature,
		Summary: diagnosis.Summary, Advice: diagnosis.Advice,
		Section: report.Section, Command: report.Command,
		Evidence: shown([]evidence.Line{diagnosis.Line}, report.Shown),
		Excerpt:  report.Excerpt, Lines: report.Lines, Locations: report.Locations, Fingerprint: report.Fingerprint,
		Notes: report.Notes, Debug: report.Debug,
	}
}

func (f *Failure) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}
