package mergerequest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/diff"
	"pitcrew/reviewer"
)

// ErrMoved says that the merge request has got other commits since it was read.
var ErrMoved = errors.New("the merge request has changed meanwhile")

// Change fetches the merge request's commits, and returns its whole diff. A fork's
// commits come from the target project too. Close the closer after the review.
func (v *View) Change(ctx context.Context) (reviewer.Change, io.Closer, error) {
	repo, err := v.cache.Open(ctx, fmt.Sprint(v.GitLab.Base, "/", v.ProjectID))
	if err != nil {
		return reviewer.Change{}, nil, err
	}
	change := reviewer.Change{Title: v.Title, Description: AuthorsText(v.Description), Notes: v.remarks(), Repo: repo, Version: v.Version()}
	change.Project, change.ProjectPath, change.Visual = fmt.Sprint(v.GitLab.Base, "/", v.ProjectID), v.Project, v.Visual
	remote := v.remote
	remote.URL = v.GitLab.Base.JoinPath(v.Project + ".git").String()
	commits, err := repo.Fetch(ctx, remote, "refs/heads/"+v.TargetBranch, change.Head, change.Base)
	if err != nil {
		return change, nil, errors.Join(fmt.Errorf("fetch the commits (the token needs to read the repository): %w", err), repo.Close())
	}
	change.Target = commits[0]
	patch, err := repo.Diff(ctx, change.Base, change.Head)
	if err == nil {
		err = v.addFiles(ctx, &change, patch)
	}
	if err != nil {
		return change, nil, errors.Join(err, repo.Close())
	}
	return change, repo, nil
}

// addFiles takes GitLab's diff of each file where it has one, since positions must
// fit that, and git's for whatever GitLab has collapsed or left out.
func (v *View) addFiles(ctx context.Context, change *reviewer.Change, patch string) error {
	whole, err := diff.Parse(patch)
	if err != nil {
		return err
	}
	shown, err := v.GitLab.Diffs(ctx, v.ProjectID, v.IID)
	if err != nil {
		return err
	}
	if err := v.Unmoved(ctx); err != nil {
		return err
	}
	change.Generated = map[string]bool{}
	covered := map[string]bool{}
	for _, file := range shown {
		change.Generated[file.NewPath] = file.GeneratedFile
		if hunks, err := diff.ParseHunks(file.Diff); err == nil && len(hunks) > 0 {
			change.Files = append(change.Files, diff.File{OldPath: file.OldPath, Path: file.NewPath, Created: file.NewFile, Deleted: file.DeletedFile, Hunks: hunks})
			covered[file.NewPath], covered[file.OldPath] = true, true // GitLab sees renames where git sees none
		}
	}
	change.Files = append(change.Files, slices.DeleteFunc(whole, func(f diff.File) bool { return covered[f.Path] })...)
	return nil
}

// Unmoved returns ErrMoved if the merge request is no longer at the version that was read.
func (v *View) Unmoved(ctx context.Context) error {
	request, err := v.GitLab.MergeRequest(ctx, v.ProjectID, v.IID)
	if now := (&View{MergeRequest: request}); err == nil && (now.Version() != v.Version() || now.SHA != v.SHA) {
		return ErrMoved
	}
	return err
}

// remarks returns the comments that are in no thread of the bot's.
func (v *View) remarks() (remarks []reviewer.Remark) {
	for _, discussion := range v.Discussions {
		if len(discussion.Notes) > 0 && v.ByPerson(discussion.Notes[0]) {
			remarks = append(remarks, Remarks(discussion.Notes)...)
		}
	}
	return remarks
}

// Remarks returns notes for a model to read. Internal ones stay out, since more people read its answer than may read them.
func Remarks(notes []*gitlab.Note) (remarks []reviewer.Remark) {
	for _, note := range notes {
		if !note.System && !note.Internal {
			remarks = append(remarks, reviewer.Remark{Author: note.Author.Username, Text: note.Body})
		}
	}
	return remarks
}
