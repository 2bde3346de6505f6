package gitlabsim

import "fmt"

func (m *MergeRequest) hasConflicts() bool {
	if m.forceClash || !m.head().inGit() || m.state != Opened {
		return m.forceClash
	}
	tips := [2]*commit{m.head(), m.Project.knownTip(m.target)}
	if _, known := m.conflicts[tips]; !known {
		_, clean := m.Project.repo.mergedTree(tips[1], tips[0])
		m.conflicts = map[[2]*commit]bool{tips: !clean}
	}
	return m.conflicts[tips]
}

// mergeStatus is detailed_merge_status. In the Community Edition neither missing
// approvals nor requested changes block a merge.
func (m *MergeRequest) mergeStatus() string {
	settings, pl := m.Project.settings, m.headPipeline
	current := pl != nil && pl.SHA == m.head().sha
	switch {
	case m.prepared.IsZero():
		return "preparing"
	case m.state != Opened:
		return "not_open"
	case m.draft():
		return "draft_status"
	case len(m.current().commits) == 0:
		return "commits_status"
	case !m.threadsResolved():
		return "discussions_not_resolved"
	case settings.PipelineMustSucceed && current && !finished(pl.status) && pl.status != Manual:
		return "ci_still_running"
	case settings.PipelineMustSucceed && (!current || pl.status != Success):
		return "ci_must_pass"
	case m.hasConflicts():
		return "conflict"
	}
	return "mergeable"
}

// Merge merges with a merge commit and returns its SHA. The source branch stays,
// unless the API was asked to remove it.
func (m *MergeRequest) Merge(by *User) string {
	defer m.Project.s.lock()()
	status := m.mergeStatus()
	require(status == "mergeable", "!%d cannot be merged: %s", m.IID, status)
	m.merge(by)
	return m.mergeCommit
}

func (m *MergeRequest) merge(by *User) {
	p := m.Project
	m.mergeCommit = madeUpSHA("merge " + m.head().sha)
	if m.head().inGit() {
		target := p.knownTip(m.target)
		tree, _ := p.repo.mergedTree(target, m.head())
		c := p.repo.write(m.target, &commit{
			author: by, parents: []string{target.sha, m.head().sha},
			message: fmt.Sprintf("Merge branch '%s' into '%s'\n\n%s\n\nSee merge request %s!%d", m.SourceBranch, m.target, m.title, p.Path, m.IID),
		}, tree, nil)
		m.mergeCommit = c.sha
		p.pushed(m.target, by, target, c)
	}
	m.edit(by, func(a *attributes) { a.state = Merged })
	if m.removeSource {
		m.Source.moveBranch(m.SourceBranch, by, nil)
	}
}
