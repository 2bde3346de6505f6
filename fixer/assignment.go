package fixer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/fixer/ciscript"
	"pitcrew/fixer/repair"
	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/sandbox"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/signatures"
)

// An assignment is the task of one round.
type assignment struct {
	repair.Task
	// job is the one that is red, and check says in Markdown what the sandbox runs for it.
	job, check string
}

func (f *Fixer) assign(ctx context.Context, r *record, repo *git.Repo) (a assignment, err error) {
	b := r.Body.V
	job, err := f.GitLab.Job(ctx, r.ProjectID, b.RedJobID)
	if err != nil {
		return a, err
	}
	failure, err := f.readFailure(ctx, job)
	if err != nil {
		return a, err
	}
	settings, err := f.settings(ctx, r.ProjectID)
	if err != nil {
		return a, err
	}
	project, err := f.GitLab.Project(ctx, r.ProjectID)
	if err != nil {
		return a, err
	}
	pipeline, err := f.GitLab.CIConfig(ctx, r.ProjectID, r.SHA)
	if err != nil && !gitlab.Rejected(err) { // without it, CI is the only check
		return a, err
	}
	a.job = f.Redactor.Text(job.Name)
	a.Task = repair.Task{
		Repo: repo, Base: r.SHA, Start: b.Pushed, Reported: &failure, Explanation: b.Explanation,
		Recipes: settings.Fix.Recipes, Definitions: append(pipeline.Files, cmp.Or(project.CIConfigPath, ".gitlab-ci.yml")),
	}
	if r.Round > 1 {
		a.Explanation = fmt.Sprintf("An earlier patch was pushed, and the job %q has failed on it. The first failure was this:\n%s", a.job, b.Explanation)
	}
	script, unknown := ciscript.Find(pipeline.Merged, job.Name, predefined(r, job, project))
	a.Check = repair.Check{Steps: script.Steps, Strict: true, Env: script.Variables, Image: script.Image}
	a.check = "the script of " + markdown.Code(a.job)

	own, image := ownCheck(settings.Fix, job.Name), script.ImageCheck(settings.Explain.Dockerfile)
	switch {
	case own != "":
		a.Check.Steps, a.check = []string{own}, "the project's check for "+markdown.Code(a.job)+" (`fix.checks`)"
	case unknown != nil:
		a.Check.Withheld = unknown.Error()
	case failure.Category == signatures.DockerBuild && image != "":
		a.Check.Steps, a.check = []string{image}, "a build of the image with Buildah, without the job's options"
	case script.Deploys && failure.Category == signatures.Nginx:
		a.Check.Steps = []string{ciscript.NginxCheck(settings.Explain.NginxTemplate)}
		a.check = "`nginx -t` on the configuration, rendered with the repository's defaults and made-up hosts and certificates"
	case script.Deploys:
		a.Check.Withheld = "the job deploys or publishes, so its script is never run there, and fix.checks names no safe check for it"
	case script.Services:
		a.Check.Withheld = "the job needs services"
	}
	return a, nil
}

func (f *Fixer) readFailure(ctx context.Context, job *gitlab.Job) (repair.Failure, error) {
	trace := f.GitLab.Trace(ctx, job.Pipeline.ProjectID, job.ID)
	defer trace.Close()
	return repair.ReadFailure(trace, job.FailureReason, f.Redactor)
}

// ownCheck prefers the job's very name to a pattern.
func ownCheck(settings config.ProjectFix, job string) string {
	for _, pattern := range append([]string{job}, slices.Sorted(maps.Keys(settings.Checks))...) {
		if check := settings.Checks[pattern]; check != "" && (pattern == job || doublestar.MatchUnvalidated(pattern, job)) {
			return check
		}
	}
	return ""
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]`)

// predefined are those of GitLab's variables that builds rely on, and that hold no secret.
func predefined(r *record, job *gitlab.Job, project *gitlab.Project) map[string]string {
	branch := r.Body.V.Source
	return map[string]string{
		"CI": "true", "GITLAB_CI": "true", "CI_PROJECT_DIR": sandbox.Workdir, "CI_DEFAULT_BRANCH": project.DefaultBranch,
		"CI_PROJECT_ID": fmt.Sprint(r.ProjectID), "CI_PROJECT_PATH": r.Project, "CI_PROJECT_NAME": path.Base(r.Project), "CI_PROJECT_NAMESPACE": path.Dir(r.Project),
		"CI_PIPELINE_ID": fmt.Sprint(job.Pipeline.ID), "CI_JOB_ID": fmt.Sprint(job.ID), "CI_JOB_NAME": job.Name, "CI_JOB_STAGE": job.Stage,
		"CI_COMMIT_SHA": r.SHA, "CI_COMMIT_SHORT_SHA": fmt.Sprintf("%.8s", r.SHA), "CI_COMMIT_BRANCH": branch, "CI_COMMIT_REF_NAME": branch,
		"CI_COMMIT_REF_SLUG": strings.Trim(fmt.Sprintf("%.63s", notInSlug.ReplaceAllString(strings.ToLower(branch), "-")), "-"),
	}
}

// note keeps what the merge request will say of a round's patch.
func (r *record) note(result repair.Outcome, a assignment) {
	b := &r.Body.V
	add := func(list *[]string, sentence string) {
		if !slices.Contains(*list, sentence) {
			*list = append(*list, sentence)
		}
	}
	if r.Method = cmp.Or(r.Method, "recipe"); len(result.Recipes) > 0 {
		add(&b.Changes, "A recipe, with no model: "+markdown.Text(strings.Join(result.Recipes, ", "))+".")
	}
	if result.Model != "" {
		r.Method = "model"
		add(&b.Changes, "The model "+markdown.Code(result.Model)+": "+markdown.Prose(cmp.Or(result.Change, "it gave no account of its change.")))
	}
	for _, note := range result.Notes {
		add(&b.Notes, markdown.Code(note.Path)+" "+markdown.Text(note.Reason)+".")
	}
	b.Files, b.Verified = result.Files, result.Unverified == "" && a.job == r.Job
	b.Sandbox = "In the sandbox, " + a.check + " failed without the change and passed with it, on a clean checkout."
	if result.Unverified != "" {
		b.Sandbox = "CI is the only check. The sandbox could not run the job: " + markdown.Prose(result.Unverified) + "."
	}
}
