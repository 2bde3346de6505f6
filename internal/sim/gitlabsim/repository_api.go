package gitlabsim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
)

func (p *Project) commitURL(c *commit) string { return p.URL() + "/-/commit/" + c.sha }

func (p *Project) commitJSON(c *commit) object {
	when := c.time.UTC().Format("2006-01-02T15:04:05.000-07:00")
	return object{
		"id": c.sha, "short_id": c.sha[:8], "title": c.title(), "message": c.message, "parent_ids": c.parents,
		"author_name": c.name, "author_email": c.email, "authored_date": when, "created_at": when,
		"committer_name": c.name, "committer_email": c.email, "committed_date": when,
		"trailers": object{}, "web_url": p.commitURL(c),
	}
}

// revision resolves a parameter that defaults to the default branch.
func (r *request) revision(param string) *commit {
	if name := r.text(param); name != "" && name != "HEAD" {
		return r.project.repo.resolve(name)
	}
	return r.project.repo.branches[r.project.settings.DefaultBranch]
}

func getRawFile(r *request) *reply {
	c := r.revision("ref")
	if c == nil {
		return notFound("Commit")
	}
	body, found := r.project.repo.file(c, r.PathValue("path"))
	if !found {
		return notFound("File")
	}
	a := content("text/plain; charset=utf-8", body)
	a.header.Set("X-Gitlab-Commit-Id", c.sha)
	return a
}

func listTree(r *request) *reply {
	c := r.revision("ref")
	if c == nil {
		return notFound("Tree")
	}
	folder := strings.Trim(r.text("path"), "/")
	args := []string{"ls-tree", "-z", c.sha + ":" + folder}
	if r.flag("recursive") {
		args = slices.Insert(args, 1, "-r", "-t")
	}
	out, err := r.project.repo.git(args...)
	if err != nil {
		return notFound("Tree")
	}
	var folders, files []object
	for entry := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		meta, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(meta)
		o := object{"mode": fields[0], "type": fields[1], "id": fields[2], "name": path.Base(name), "path": path.Join(folder, name)}
		if fields[1] == "tree" {
			folders = append(folders, o)
		} else {
			files = append(files, o)
		}
	}
	return paginate(r, append(folders, files...), func(o object) object { return o })
}

func listCommits(r *request) *reply {
	repo := &r.project.repo
	var args []string
	if from, to, isRange := strings.Cut(r.text("ref_name"), ".."); isRange {
		if from, to := repo.resolve(from), repo.resolve(to); from != nil && to != nil {
			args = []string{from.sha + ".." + to.sha}
		}
	} else if c := r.revision("ref_name"); c != nil {
		args = []string{c.sha}
	}
	if args == nil {
		return paginate(r, nil, r.project.commitJSON)
	}
	if r.flag("first_parent") {
		args = append(args, "--first-parent")
	}
	if name := r.text("path"); name != "" {
		args = append(args, "--", path.Clean("/" + name)[1:])
	}
	since, _ := parseTime(r.text("since"))
	until, _ := parseTime(r.text("until"))
	a := paginate(r, filter(repo.log(args...), func(c *commit) bool {
		return !c.time.Before(since) && (until.IsZero() || !c.time.After(until))
	}), r.project.commitJSON)
	// GitLab does not count commits.
	a.header.Del("X-Total")
	a.header.Del("X-Total-Pages")
	return a
}

func getCommit(r *request) *reply {
	p := r.project
	return show(p.repo.resolve(r.PathValue("sha")), "Commit", func(c *commit) object {
		o := p.commitJSON(c).with(object{"project_id": p.ID, "status": nil, "last_pipeline": nil})
		pl := first(reversed(p.pipelines), func(pl *Pipeline) bool { return pl.SHA == c.sha && !pl.isChild() })
		if pl != nil && readPipelines(p, r.user) {
			o.with(object{"status": pl.status, "last_pipeline": pl.basic()})
		}
		return o
	})
}

func getCommitDiff(r *request) *reply {
	c := r.project.repo.resolve(r.PathValue("sha"))
	if c == nil {
		return notFound("Commit")
	}
	parent := emptyTree
	if len(c.parents) > 0 {
		parent = c.parents[0]
	}
	return paginate(r, r.project.repo.diff(parent, c.sha), r.diffJSON(maxPatchBytes))
}

func compareRefs(r *request) *reply {
	p := r.project
	from, to := p.repo.resolve(r.text("from")), p.repo.resolve(r.text("to"))
	if from == nil || to == nil {
		return notFound("Ref")
	}
	base := from
	if !r.flag("straight") {
		base = cmp.Or(p.repo.mergeBase(from, to), from)
	}
	commits := each(reversed(p.repo.log(from.sha+".."+to.sha)), p.commitJSON)
	var last object
	if len(commits) > 0 {
		last = commits[len(commits)-1]
	}
	return ok(object{
		"commit": last, "commits": commits, "diffs": each(p.repo.diff(base.sha, to.sha), r.diffJSON(maxPatchBytes)),
		"compare_timeout": false, "compare_same_ref": from == to, "web_url": p.URL() + "/-/compare/" + from.sha + "..." + to.sha,
	})
}

func getMergeBase(r *request) *reply {
	refs := r.params["refs"]
	if len(refs) < 2 {
		return refuse(http.StatusBadRequest, "Provide at least 2 refs")
	}
	commits := each(refs, r.project.repo.resolve)
	if i := slices.Index(commits, nil); i >= 0 {
		return refuse(http.StatusBadRequest, "Could not find ref: "+refs[i])
	}
	return show(r.project.repo.mergeBase(commits...), "Merge Base", r.project.commitJSON)
}
