package fixer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
)

// A state is what a fix does next.
//
//	working → pushing → waiting → proposing → done
//	   ↑__________________↓ red, in rounds one and two
//
// From any of them, closing clears up what has come to nothing.
type state string

const (
	working   state = "working"
	pushing   state = "pushing"
	waiting   state = "waiting"
	proposing state = "proposing"
	closing   state = "closing"
	done      state = "done"
)

// An outcome is how a fix has ended.
type outcome string

const (
	fixed     outcome = "fixed"
	draft     outcome = "draft" // passed in the sandbox, and could not run in CI
	failed    outcome = "failed"
	cancelled outcome = "cancelled"
)

const maxRounds = 3

// A record is a row of fixes.
type record struct {
	ID        string `db:"id"`
	ProjectID int64  `db:"project_id"`
	Project   string `db:"project"`
	SHA       string `db:"sha"`
	Job       string `db:"job"`
	Category  string `db:"category"`
	RootID    string `db:"root_id"`
	CreatedAt int64  `db:"created_at"`

	// These change by save, which Version guards.
	State        state            `db:"state"`
	Outcome      outcome          `db:"outcome"`
	Method       string           `db:"method"`
	Round        int              `db:"round"`
	MergeRequest int64            `db:"merge_request"`
	Body         store.JSON[body] `db:"body"`
	Version      int64            `db:"version"`

	// Each of these has one writer: the command, the long job, and twice the short one.
	Cancelled  bool   `db:"cancelled"`
	Progress   string `db:"progress"`
	Shown      string `db:"shown"`
	FinishedAt int64  `db:"finished_at"`
}

// body is the rest of a fix. Its sentences are Markdown, with foreign text made inert.
type body struct {
	Thread      chat.Place `json:"thread"`
	ShowCode    bool       `json:"show_code,omitempty"`
	AskerID     string     `json:"asker_id"`
	AssigneeID  int64      `json:"assignee_id"`
	JobID       int64      `json:"job_id"`
	JobURL      string     `json:"job_url"`
	PipelineID  int64      `json:"pipeline_id"`
	Source      string     `json:"source"`
	Target      string     `json:"target"`
	Cause       string     `json:"cause"`
	Explanation string     `json:"explanation"`

	// RedJobID is the job that this round is to mend, and Starts how often the round was begun.
	RedJobID int64 `json:"red_job_id"`
	Starts   int   `json:"starts,omitempty"`
	// Commit is this round's, and Pushed the one on the branch.
	Commit string `json:"commit,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	// Since is when the pipeline that is waited for was asked for.
	Since   time.Time `json:"since,omitzero"`
	Retried bool      `json:"retried,omitempty"`

	Changes []string `json:"changes,omitempty"`
	Files   []string `json:"files,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Sandbox says what the sandbox has proven of Commit, and Verified that this was the failed job's check.
	Sandbox  string `json:"sandbox,omitempty"`
	Verified bool   `json:"verified,omitempty"`
	// Proof says what CI has proven.
	Proof           string `json:"proof,omitempty"`
	MergeRequestURL string `json:"merge_request_url,omitempty"`

	// Ending becomes the outcome once all is done.
	Ending outcome  `json:"ending,omitempty"`
	Reason string   `json:"reason,omitempty"`
	Tried  []string `json:"tried,omitempty"`
}

func (r *record) branch() string { return fmt.Sprint(gitlab.FixBranchPrefix, r.Body.V.JobID) }

// giveUp sends a fix to be cleared up.
func (r *record) giveUp(ending outcome, reason string) {
	r.State, r.Body.V.Ending, r.Body.V.Reason = closing, ending, reason
}

// create reports whether it has stored r, which it does not if the failure has a fix.
func (f *Fixer) create(ctx context.Context, r record) (bool, error) {
	return store.Changed(f.DB.NamedExecContext(ctx, `
		INSERT INTO fixes (id, project_id, project, sha, job, category, root_id, state, round, body, created_at)
		VALUES (:id, :project_id, :project, :sha, :job, :category, :root_id, :state, :round, :body, :created_at)
		ON CONFLICT DO NOTHING`, r))
}

func (f *Fixer) load(ctx context.Context, id string) (*record, error) {
	var r record
	return &r, f.DB.GetContext(ctx, &r, `SELECT * FROM fixes WHERE id = $1`, id)
}

// errOvertaken means that the other job has moved the fix on meanwhile.
var errOvertaken = errors.New("the fix has changed meanwhile")

func (f *Fixer) save(ctx context.Context, r *record) error {
	saved, err := store.Changed(f.DB.NamedExecContext(ctx, `
		UPDATE fixes SET state = :state, outcome = :outcome, method = :method, round = :round, merge_request = :merge_request,
		                 body = :body, version = version + 1
		WHERE id = :id AND version = :version`, r))
	if err != nil {
		return err
	} else if !saved {
		return errOvertaken
	}
	r.Version++
	return nil
}
