package gitlabsim

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"time"
)

const noSHA = "0000000000000000000000000000000000000000"

// oldStamp is the other way in which webhooks write a time.
func oldStamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

func (u *User) event() object {
	if u == nil {
		return nil
	}
	return object{"id": u.ID, "name": u.Name, "username": u.Username, "avatar_url": nil, "email": cmp.Or(u.PublicEmail, "[REDACTED]")}
}

func (p *Project) event() object {
	return object{
		"id": p.ID, "name": path.Base(p.Path), "description": orNull(p.settings.Description), "web_url": p.URL(),
		"git_http_url": p.URL() + ".git", "namespace": path.Base(p.group.path), "path_with_namespace": p.Path,
		"default_branch":   p.settings.DefaultBranch,
		"visibility_level": map[Visibility]int{Private: 0, Internal: 10, Public: 20}[p.settings.Visibility],
	}
}

func (p *Project) commitEvent(c *commit) object {
	return object{
		"id": c.sha, "message": c.message, "title": c.title(), "timestamp": c.time.UTC().Format("2006-01-02T15:04:05-07:00"),
		"url": p.commitURL(c), "author": object{"name": c.name, "email": c.email},
	}
}

func (pl *Pipeline) event() object {
	p := pl.Project
	o := object{
		"object_kind": "pipeline", "user": pl.user.event(), "project": p.event(), "commit": p.commitEvent(pl.commit), "merge_request": nil,
		"object_attributes": object{
			"id": pl.ID, "iid": pl.IID, "name": nil, "ref": pl.branch(), "tag": pl.isTag, "sha": pl.SHA, "before_sha": noSHA,
			"source": pl.source, "status": pl.status, "stages": append([]string{}, pl.stages...), "variables": []object{},
			"created_at": oldStamp(pl.created), "finished_at": oldStamp(pl.ended), "duration": pl.duration(), "url": pl.URL(),
		},
		"builds": each(filter(pl.latest(), (*Build).isJob), func(b *Build) object {
			return object{
				"id": b.ID, "stage": b.job.Stage, "name": b.Name, "status": b.job.Status, "allow_failure": b.job.AllowFailure,
				"failure_reason": orNull(b.failureReason()), "manual": b.job.Status == Manual, "duration": seconds(b.started, b.ended),
				"created_at": oldStamp(b.created), "started_at": oldStamp(b.started), "finished_at": oldStamp(b.ended),
				"user": b.startedBy().event(), "runner": b.runner(), "environment": b.environmentEvent(),
			}
		}),
	}
	if m := pl.mergeRequest; m != nil {
		o["merge_request"] = object{
			"id": m.ID, "iid": m.IID, "title": m.title, "state": m.state, "url": m.URL(), "detailed_merge_status": m.mergeStatus(),
			"source_branch": m.SourceBranch, "source_project_id": m.Source.ID, "target_branch": m.target, "target_project_id": m.Project.ID,
		}
	}
	if trigger := pl.upstream; trigger != nil {
		from := trigger.Pipeline.Project
		o["source_pipeline"] = object{
			"pipeline_id": trigger.Pipeline.ID, "job_id": trigger.ID,
			"project": object{"id": from.ID, "web_url": from.URL(), "path_with_namespace": from.Path},
		}
	}
	return o
}

func (b *Build) environmentEvent() object {
	if b.job.Environment == "" {
		return nil
	}
	return object{"name": b.job.Environment, "action": "start"}
}

func (b *Build) event() object {
	pl, p := b.Pipeline, b.Pipeline.Project
	return object{
		"object_kind": "build", "ref": pl.branch(), "tag": pl.isTag, "sha": pl.SHA, "before_sha": noSHA,
		"build_id": b.ID, "build_name": b.Name, "build_stage": b.job.Stage, "build_status": b.job.Status,
		"build_created_at": oldStamp(b.created), "build_started_at": oldStamp(b.started), "build_finished_at": oldStamp(b.ended),
		"build_duration": seconds(b.started, b.ended), "build_allow_failure": b.job.AllowFailure,
		"build_failure_reason": cmp.Or(b.failureReason(), "unknown_failure"),
		"retries_count":        len(filter(pl.jobs, func(other *Build) bool { return other.retried && other.Name == b.Name })),
		"pipeline_id":          pl.ID, "project_id": p.ID, "project": p.event(), "user": b.startedBy().event(),
		"runner": b.runner(), "environment": b.environmentEvent(),
		"commit": object{"id": pl.ID, "sha": pl.SHA, "message": pl.commit.message, "status": pl.status},
	}
}

