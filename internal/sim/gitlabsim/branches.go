package gitlabsim

import (
	"cmp"
	"hash/crc32"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Commit pushes a commit and returns its SHA. A new branch starts from the
// default branch. It starts pipelines only under [Settings.RunsPipelines].
func (p *Project) Commit(branch string, author *User, message string, files Files) string {
	defer p.s.lock()()
	return p.commit(branch, author, message, files).sha
}

func (p *Project) commit(branch string, author *User, message string, files Files) *commit {
	c, before := &commit{message: message, author: author, parents: []string{}}, p.repo.branches[branch]
	if parent := cmp.Or(before, p.repo.branches[p.settings.DefaultBranch]); parent != nil {
		c.parents = []string{parent.sha}
	}
	p.pushed(branch, author, before, p.repo.write(branch, c, "", files))
	return c
}

// Branch creates a branch at a revision, or force-pushes it there.
func (p *Project) Branch(name string, pusher *User, revision string) {
	defer p.s.lock()()
	c := p.repo.resolve(revision)
	require(c != nil, "%s has no revision %q", p.Path, revision)
	p.moveBranch(name, pusher, c)
}

// DeleteBranch removes a branch, which closes the merge requests from it.
func (p *Project) DeleteBranch(name string, by *User) {
	defer p.s.lock()()
	require(p.repo.branches[name] != nil, "%s has no branch %q", p.Path, name)
	p.moveBranch(name, by, nil)
}

// Branches gives the SHA at which each branch stands.
func (p *Project) Branches() map[string]string {
	defer p.s.lock()()
	tips := map[string]string{}
	for name, c := range p.repo.branches {
		tips[name] = c.sha
	}
	return tips
}

// File returns a file as it is at a revision.
func (p *Project) File(revision, path string) (body string, found bool) {
	defer p.s.lock()()
	c := p.repo.resolve(revision)
	require(c != nil, "%s has no revision %q", p.Path, revision)
	return p.repo.file(c, path)
}

// moveBranch sets a branch, or with nil deletes it.
func (p *Project) moveBranch(name string, by *User, tip *commit) {
	before := p.repo.branches[name]
	if tip == before {
		return
	}
	if tip == nil {
		must(p.repo.git("update-ref", "-d", "refs/heads/"+name))
		delete(p.repo.branches, name)
	} else {
		must(p.repo.git("update-ref", "refs/heads/"+name, tip.sha))
		p.repo.branches[name] = tip
	}
	p.pushed(name, by, before, tip)
}

// pushed does all that follows from a branch's move. Either end is nil where there is no branch.
func (p *Project) pushed(branch string, pusher *User, before, tip *commit) {
	p.recordActivity()
	p.fire(PushEvents, func() object { return p.pushEvent(branch, pusher, before, tip) })
	for _, m := range p.bySource[branch] {
		switch {
		case m.state != Opened:
		case tip == nil:
			m.edit(pusher, func(a *attributes) { a.state = Closed })
		case m.head() != tip:
			m.push(pusher, tip)
		}
	}
	for _, m := range p.mergeRequests {
		m.unchecked = m.unchecked || m.state == Opened && m.target == branch
	}
	if tip != nil {
		p.triggered(branch, pusher, before)
	}
}

// tip is the commit that a ref points at. For a ref that is not in git it makes
// one up, always the same, so that a project needs no repository to have a history.
func (p *Project) tip(ref string) *commit {
	if m := p.mergeRequestAt(ref); m != nil {
		return m.head()
	}
	if t := p.tag(ref); t != nil {
		return t.commit
	}
	if c := p.repo.resolve(ref); c != nil {
		return c
	}
	if proposals := p.bySource[ref]; len(proposals) > 0 {
		return proposals[len(proposals)-1].head()
	}
	return p.knownTip(ref)
}

// knownTip is tip for a branch, without asking git.
func (p *Project) knownTip(branch string) *commit {
	if c := p.repo.branches[branch]; c != nil {
		return c
	}
	return p.madeUp(madeUpSHA(p.Path + " " + branch))
}

func (p *Project) madeUp(sha string) *commit {
	if p.repo.madeUp == nil {
		p.repo.madeUp = map[string]bool{}
	}
	p.repo.madeUp[sha] = true
	return &commit{sha: sha, message: "Update the project", parents: []string{}, time: p.created}
}

// protection gives the lowest role that may update a branch. Of several rules the mildest counts.
func (p *Project) protection(branch string) (lowest Role, protected bool) {
	for pattern, role := range p.settings.Protected {
		if wildcardMatch(pattern, branch) && (!protected || role < lowest) {
			lowest, protected = role, true
		}
	}
	return lowest, protected
}

// wildcardMatch lets * stand for anything, slashes too.
func wildcardMatch(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
}

func (r *request) branchJSON(name string) object {
	p := r.project
	lowest, protected := p.protection(name)
	return object{
		"name": name, "commit": p.commitJSON(p.repo.branches[name]), "default": name == p.settings.DefaultBranch,
		"protected": protected, "developers_can_merge": lowest == Developer, "developers_can_push": lowest == Developer,
		"can_push": p.pushTo(r.user, name), "web_url": p.URL() + "/-/tree/" + name,
	}
}

// searched applies the search for branches and tags, which knows ^ and $.
func (r *request) searched(name string) bool {
	return containsFold("^"+name+"$", r.text("search"))
}

func listBranches(r *request) *reply {
	return paginate(r, filter(slices.Sorted(maps.Keys(r.project.repo.branches)), r.searched), r.branchJSON)
}

func getBranch(r *request) *reply {
	if r.project.repo.branches[r.PathValue("name")] == nil {
		return notFound("Branch")
	}
	return ok(r.branchJSON(r.PathValue("name")))
}

func deleteBranch(r *request) *reply {
	p, name := r.project, r.PathValue("name")
	_, protected := p.protection(name)
	switch {
	case p.repo.branches[name] == nil:
		return notFound("Branch")
	case name == p.settings.DefaultBranch:
		return refuse(http.StatusBadRequest, "The default branch of a project cannot be deleted.")
	case protected && p.rank(r.user) < Maintainer:
		return refuse(http.StatusBadRequest, "You are not allowed to delete protected branches from this project.")
	}
	p.moveBranch(name, r.user, nil)
	return noContent()
}

func listProtectedBranches(r *request) *reply {
	rules := r.project.settings.Protected
	return paginate(r, slices.Sorted(maps.Keys(rules)), func(name string) object {
		levels := []object{{"access_level": rules[name]}}
		return object{
			"id": crc32.ChecksumIEEE([]byte(name)), "name": name, "allow_force_push": false,
			"push_access_levels": levels, "merge_access_levels": levels,
		}
	})
}
