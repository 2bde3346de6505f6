// Package doctor tries all that a server depends on, and names the remedy for what
// does not work. It runs beside a server or without one, and changes nothing lasting:
// the server's own code starts on a throw-away stand-in for the database.
package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
	"pitcrew/parsers/wording"
)

// patience is for one check. It outlasts the 30 seconds that Mattermost gives a call.
const patience = 40 * time.Second

// Status is how a check has ended.
type Status string

// With a Warning, Pitcrew works, but not in full or not for long. What is not set up,
// or depends on something that has failed, is Skipped.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Setting string `json:"setting,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}

// Options say what to examine.
type Options struct {
	Config config.Config
	// Maintainer may read projects' webhooks, as the bot need not. It may be empty.
	Maintainer config.Secret
	// Signatures returns what is wrong with the operator's files of signatures.
	Signatures func(services.Services) error
	// Report gets each finding as it is made, redacted.
	Report func(Finding)
}

// An exam is one run. Later checks use what earlier ones have reached, and skip on nil.
type exam struct {
	Options
	services services.Services
	scratch  string
	log      *slog.Logger

	db *store.DB
	// usedDB is set where db stands in for a database that a server has used.
	usedDB bool
	bot    *gitlab.User
	// samples has a project for each enrolled or bound path.
	samples []*gitlab.Project
	chat    *chat.Client
}

// Run makes all checks, whatever they find. An error means that it could not.
func Run(ctx context.Context, opts Options) (err error) {
	e := &exam{Options: opts, log: slog.New(slog.DiscardHandler)}
	if e.scratch, err = os.MkdirTemp("", "pitcrew-doctor-"); err != nil {
		return fmt.Errorf("make a temporary folder (TMPDIR): %w", err)
	}
	defer os.RemoveAll(e.scratch)
	if e.db, err = store.Open(ctx, filepath.Join(e.scratch, "stand-in.db")); err != nil {
		return err
	}
	defer e.db.Close()
	if err := e.buildClients(); err != nil {
		return err
	}
	for _, examine := range []func(context.Context){
		e.databases, e.gitLab, e.mattermost, e.inbound, e.people, e.machine, e.tools, e.models,
	} {
		examine(ctx)
	}
	return ctx.Err()
}

// buildClients goes on without a ca_file that cannot be read, as some services may not need it.
func (e *exam) buildClients() (err error) {
	if e.services, err = services.New(e.Config); err == nil || e.Config.CAFile == "" {
		return err
	}
	e.Config.CAFile = ""
	unreadable := err
	if e.services, err = services.New(e.Config); err == nil {
		e.report("Authorities", failed("%v", unreadable).mend("ca_file", "Name a readable file with your authority's certificates, in PEM form."))
	}
	return err
}

// check reports what try finds within the patience, and whether what depends on it may go on.
func (e *exam) check(ctx context.Context, name string, try func(context.Context) Finding) bool {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	finding := try(limited)
	return ctx.Err() == nil && e.report(name, finding)
}

func (e *exam) report(name string, f Finding) bool {
	redact := func(text string) string {
		if e.Maintainer != "" {
			text = strings.ReplaceAll(text, string(e.Maintainer), "[token]")
		}
		return e.services.Redactor.Text(text)
	}
	f.Check, f.Detail, f.Remedy = name, brief(redact(f.Detail)), redact(f.Remedy)
	e.Report(f)
	return f.Status == OK || f.Status == Warning
}

func ok(format string, args ...any) Finding      { return finding(OK, format, args...) }
func warning(format string, args ...any) Finding { return finding(Warning, format, args...) }
func failed(format string, args ...any) Finding  { return finding(Failed, format, args...) }
func skipped(format string, args ...any) Finding { return finding(Skipped, format, args...) }

func finding(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// mend adds the setting concerned, and what to do.
func (f Finding) mend(setting, format string, args ...any) Finding {
	f.Setting, f.Remedy = setting, fmt.Sprintf(format, args...)
	return f
}

// brief keeps to one line of plain text, since an error may quote a proxy's whole page.
func brief(text string) string { return wording.Clip(wording.PlainLine(text), 500) }

func some(names []string) string { return wording.Some(names, 8) }
