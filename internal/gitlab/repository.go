package gitlab

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/config"
)

const (
	maxFileSize     = 1 << 20
	maxChangedFiles = 3000
	// missedFor is how long a file that was missing is looked for only by its usual name.
	missedFor = time.Minute
)

// Project returns the project with this id.
func (c *Client) Project(ctx context.Context, id int64) (*Project, error) {
	return one(c.api.Projects.GetProject(id, nil, api.WithContext(ctx)))
}

// ProjectAt returns the project at a path, or the one that has moved from there.
func (c *Client) ProjectAt(ctx context.Context, path string) (*Project, error) {
	return one(c.api.Projects.GetProject(path, nil, api.WithContext(ctx)))
}

// ProjectIn returns the project's path in the web address of a job or merge request.
// That is the path as it is now, which a pasted link may not spell.
func (c *Client) ProjectIn(webURL string) string {
	address, err := url.Parse(webURL)
	if err != nil {
		return ""
	}
	path, _, _ := strings.Cut(strings.TrimPrefix(address.Path, c.Base.Path), "/-/")
	return strings.Trim(path, "/")
}

// ProjectPath returns the project that someone has named by its path or its address.
func (c *Client) ProjectPath(typed string) (string, bool) {
	typed, _, _ = strings.Cut(strings.TrimPrefix(strings.Trim(typed, "`<>"), c.Base.String()), "/-/")
	var path config.Path
	err := path.UnmarshalText([]byte(strings.TrimSuffix(typed, ".git")))
	return string(path), err == nil && strings.Contains(string(path), "/")
}

// File returns up to 1 MiB of a file at a branch, tag or commit; with no ref, on the default branch.
func (c *Client) File(ctx context.Context, project int64, ref, path string) ([]byte, error) {
	endpoint := fmt.Sprintf("projects/%d/repository/files/%s/raw", project, api.PathEscape(path))
	return head(c.stream(ctx, endpoint, &api.GetRawFileOptions{Ref: ifSet(ref)}), maxFileSize)
}

// YAMLFile is File for any spelling of name, and says which it found. With none, data is empty.
func (c *Client) YAMLFile(ctx context.Context, project int64, ref, name string) (found string, data []byte, err error) {
	spellings, key := config.Spellings(name), fmt.Sprint(project, "/", ref, ":", name)
	missed, _ := c.missedFiles.Get(key)
	lately := time.Since(missed) < missedFor
	if lately {
		spellings = spellings[:1]
	}
	for _, spelling := range spellings {
		if data, err := c.File(ctx, project, ref, spelling); !Hidden(err) {
			return spelling, data, err
		}
	}
	if !lately {
		c.missedFiles.Add(key, time.Now())
	}
	return name, nil, nil
}

// A SettingsError is a project's settings file that was read, and is wrong.
type SettingsError struct{ error }

// Settings returns a project's own settings. Beside an error it returns the defaults.
func (c *Client) Settings(ctx context.Context, project int64) (config.Project, error) {
	name, data, err := c.YAMLFile(ctx, project, "", config.ProjectFile)
	if err != nil {
		return config.DefaultProject(), err
	}
	settings, err := config.ParseProject(name, data)
	if err != nil {
		return settings, SettingsError{err}
	}
	return settings, nil
}

// Contains reports whether the history of commit includes ancestor.
func (c *Client) Contains(ctx context.Context, project int64, commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	base, err := one(c.api.Repositories.MergeBase(project, &api.MergeBaseOptions{Ref: &[]string{commit, ancestor}}, api.WithContext(ctx)))
	return err == nil && base.ID == ancestor, err
}

// ChangedSince returns the files that commit has changed since it left base.
func (c *Client) ChangedSince(ctx context.Context, project int64, base, commit string) ([]string, error) {
	comparison, err := one(c.api.Repositories.Compare(project, &api.CompareOptions{From: &base, To: &commit}, api.WithContext(ctx)))
	if err != nil {
		return nil, err
	}
	return newPaths(comparison.Diffs), nil
}

// ChangedIn returns the files that one commit has changed.
func (c *Client) ChangedIn(ctx context.Context, project int64, commit string) ([]string, error) {
	diffs, err := list(ctx, maxChangedFiles, func(page ...api.RequestOptionFunc) ([]*api.Diff, *api.Response, error) {
		return c.api.Commits.GetCommitDiff(project, commit, &api.GetCommitDiffOptions{ListOptions: upTo(maxChangedFiles)}, page...)
	})
	return newPaths(diffs), err
}

func newPaths(diffs []*api.Diff) []string {
	var paths []string
	for _, diff := range diffs {
		if !diff.DeletedFile {
			paths = append(paths, diff.NewPath)
		}
	}
	return paths
}

// RoleToRun returns the lowest role that may run a job again. Tags, forks and
// environments have rules of their own, so there it asks for a Maintainer.
func (c *Client) RoleToRun(ctx context.Context, job *Job) (Role, error) {
	project, ref := job.Pipeline.ProjectID, job.Ref
	if environment, err := c.Environment(ctx, project, job.ID); job.Tag || environment != "" || err != nil && !Hidden(err) {
		return Maintainer, err
	}
	if iid, ok := MergeRequestOfRef(ref); ok {
		request, err := c.MergeRequest(ctx, project, iid)
		if err != nil || request.SourceProjectID != project {
			return Maintainer, err
		}
		ref = request.SourceBranch
	}
	branch, err := one(c.api.Branches.GetBranch(project, ref, api.WithContext(ctx)))
	switch {
	case Hidden(err):
		return Maintainer, nil
	case err != nil || branch.Protected && !branch.DevelopersCanMerge && !branch.DevelopersCanPush:
		return Maintainer, err
	}
	return Developer, nil
}

// CommitURL returns the web address of a commit.
func (c *Client) CommitURL(project, sha string) string {
	return fmt.Sprintf("%s/%s/-/commit/%s", c.Base, project, sha)
}

// FileURL returns the web address of a file at a commit, at a line if there is one.
func (c *Client) FileURL(project, sha, path string, line int) string {
	address := fmt.Sprintf("%s/%s/-/blob/%s/%s", c.Base, project, sha, escapeSegments(path))
	if line > 0 {
		address += fmt.Sprint("#L", line)
	}
	return address
}