func userIDs(users []*User) []int64 { return each(users, func(u *User) int64 { return u.ID }) }

func labelsEvent(labels []string) []object {
	return each(labels, func(label string) object {
		return object{"id": crc32.ChecksumIEEE([]byte(label)), "title": label, "type": "ProjectLabel"}
	})
}

func stateID(state string) int { return slices.Index([]string{Opened, Closed, Merged}, state) + 1 }

func (m *MergeRequest) reviewersEvent() []object {
	return each(m.reviewers, func(u *User) object { return u.event().with(object{"state": m.reviews[u].state}) })
}

// changesSince is the "changes" of an event.
func (m *MergeRequest) changesSince(was attributes) object {
	changes := object{}
	record := func(name string, same bool, previous, current any) {
		if !same {
			changes[name] = object{"previous": previous, "current": current}
		}
	}
	record("title", was.title == m.title, was.title, m.title)
	record("draft", was.draft() == m.draft(), was.draft(), m.draft())
	record("description", was.description == m.description, was.description, m.description)
	record("target_branch", was.target == m.target, was.target, m.target)
	record("state_id", was.state == m.state, stateID(was.state), stateID(m.state))
	record("labels", slices.Equal(was.labels, m.labels), labelsEvent(was.labels), labelsEvent(m.labels))
	for name, people := range map[string][2][]*User{"assignees": {was.assignees, m.assignees}, "reviewers": {was.reviewers, m.reviewers}} {
		same := len(people[0]) == len(people[1]) && len(without(people[0], people[1])) == 0
		record(name, same, each(people[0], (*User).event), each(people[1], (*User).event))
	}
	return changes
}

func (m *MergeRequest) event() object {
	p := m.Project
	o := object{
		"id": m.ID, "iid": m.IID, "title": m.title, "description": m.description, "state": m.state, "state_id": stateID(m.state),
		"source_branch": m.SourceBranch, "target_branch": m.target, "source_project_id": m.Source.ID, "target_project_id": p.ID,
		"source": m.Source.event(), "target": p.event(), "url": m.URL(), "last_commit": p.commitEvent(m.head()),
		"author_id": m.Author.ID, "assignee_ids": userIDs(m.assignees), "reviewer_ids": userIDs(m.reviewers),
		"draft": m.draft(), "work_in_progress": m.draft(), "labels": labelsEvent(m.labels),
		"created_at": oldStamp(m.created), "updated_at": oldStamp(m.updated), "head_pipeline_id": nil,
		"merge_commit_sha": orNull(m.mergeCommit), "detailed_merge_status": m.mergeStatus(),
	}
	if m.headPipeline != nil {
		o["head_pipeline_id"] = m.headPipeline.ID
	}
	return o
}

func (m *MergeRequest) announce(by *User, action string, changes, extra object) {
	m.Project.recordActivity()
	m.Project.fire(MergeRequestEvents, func() object {
		o := object{
			"object_kind": "merge_request", "event_type": "merge_request", "user": by.event(), "project": m.Project.event(),
			"object_attributes": m.event().with(object{"action": action}).with(extra),
			"labels":            labelsEvent(m.labels), "changes": object{}.with(changes),
		}
		if len(m.assignees) > 0 {
			o["assignees"] = each(m.assignees, (*User).event)
		}
		if len(m.reviewers) > 0 {
			o["reviewers"] = m.reviewersEvent()
		}
		return o
	})
}

func (n *note) url() string { return fmt.Sprint(n.mr.URL(), "#note_", n.id) }

