package gitlabsim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The states of a merge request.
const (
	Opened = "opened"
	Closed = "closed"
	Merged = "merged"
)

// Proposal describes a merge request for [Project.OpenMergeRequest]. If its
// source branch is not in the repository it has no git content, and is cheap.
type Proposal struct {
	Title              string // default the source branch; "Draft: " in front makes a draft
	Description        string
	SourceBranch       string // default "change-IID"
	TargetBranch       string // default the project's default branch
	Reviewers          []*User
	Assignees          []*User
	Labels             []string
	From               *Project // the fork that holds the source branch; default the project itself
	AllowCollaboration bool     // the target's Developers may push to that branch, unless either project is private
	ChangedFiles       int      // the changes_count of one without git content; default 1
	Preparing          bool     // has no diff until [MergeRequest.Prepare]
}

// MergeRequest is a merge request. [MergeRequest.View] shows its present state.
type MergeRequest struct {
	ID, IID      int64
	Project      *Project
	Source       *Project // of the source branch: Project, or a fork of it
	Author       *User
	SourceBranch string

	attributes
	versions                         []*version // oldest first
	headPipeline                     *Pipeline
	ownPipelines                     []*Pipeline // those on its Ref
	allowCollaboration, removeSource bool
	drafts                           []*draft
	changedFiles                     int
	conflicts                        map[[2]*commit]bool // by source and target tip
	unchecked                        bool                // its target has moved since anyone has read it
	forceClash                       bool
	approvals                        []approval
	reviews                          map[*User]*review
	notes                            []*note
	awards                           []*award
	commands                         []Command

	created, updated, prepared, ended time.Time
	endedBy                           *User
	mergeCommit                       string
}

// attributes are what an edit can change.
type attributes struct {
	title, description, target, state string
	labels                            []string
	reviewers, assignees              []*User
}

// View is a merge request at one moment.
type View struct {
	Title, Description, TargetBranch, State, SHA string
	Draft                                        bool
	Labels                                       []string
	Reviewers, Assignees, Approvers              []*User
	Notes                                        []Note
	Drafts                                       int               // draft notes that nobody has published
	ReviewStates                                 map[string]string // by the reviewer's username
	Commands                                     []Command         // every quick action that was recognised
	Mentions                                     []string          // in the description and the notes, without "@"
	UpdatedAt                                    time.Time
}

// OpenMergeRequest opens a merge request. It starts a pipeline only under [Settings.RunsPipelines].
func (p *Project) OpenMergeRequest(author *User, proposal Proposal) *MergeRequest {
	defer p.s.lock()()
	p.s.requireSeats(proposal.Reviewers)
	p.s.requireSeats(proposal.Assignees)
	return p.open(author, proposal)
}

func (p *Project) open(author *User, proposal Proposal) *MergeRequest {
	iid, now := int64(len(p.mergeRequests)+1), p.s.Now()
	source := cmp.Or(proposal.SourceBranch, fmt.Sprint("change-", iid))
	target := cmp.Or(proposal.TargetBranch, p.settings.DefaultBranch)
	from := cmp.Or(proposal.From, p)
	require(from.network() == p.network(), "%s is not a fork of %s", from.Path, p.Path)
	require(p.openBetween(from, source, target) == nil, "a merge request from %s to %s is open already", source, target)
	description, commands := extractCommands(proposal.Description)
	m := &MergeRequest{
		ID: next(&p.s.lastID.mergeRequest), IID: iid, Project: p, Source: from, Author: author, SourceBranch: source,
		attributes: attributes{
			title: cmp.Or(proposal.Title, source), description: description, target: target, state: Opened,
			labels: labelSet(proposal.Labels), reviewers: slices.Clone(proposal.Reviewers), assignees: slices.Clone(proposal.Assignees),
		},
		changedFiles: cmp.Or(proposal.ChangedFiles, 1), allowCollaboration: proposal.AllowCollaboration, created: now, updated: now,
	}
	if !proposal.Preparing {
		m.prepared = now
	}
	m.addVersion(from.knownTip(source))
	m.reassignReviews(author, nil)
	p.mergeRequests, from.bySource[source] = append(p.mergeRequests, m), append(from.bySource[source], m)
	m.announce(author, "open", nil, nil)
	m.run(author, commands)
	p.triggered(m.Ref(), author, nil)
	return m
}

