// Package reviewer reviews a change: few findings, on the right lines, remembered
// between pushes.
//
// A review is one function from a change and the previous report to a report:
//
//	prepare  drop the noise, redact, see what is new     policy.go, prepare.go, again.go
//	look     map the repository, group the files         sight.go
//	plan     pick the tier and the checks, cut parts     plan.go
//	sift     pair the team's criteria with files         criteria.go, sift.go, pairs.go
//	inspect  run the checks, anchor what they find       scan.go, inspect.go, investigate.go, claim.go, anchor.go
//	judge    merge, confirm or refute; see what is fixed judge.go, again.go
//	decide   the axes, and the verdict                   axis.go, decide.go
//
// It publishes nothing and knows no forge. Package mergerequest gates a merge request
// and makes a Change of it, publish makes GitLab match a report, and serve runs both
// for the server.
package reviewer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/llm"
	"pitcrew/internal/mcptools"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/redact"
	"pitcrew/reviewer/codemap"
)

// A Repository holds the revisions of a change.
type Repository interface {
	Files(ctx context.Context, revision string) ([]git.File, error)
	ReadBlobs(ctx context.Context, ids []string, visit func(id string, content []byte) error) error
	Checkout(ctx context.Context, revision, folder string) error
}

// A Change is what is to be reviewed.
type Change struct {
	Title, Description string
	// Notes are what people have said about the change, oldest first.
	Notes []Remark
	// Hints are findings that people in the project have closed without a change.
	Hints []string

	// Project names the repository in caches, which no other project sees. ProjectPath is its path in the forge, if any.
	Project, ProjectPath string
	Repo                 Repository
	Version
	// Files is the diff from Base to Head. Target is the revision whose settings hold.
	Files  []diff.File
	Target string
	// Generated holds the paths that the forge takes for generated.
	Generated map[string]bool
	// Visual compares the screenshots of its pipeline. It is nil for a change that has none.
	Visual func(context.Context) Axis

	// Depth, if set, overrides the project's. Anew reads again what earlier reviews have read.
	Depth config.Depth
	Anew  bool
	// Only, if set, is the one criterion to run, with no other check and no gate.
	Only *Check
}

// A Remark is something that someone has written.
type Remark struct{ Author, Text string }

// A Reviewer reviews changes, any number at once. Copy it to give one review its own hooks.
type Reviewer struct {
	// Models returns the model for a role. It is nil where there is none.
	Models func(llm.Task) agent.Model
	// Progress, if set, hears what is going on, from several goroutines.
	Progress func(line string)
	// Journal, if set, stands around each exchange with a model, and may return a stored
	// one instead of asking. Equal prompts have equal keys.
	Journal func(ctx context.Context, step, key string, ask func() llm.Exchange) llm.Exchange
	// DB keeps code maps between reviews. Without it, a file in the cache folder does.
	DB *store.DB

	mapper   codemap.Mapper
	library  library
	servers  mcptools.Servers
	cacheDir string
	settings config.Review
	language string
	redactor *redact.Redactor
	operator policy
}

// New returns a Reviewer with the operator's settings and models.
func New(s services.Services) (Reviewer, error) {
	r := Reviewer{settings: s.Config.Review, language: s.Config.LLM.Language, redactor: s.Redactor}
	r.mapper, r.library, r.cacheDir = newMapper(s), newLibrary(s), string(s.Config.CacheDir)
	r.servers = mcptools.Servers{Config: s.Config.MCP, HTTP: s.Transport.HTTP, Redact: s.Redactor.Text}
	if s.Models != nil {
		r.Models = func(role llm.Task) agent.Model { return s.Models.For(role) }
	}
	var err error
	r.operator, err = readOperator(r.settings)
	return r, err
}

// work is the state of one review.
type work struct {
	Reviewer
	change           Change
	previous, report Report
	policy           policy

	trees   map[string]tree
	sources map[string][]string // of the head, by path
	files   []*file
	byPath  map[string]*file
	parts   []part
	checks  []Check            // those that ask a model
	sifted  map[string]*sifted // the criteria, by name

	sight sight
	desk  desk
	ids   map[string]bool // of all findings
	// earlier is how many of the report's findings come from earlier reviews, and
	// mended holds the checks' word on whether each is fixed, by id.
	earlier int
	mended  map[string]mending
}

// Plan says what Review would do, without asking a model. Its report has no verdict.
func (r Reviewer) Plan(ctx context.Context, change Change, previous Report) (Report, error) {
	w, err := r.begin(ctx, change, previous)
	if err != nil {
		return Report{}, err
	}
	defer w.close()
	w.look(ctx, forCohorts)
	w.plan()
	if r.Models == nil {
		w.note("No model is configured, so only the checks that need none would run.")
	}
	w.list()
	return w.report, nil
}

// Review reviews what is new since the previous report. What goes wrong with a model
// makes the report incomplete; an error means that there is no report.
func (r Reviewer) Review(ctx context.Context, change Change, previous Report) (Report, error) {
	started := time.Now()
	w, err := r.begin(ctx, change, previous)
	if err != nil {
		return Report{}, err
	}
	defer w.close()
	limited, cancel := context.WithTimeout(ctx, r.settings.Timeout)
	defer cancel()

	w.look(limited, w.reach())
	w.plan()
	w.sift(limited)
	w.carryOver(ctx)
	w.runScans()
	w.inspect(ctx, limited)
	w.judge(limited)
	w.measure(ctx)
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	w.closeFixed()
	w.remember()
	w.list()
	w.desk.bill(&w.report.Receipt, time.Since(started))
	w.report.Decide()
	return w.report, nil
}

func (r Reviewer) begin(ctx context.Context, change Change, previous Report) (*work, error) {
	change.Anew = change.Anew || change.Branch != previous.Branch // whose rules may be others
	w := &work{
		Reviewer: r, change: change, previous: previous, report: blank(change.Version),
		trees: map[string]tree{}, sources: map[string][]string{}, byPath: map[string]*file{},
		ids: map[string]bool{}, mended: map[string]mending{}, sifted: map[string]*sifted{},
	}
	if err := w.readPolicy(ctx); err != nil {
		return nil, err
	}
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	w.pickTier()
	return w, nil
}

// again reports whether this review reads only what is new since an earlier one.
func (w *work) again() bool { return len(w.previous.Seen) > 0 && !w.change.Anew }

// list puts the files into the report, and the map's notes.
func (w *work) list() {
	w.report.Notes = append(w.report.Notes, w.sight.mapNotes()...)
	for _, f := range w.files {
		w.report.Files = append(w.report.Files, f.FileResult)
	}
	if len(w.files) == 0 {
		w.note("Nothing has changed, so there is nothing to review.")
	}
}

func (w *work) gap(format string, args ...any) {
	if gap := w.redactor.Text(fmt.Sprintf(format, args...)); !slices.Contains(w.report.Gaps, gap) {
		w.report.Gaps = append(w.report.Gaps, gap)
	}
}

func (w *work) note(format string, args ...any) {
	w.report.Notes = append(w.report.Notes, w.redactor.Text(fmt.Sprintf(format, args...)))
}

func (w *work) tell(format string, args ...any) {
	if w.Progress != nil {
		w.Progress(markdown.Printable(fmt.Sprintf(format, args...)))
	}
}
