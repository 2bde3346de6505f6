package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// externalStatus is what a commit status has beyond a job.
type externalStatus struct{ description, url string }

// CommitStatus returns the latest state and description set under a name on a commit, or empty strings.
func (p *Project) CommitStatus(sha, name string) (state, description string) {
	defer p.s.lock()()
	for _, pl := range slices.Backward(p.pipelines) {
		if b := pl.named(name); pl.SHA == sha && b != nil && b.external != nil {
			return b.job.Status, b.external.description
		}
	}
	return "", ""
}

func statusFields() rules {
	return rules{
		"state": oneOf(Pending, Running, Success, Failed, Canceled, Skipped).needed(),
		"ref":   text, "name": text, "context": text, "target_url": text, "description": text, "pipeline_id": number,
	}
}

func (r *request) pipelinesOn(c *commit) []*Pipeline {
	return filter(r.project.pipelines, func(pl *Pipeline) bool {
		return pl.SHA == c.sha && !pl.isChild() && r.admits("ref", pl.Ref) && r.admits("pipeline_id", fmt.Sprint(pl.ID))
	})
}

// setCommitStatus joins the commit's newest pipeline, and counts towards its
// status. Where there is none it makes one, on a branch that has the commit.
func setCommitStatus(r *request) *reply {
	p, c := r.project, r.project.repo.resolve(r.PathValue("sha"))
	if c == nil {
		return notFound("Commit")
	}
	for _, field := range []string{"name", "description", "target_url"} {
		if utf8.RuneCountInString(r.text(field)) > 255 {
			return invalid(field, "is too long (maximum is 255 characters)")
		}
	}
	pl, ref := first(reversed(r.pipelinesOn(c)), func(*Pipeline) bool { return true }), r.text("ref")
	switch {
	case pl != nil:
		ref = pl.Ref
	case r.params.Has("pipeline_id"):
		return notFound("Pipeline for pipeline_id, sha and ref")
	case ref == "":
		if ref = strings.TrimSpace(must(p.repo.git("for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", c.sha, "refs/heads"))); ref == "" {
			return notFound("References for commit")
		}
	}
	if !p.updateBranch(r.user, ref) {
		return forbidden()
	}
	if pl == nil {
		pl = p.addPipeline(ref, At(c.sha), By(r.user), Source("external"))
	}

	name, state := cmp.Or(r.text("name"), r.text("context"), "default"), r.text("state")
	b := pl.named(name)
	switch {
	case b == nil || b.external == nil || finished(b.job.Status):
		b = pl.add(&Build{user: r.user, external: &externalStatus{}, job: Job{Name: name, Stage: "external", Status: Created}})
	case state == Pending || state == b.job.Status:
		event := map[string]string{Pending: "enqueue", Running: "run"}[state]
		return refuse(http.StatusBadRequest, fmt.Sprintf("Cannot transition status via :%s from :%s", event, b.job.Status))
	}
	b.external.description, b.external.url = cmp.Or(r.text("description"), b.external.description), cmp.Or(r.text("target_url"), b.external.url)
	b.moveTo(state)
	return created(b.statusJSON())
}

// listCommitStatuses lists the commit's jobs too.
func listCommitStatuses(r *request) *reply {
	c := r.project.repo.resolve(r.PathValue("sha"))
	if c == nil {
		return notFound("Commit")
	}
	var all []*Build
	for _, pl := range r.pipelinesOn(c) {
		all = append(all, filter(pl.jobs, func(b *Build) bool {
			return (!b.retried || r.flag("all")) && r.admits("name", b.Name) && r.admits("stage", b.job.Stage)
		})...)
	}
	return paginate(r, all, (*Build).statusJSON)
}

func (b *Build) statusJSON() object {
	external := cmp.Or(b.external, &externalStatus{})
	return object{
		"id": b.ID, "sha": b.Pipeline.SHA, "ref": b.Pipeline.Ref, "pipeline_id": b.Pipeline.ID, "name": b.Name, "status": b.job.Status,
		"description": orNull(external.description), "target_url": orNull(external.url), "allow_failure": b.job.AllowFailure,
		"created_at": stamp(b.created), "started_at": stamp(b.started), "finished_at": stamp(b.ended), "author": b.startedBy().basic(),
	}
}
