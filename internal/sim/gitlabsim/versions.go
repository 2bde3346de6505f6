package gitlabsim

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
)

// version is the diff as of one push.
type version struct {
	id                int64
	base, start, head *commit
	created           time.Time
	commits           []*commit
	changes           []change
	overflow          bool // there were more changes than GitLab keeps
}

func (m *MergeRequest) current() *version { return m.versions[len(m.versions)-1] }

func (m *MergeRequest) head() *commit { return m.current().head }

func (m *MergeRequest) addVersion(head *commit) {
	p := m.Project
	start := p.knownTip(m.target)
	v := &version{id: next(&p.s.lastID.other), base: start, start: start, head: head, created: p.s.Now(), commits: []*commit{head}}
	if head.inGit() {
		require(start.inGit(), "%s has no branch %q", p.Path, m.target)
		p.repo.adopt(m.Ref(), &m.Source.repo, head)
		v.base = cmp.Or(p.repo.mergeBase(start, head), start)
		v.commits = p.repo.log(start.sha + ".." + head.sha)
		v.changes, v.overflow = withinLimits(p.repo.diff(v.base.sha, head.sha))
	}
	m.versions = append(m.versions, v)
	m.updateHeadPipeline()
}

// size is the number of changed files, as the API writes it.
func (m *MergeRequest) size(v *version) string {
	count := m.changedFiles
	if v.head.inGit() {
		count = len(v.changes)
	}
	if v.overflow || count > maxDiffFiles {
		return fmt.Sprint(min(count, maxDiffFiles), "+")
	}
	return strconv.Itoa(count)
}