func (n *note) event() object {
	return object{
		"id": n.id, "note": n.body, "description": n.body, "type": n.kind(), "system": n.system, "author_id": n.author.ID,
		"project_id": n.mr.Project.ID, "discussion_id": n.thread.id,
		"created_at": oldStamp(n.created), "updated_at": oldStamp(n.updated), "position": n.thread.position.json(), "url": n.url(),
	}.with(n.subject())
}

func (n *note) announce(by *User, action string) {
	p := n.mr.Project
	p.fire(NoteEvents, func() object {
		return object{
			"object_kind": "note", "event_type": "note", "user": by.event(), "project_id": p.ID, "project": p.event(),
			"object_attributes": n.event().with(object{"action": action}), "merge_request": n.mr.event(),
		}
	})
}

func (a *award) event(action string) object {
	p := a.mr.Project
	attributes := a.json().with(object{
		"user_id": a.user.ID, "created_at": oldStamp(a.created), "updated_at": oldStamp(a.created), "awarded_on_url": a.mr.URL(),
	})
	delete(attributes, "user")
	o := object{
		"object_kind": "emoji", "event_type": action, "user": a.user.event(), "project_id": p.ID, "project": p.event(),
		"object_attributes": attributes, "merge_request": a.mr.event(),
	}
	if a.note != nil {
		o["note"], attributes["awarded_on_url"] = a.note.event(), a.note.url()
	}
	return o
}

func shaOf(c *commit) string {
	if c == nil {
		return noSHA
	}
	return c.sha
}

func (p *Project) pushEvent(branch string, by *User, before, tip *commit) object {
	const listed = 20
	var commits []*commit
	var checkout string
	if tip != nil {
		commits, checkout = []*commit{tip}, tip.sha
	}
	if known := cmp.Or(before, p.repo.branches[p.settings.DefaultBranch]); tip != nil && tip.inGit() && known != nil && known != tip {
		commits = p.repo.log(known.sha + ".." + tip.sha)
	}
	return object{
		"object_kind": "push", "event_name": "push", "ref": "refs/heads/" + branch,
		"before": shaOf(before), "after": shaOf(tip), "checkout_sha": orNull(checkout),
		"user_id": by.ID, "user_name": by.Name, "user_username": by.Username, "project_id": p.ID, "project": p.event(),
		"commits": each(reversed(commits[:min(len(commits), listed)]), p.commitEvent), "total_commits_count": len(commits),
	}
}

func (p *Project) tagEvent(t *tag, by *User) object {
	return object{
		"object_kind": "tag_push", "event_name": "tag_push", "ref": "refs/tags/" + t.name,
		"before": noSHA, "after": t.commit.sha, "checkout_sha": t.commit.sha, "message": nil,
		"user_id": by.ID, "user_name": by.Name, "user_username": by.Username, "project_id": p.ID, "project": p.event(),
		"commits": []object{p.commitEvent(t.commit)}, "total_commits_count": 1,
	}
}

func (rel *Release) event() object {
	p := rel.project
	return object{
		"object_kind": "release", "action": "create", "id": rel.id, "tag": rel.Tag, "name": rel.Name, "description": rel.Description,
		"created_at": oldStamp(rel.created), "released_at": oldStamp(rel.ReleasedAt), "url": rel.URL(),
		"project": p.event(), "commit": p.commitEvent(rel.commit), "assets": object{"count": 0, "links": []object{}, "sources": []object{}},
	}
}

func (d *Deployment) event() object {
	p := d.project
	o := object{
		"object_kind": "deployment", "deployment_id": d.ID, "status": d.status, "status_changed_at": d.updated.Format("2006-01-02 15:04:05 -0700"),
		"environment": d.Environment, "environment_slug": d.Environment, "environment_external_url": orNull(d.environment.url),
		"ref": d.Ref, "short_sha": d.commit.sha[:8], "commit_url": p.commitURL(d.commit), "commit_title": d.commit.title(),
		"project": p.event(), "user": d.User.event(), "user_url": p.s.URL + "/" + d.User.Username, "deployable_id": nil, "deployable_url": nil,
	}
	if d.Job != nil {
		o["deployable_id"], o["deployable_url"] = d.Job.ID, d.Job.URL()
	}
	return o
}
