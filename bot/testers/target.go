package testers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/links"
)

// A target is the commit to test.
type target struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
	// Into is the branch that an open merge request is for.
	Into string `json:"into,omitempty"`
}

// telling orders the kinds of link by how well they name a release.
var telling = []links.Kind{links.Job, links.MergeRequest, links.Pipeline, links.Tag, links.Release}

// meant returns the link that a command is about: what was typed, or else the thread's,
// or else the channel's project. One with no Kind stands for the project's default
// branch. Where it returns none, the reply asks for one.
func (t *Testers) meant(ctx context.Context, request chat.Request, typed, form string) (links.Link, chat.Reply, error) {
	if found := links.Find(t.GitLab.Base, typed); len(found) > 0 {
		return found[0], chat.Reply{}, nil
	}
	path, isPath := t.GitLab.ProjectPath(typed)
	if typed != "" && !isPath {
		return links.Link{}, chat.Reply{}, chat.ErrUsage
	}
	inThread, err := t.threadLinks(ctx, request.Place)
	if err != nil {
		return links.Link{}, chat.Reply{}, err
	}
	candidates := slices.Sorted(maps.Keys(inThread))
	if isPath {
		candidates = []string{path}
	} else if len(candidates) == 0 {
		if candidates, err = t.boundProjects(ctx, request.Place.ChannelID); err != nil {
			return links.Link{}, chat.Reply{}, err
		}
	}
	if len(candidates) == 1 {
		return cmp.Or(inThread[candidates[0]], links.Link{Project: candidates[0]}), chat.Reply{}, nil
	}
	example := "GROUP/PROJECT"
	if len(candidates) > 0 {
		example = candidates[0]
	}
	question := "Which project? Send " + t.Chat.Typed(strings.Replace(form, "%", example, 1))
	if len(candidates) > 1 {
		question += ", or the same for " + listOf(candidates[1:])
	}
	return links.Link{}, chat.Reply{Text: question + "."}, nil
}

// threadLinks returns the most telling link of each project in a thread, the newest
// among equals. If the thread's first post names one project, the others are asides.
func (t *Testers) threadLinks(ctx context.Context, place chat.Place) (map[string]links.Link, error) {
	if place.RootID == "" {
		return nil, nil
	}
	posts, err := t.Chat.Thread(ctx, place.RootID)
	if err != nil {
		return nil, err
	}
	earlier, err := t.latestIn(ctx, place)
	if err != nil {
		return nil, err
	}
	best, settled := map[string]links.Link{}, false
	for _, post := range posts {
		found := links.Find(t.GitLab.Base, post.Text)
		if post.UserID == t.Chat.Me.ID && (post.ID != place.RootID || earlier.ID != "") {
			found = nil // our own lists of changes
		}
		for _, link := range found {
			link.Project = strings.ToLower(link.Project)
			known, seen := best[link.Project]
			if (seen || !settled) && slices.Index(telling, link.Kind) >= slices.Index(telling, known.Kind) {
				best[link.Project] = link
			}
		}
		settled = settled || post.ID == place.RootID && len(best) == 1
	}
	if len(best) == 0 && earlier.ID != "" {
		best[strings.ToLower(earlier.Project)] = earlier.Link
	}
	return best, nil
}

// boundProjects returns the projects that are bound to a channel. Of a bound group, it
// knows those that have a roster in the operator's settings.
func (t *Testers) boundProjects(ctx context.Context, channelID string) ([]string, error) {
	bound, err := t.Access.Bindings.PathsOf(ctx, channelID)
	if err != nil {
		return nil, err
	}
	paths := slices.AppendSeq(slices.Clone(bound), maps.Keys(t.Settings.Rosters))
	paths = slices.DeleteFunc(paths, func(path config.Path) bool { return !bound.Cover(string(path)) || !strings.Contains(string(path), "/") })
	slices.Sort(paths)
	var projects []string
	for _, path := range slices.Compact(paths) {
		if _, err := t.GitLab.ProjectAt(ctx, string(path)); err == nil {
			projects = append(projects, string(path))
		} else if !gitlab.Hidden(err) { // as a subgroup is
			return nil, err
		}
		if len(projects) > namesShown {
			break
		}
	}
	return projects, nil
}

// locate returns the commit behind a link.
func (t *Testers) locate(ctx context.Context, project *gitlab.Project, link links.Link) (target, error) {
	switch link.Kind {
	case links.MergeRequest:
		request, err := t.GitLab.MergeRequest(ctx, project.ID, link.ID)
		if err != nil {
			return target{}, err
		} else if request.State == gitlab.Merged {
			return target{Ref: request.TargetBranch, SHA: mergedAs(&request.BasicMergeRequest)}, nil
		}
		return target{Ref: request.SourceBranch, SHA: request.SHA, Into: request.TargetBranch}, nil
	case links.Job:
		job, err := t.GitLab.Job(ctx, project.ID, link.ID)
		if err != nil {
			return target{}, err
		}
		return t.locate(ctx, project, links.Link{Kind: links.Pipeline, ID: job.Pipeline.ID})
	case links.Pipeline:
		pipeline, err := t.GitLab.Pipeline(ctx, project.ID, link.ID)
		if err != nil {
			return target{}, err
		} else if iid, ok := gitlab.MergeRequestOfRef(pipeline.Ref); ok {
			return t.locate(ctx, project, links.Link{Kind: links.MergeRequest, ID: iid})
		}
		return target{Ref: pipeline.Ref, SHA: pipeline.SHA}, nil
	}
	ref := cmp.Or(link.Name, project.DefaultBranch)
	sha, err := t.GitLab.Resolve(ctx, project.ID, ref)
	return target{Ref: ref, SHA: sha}, err
}

// mergedAs returns the commit by which a merge request has entered its target.
func mergedAs(request *gitlab.ListedMergeRequest) string {
	return cmp.Or(request.MergeCommitSHA, request.SquashCommitSHA, request.SHA)
}
