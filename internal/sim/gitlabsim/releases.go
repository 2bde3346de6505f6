package gitlabsim

import (
	"cmp"
	"net/url"
	"time"
)

type tag struct {
	name   string
	commit *commit
}

// AddTag pushes a lightweight tag at a ref and returns its commit's SHA.
func (p *Project) AddTag(name string, by *User, ref string) string {
	defer p.s.lock()()
	require(p.tag(name) == nil, "%s has the tag %s already", p.Path, name)
	return p.addTag(name, by, ref).commit.sha
}

func (p *Project) addTag(name string, by *User, ref string) *tag {
	t := &tag{name, p.tip(ref)}
	if t.commit.inGit() {
		must(p.repo.git("update-ref", "refs/tags/"+name, t.commit.sha))
	}
	p.tags = append(p.tags, t)
	p.recordActivity()
	p.fire(TagEvents, func() object { return p.tagEvent(t, by) })
	p.triggered(name, by, nil)
	return t
}

func (p *Project) tag(name string) *tag {
	return first(p.tags, func(t *tag) bool { return t.name == name })
}

func (p *Project) tagJSON(t *tag) object {
	o := object{"name": t.name, "message": "", "target": t.commit.sha, "commit": p.commitJSON(t.commit), "release": nil, "protected": false, "created_at": nil}
	if rel := p.release(t.name); rel != nil {
		o["release"] = object{"tag_name": t.name, "description": rel.Description}
	}
	return o
}

func listTags(r *request) *reply {
	byCommit := byTime(func(t *tag) time.Time { return t.commit.time })
	tags := filter(r.project.tags, func(t *tag) bool { return r.searched(t.name) })
	return paginate(r, sorted(r, tags, map[string]func(a, b *tag) int{
		"": byCommit, "updated": byCommit, "name": func(a, b *tag) int { return cmp.Compare(a.name, b.name) },
	}), r.project.tagJSON)
}

func getTag(r *request) *reply {
	return show(r.project.tag(r.PathValue("name")), "Tag", r.project.tagJSON)
}

// Release describes a release. Tag and Author are needed.
type Release struct {
	Tag         string
	Ref         string // where the tag is made if it is new; default the default branch
	Name        string // default Tag
	Description string
	Author      *User
	ReleasedAt  time.Time // default now; a later time makes an upcoming release

	id      int64
	project *Project
	commit  *commit
	created time.Time
}

// AddRelease publishes a release.
func (p *Project) AddRelease(rel Release) *Release {
	defer p.s.lock()()
	require(rel.Tag != "" && rel.Author != nil, "a release needs a tag and an author")
	require(p.release(rel.Tag) == nil, "%s has the release %s already", p.Path, rel.Tag)
	t := p.tag(rel.Tag)
	if t == nil {
		t = p.addTag(rel.Tag, rel.Author, cmp.Or(rel.Ref, p.settings.DefaultBranch))
	}
	rel.id, rel.project, rel.commit, rel.created = next(&p.s.lastID.other), p, t.commit, p.s.Now()
	rel.Name, rel.ReleasedAt = cmp.Or(rel.Name, rel.Tag), cmp.Or(rel.ReleasedAt, rel.created)
	p.releases = append(p.releases, &rel)
	p.fire(ReleaseEvents, rel.event)
	return &rel
}

// URL is the release's web page.
func (rel *Release) URL() string { return rel.project.URL() + "/-/releases/" + url.PathEscape(rel.Tag) }

func (p *Project) release(tag string) *Release {
	return first(p.releases, func(rel *Release) bool { return rel.Tag == tag })
}

func (rel *Release) json() object {
	p := rel.project
	return object{
		"tag_name": rel.Tag, "name": rel.Name, "description": orNull(rel.Description), "author": rel.Author.basic(),
		"created_at": stamp(rel.created), "released_at": stamp(rel.ReleasedAt), "upcoming_release": rel.ReleasedAt.After(p.s.Now()),
		"commit": p.commitJSON(rel.commit), "assets": object{"count": 0, "sources": []object{}, "links": []object{}},
		"_links": object{"self": rel.URL()},
	}
}

func (r *request) releases() []*Release {
	byRelease := byTime(func(rel *Release) time.Time { return rel.ReleasedAt })
	return sorted(r, append([]*Release{}, r.project.releases...), map[string]func(a, b *Release) int{"": byRelease, "released_at": byRelease})
}

func listReleases(r *request) *reply { return paginate(r, r.releases(), (*Release).json) }

func getRelease(r *request) *reply {
	return show(r.project.release(r.PathValue("name")), "", (*Release).json)
}

func getLatestRelease(r *request) *reply {
	return show(first(r.releases(), func(*Release) bool { return true }), "", (*Release).json)
}