func (p *Project) openBetween(from *Project, source, target string) *MergeRequest {
	return first(from.bySource[source], func(m *MergeRequest) bool { return m.state == Opened && m.Project == p && m.target == target })
}

func (m *MergeRequest) collaborative() bool {
	return m.allowCollaboration && m.Source.settings.Visibility != Private && m.Project.settings.Visibility != Private
}

// MergeRequests lists the project's merge requests in every state, oldest first.
func (p *Project) MergeRequests() []*MergeRequest {
	defer p.s.lock()()
	return slices.Clone(p.mergeRequests)
}

func (p *Project) mergeRequest(iid int64) *MergeRequest {
	if iid < 1 || iid > int64(len(p.mergeRequests)) {
		return nil
	}
	return p.mergeRequests[iid-1]
}

func (p *Project) mergeRequestAt(ref string) *MergeRequest {
	var iid int64
	if _, err := fmt.Sscanf(ref, "refs/merge-requests/%d/head", &iid); err != nil {
		return nil
	}
	return p.mergeRequest(iid)
}

// URL is the merge request's web page.
func (m *MergeRequest) URL() string {
	return fmt.Sprintf("%s/-/merge_requests/%d", m.Project.URL(), m.IID)
}

// Ref is the ref that its merge request pipelines run on.
func (m *MergeRequest) Ref() string { return fmt.Sprintf("refs/merge-requests/%d/head", m.IID) }

// View returns the merge request's present state.
func (m *MergeRequest) View() View {
	defer m.Project.s.lock()()
	v := View{
		Title: m.title, Description: m.description, TargetBranch: m.target, State: m.state, SHA: m.head().sha, Draft: m.draft(),
		Labels: slices.Clone(m.labels), Reviewers: slices.Clone(m.reviewers), Assignees: slices.Clone(m.assignees),
		Approvers: each(m.approvals, func(a approval) *User { return a.user }), Notes: each(m.notes, (*note).view),
		Commands: slices.Clone(m.commands), Mentions: m.Project.s.mentions(m.description), UpdatedAt: m.updated,
	}
	v.Drafts, v.ReviewStates = len(m.drafts), map[string]string{}
	for u, r := range m.reviews {
		v.ReviewStates[u.Username] = r.state
	}
	for _, n := range v.Notes {
		v.Mentions = append(v.Mentions, n.Mentions...)
	}
	return v
}

var draftPrefix = regexp.MustCompile(`(?i)^(\s*(\[draft\]|\(draft\)|draft:))+\s*`)

func (a attributes) draft() bool { return draftPrefix.MatchString(a.title) }

func (a *attributes) setDraft(draft bool) {
	if a.title = draftPrefix.ReplaceAllString(a.title, ""); draft {
		a.title = "Draft: " + a.title
	}
}

func labelSet(labels []string) []string {
	labels = filter(each(labels, strings.TrimSpace), func(label string) bool { return label != "" })
	slices.Sort(labels)
	return slices.Compact(labels)
}

// pipelines are newest first, those of the merge request before those of its branch.
func (m *MergeRequest) pipelines() []*Pipeline {
	return reversed(filter(slices.Concat(m.Source.pipelinesByRef[m.SourceBranch], m.ownPipelines), func(pl *Pipeline) bool {
		return !pl.isChild() && m.contains(pl.SHA)
	}))
}

func (m *MergeRequest) contains(sha string) bool {
	return slices.ContainsFunc(m.versions, func(v *version) bool {
		return v.head.sha == sha || slices.ContainsFunc(v.commits, func(c *commit) bool { return c.sha == sha })
	})
}

// updateHeadPipeline keeps the old one until the new head has a pipeline, as GitLab does.
func (m *MergeRequest) updateHeadPipeline() {
	m.headPipeline = cmp.Or(first(m.pipelines(), func(pl *Pipeline) bool { return pl.SHA == m.head().sha }), m.headPipeline)
}
