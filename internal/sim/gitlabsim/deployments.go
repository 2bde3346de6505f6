package gitlabsim

import (
	"cmp"
	"fmt"
	"time"
)

type environment struct {
	id        int64
	name, url string
	created   time.Time
}

// Deployment describes a deployment. Environment and User are needed.
type Deployment struct {
	ID, IID     int64  // filled in by Deploy
	Environment string // created by its first deployment
	URL         string // the environment's external URL, if it changes
	Ref         string // default that of Job, or the default branch
	Status      string // the status at first; default Success
	User        *User
	Job         *Build

	project                 *Project
	environment             *environment
	commit                  *commit
	status                  string
	created, updated, ended time.Time
}

// Deploy records a deployment.
func (p *Project) Deploy(d Deployment) *Deployment {
	defer p.s.lock()()
	require(d.Environment != "" && d.User != nil, "a deployment needs an environment and a user")
	now := p.s.Now()
	if d.environment = first(p.environments, func(e *environment) bool { return e.name == d.Environment }); d.environment == nil {
		d.environment = &environment{id: next(&p.s.lastID.other), name: d.Environment, created: now}
		p.environments = append(p.environments, d.environment)
	}
	d.environment.url = cmp.Or(d.URL, d.environment.url)
	if d.Job != nil {
		d.Ref, d.commit = d.Job.Pipeline.Ref, d.Job.Pipeline.commit
	} else {
		d.Ref = cmp.Or(d.Ref, p.settings.DefaultBranch)
		d.commit = p.tip(d.Ref)
	}
	d.ID, d.IID, d.project, d.created = next(&p.s.lastID.other), int64(len(p.deployments)+1), p, now
	p.deployments = append(p.deployments, &d)
	d.moveTo(cmp.Or(d.Status, Success))
	return &d
}

// Finish ends a deployment as Success, Failed or Canceled.
func (d *Deployment) Finish(status string) {
	defer d.project.s.lock()()
	require(!finished(d.status) && finished(status), "deployment %d cannot go from %s to %s", d.ID, d.status, status)
	d.moveTo(status)
}

func (d *Deployment) moveTo(status string) {
	if d.status, d.updated = status, d.project.s.Now(); finished(status) {
		d.ended = d.updated
	}
	if status != Created {
		d.project.fire(DeploymentEvents, d.event)
	}
}

func (e *environment) basic() object {
	return object{"id": e.id, "name": e.name, "slug": e.name, "external_url": orNull(e.url), "created_at": stamp(e.created), "updated_at": stamp(e.created)}
}

func (e *environment) json() object { return e.basic().with(object{"state": "available"}) }

func (d *Deployment) json() object {
	o := object{
		"id": d.ID, "iid": d.IID, "ref": d.Ref, "sha": d.commit.sha, "status": d.status, "user": d.User.basic(),
		"created_at": stamp(d.created), "updated_at": stamp(d.updated), "environment": d.environment.basic(), "deployable": nil,
	}
	if d.Job != nil {
		o["deployable"] = d.Job.json()
	}
	return o
}

func listEnvironments(r *request) *reply {
	return paginate(r, filter(r.project.environments, func(e *environment) bool {
		return r.admits("name", e.name) && containsFold(e.name, r.text("search")) && r.admits("states", "available")
	}), (*environment).json)
}

// getEnvironment alone has last_deployment, which is the last that succeeded.
func getEnvironment(r *request) *reply {
	return show(first(r.project.environments, func(e *environment) bool { return e.id == r.id("id") }), "", func(e *environment) object {
		o := e.json().with(object{"last_deployment": nil})
		if d := first(reversed(r.project.deployments), func(d *Deployment) bool { return d.environment == e && d.status == Success }); d != nil {
			o["last_deployment"] = d.json()
		}
		return o
	})
}

func deploymentFilters() rules {
	return rules{
		"environment": text, "status": oneOf(Created, Running, Success, Failed, Canceled, Skipped, "blocked"),
		"updated_after": timestamp, "updated_before": timestamp, "finished_after": timestamp, "finished_before": timestamp,
		"order_by": oneOf("id", "iid", "created_at", "updated_at", "finished_at"), "sort": direction,
	}
}

// listDeployments is oldest first unless told otherwise, unlike other lists.
func listDeployments(r *request) *reply {
	for _, when := range []string{"updated", "finished"} {
		if (r.params.Has(when+"_after") || r.params.Has(when+"_before")) && r.text("order_by") != when+"_at" {
			return badRequest(fmt.Sprintf("`%s_at` filter requires `%[1]s_at` sort.", when))
		}
	}
	if (r.params.Has("finished_after") || r.params.Has("finished_before")) && r.text("status") != Success {
		return badRequest("`finished_at` filter must be combined with `success` status filter.")
	}
	if r.text("order_by") == "finished_at" && !finished(r.text("status")) {
		return badRequest("`finished_at` sort requires a filter with one of the finished statuses.")
	}
	r.params.Set("sort", cmp.Or(r.text("sort"), "asc"))
	updated, ended := r.period("updated"), r.period("finished")
	deployments := filter(r.project.deployments, func(d *Deployment) bool {
		return r.admits("environment", d.Environment) && r.admits("status", d.status) && updated(d.updated) && ended(d.ended)
	})
	return paginate(r, sorted(r, deployments, map[string]func(a, b *Deployment) int{
		"updated_at":  byTime(func(d *Deployment) time.Time { return d.updated }),
		"finished_at": byTime(func(d *Deployment) time.Time { return d.ended }),
	}), (*Deployment).json)
}

func getDeployment(r *request) *reply {
	return show(first(r.project.deployments, func(d *Deployment) bool { return d.ID == r.id("id") }), "", (*Deployment).json)
}
