package gitlabsim

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

func (pl *Pipeline) basic() object {
	if pl == nil {
		return nil
	}
	return object{
		"id": pl.ID, "iid": pl.IID, "project_id": pl.Project.ID, "sha": pl.SHA, "ref": pl.Ref, "status": pl.status,
		"source": pl.source, "created_at": stamp(pl.created), "updated_at": stamp(pl.updated), "web_url": pl.URL(),
	}
}

// duration is in whole seconds, unlike a job's.
func (pl *Pipeline) duration() any {
	if pl.started.IsZero() || pl.ended.IsZero() {
		return nil
	}
	return int(pl.ended.Sub(pl.started).Seconds())
}

func (pl *Pipeline) json() object {
	group := pl.status
	if group == Success && slices.ContainsFunc(pl.latest(), func(b *Build) bool { return b.job.Status == Failed }) {
		group = "success-with-warnings"
	}
	return pl.basic().with(object{
		"before_sha": noSHA, "tag": pl.isTag, "yaml_errors": orNull(pl.yamlErrors), "user": pl.user.basic(), "name": nil,
		"started_at": stamp(pl.started), "finished_at": stamp(pl.ended), "committed_at": nil, "coverage": nil,
		"duration": pl.duration(), "queued_duration": nil, "detailed_status": object{"group": group},
	})
}

func pipelineFilters() rules {
	return rules{
		"ref": text, "sha": text, "status": anyStatus(), "source": text, "username": text, "yaml_errors": boolean,
		"updated_after": timestamp, "updated_before": timestamp, "created_after": timestamp, "created_before": timestamp,
		"order_by": oneOf("id", "status", "ref", "updated_at"), "sort": direction,
	}
}

func listPipelines(r *request) *reply {
	updated, created := r.period("updated"), r.period("created")
	pipelines := filter(r.project.pipelines, func(pl *Pipeline) bool {
		return r.admits("ref", pl.Ref) && r.admits("sha", pl.SHA) && r.admits("status", pl.status) &&
			r.admits("source", pl.source) && (!pl.isChild() || r.text("source") != "") &&
			r.admits("username", cmp.Or(pl.user, &User{}).Username) && r.admitsFlag("yaml_errors", pl.yamlErrors != "") &&
			updated(pl.updated) && created(pl.created)
	})
	return paginate(r, sorted(r, pipelines, map[string]func(a, b *Pipeline) int{
		"status":     func(a, b *Pipeline) int { return cmp.Compare(a.status, b.status) },
		"ref":        func(a, b *Pipeline) int { return cmp.Compare(a.Ref, b.Ref) },
		"updated_at": byTime(func(pl *Pipeline) time.Time { return pl.updated }),
	}), (*Pipeline).basic)
}

func getPipeline(r *request) *reply { return ok(r.pipeline.json()) }

func getLatestPipeline(r *request) *reply {
	ref := cmp.Or(r.text("ref"), r.project.settings.DefaultBranch)
	tip := r.project.tip(ref)
	for _, pl := range slices.Backward(r.project.pipelinesByRef[ref]) {
		// Of a branch that is not in git, the newest pipeline shows the tip.
		if !pl.isChild() && (pl.SHA == tip.sha || !tip.inGit()) {
			return ok(pl.json())
		}
	}
	return forbidden()
}

// request creates a pipeline that was asked for through the API.
func (o *occasion) request() (*Pipeline, *reply) {
	o.requested = true
	err := o.refusal()
	var pl *Pipeline
	if err == nil {
		pl, err = o.start()
	}
	if err != nil {
		return nil, invalid("base", err.Error())
	}
	return pl, nil
}

func createPipeline(r *request) *reply {
	o := r.project.occasion(r.text("ref"), r.user)
	o.source = "api"
	pl, refusal := o.request()
	if refusal != nil {
		return refusal
	}
	return created(pl.json())
}

func createMergeRequestPipeline(r *request) *reply {
	if len(r.mr.current().commits) == 0 {
		return refuse(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	}
	pl, refusal := r.project.occasion(r.mr.Ref(), r.user).request()
	if refusal != nil {
		return refusal
	}
	return ok(pl.json())
}

// cancelPipeline answers 200 also when nothing was left to cancel.
func cancelPipeline(r *request) *reply {
	if !r.project.updateBranch(r.user, r.pipeline.Ref) {
		return forbidden()
	}
	r.pipeline.cancel()
	return ok(r.pipeline.json())
}
