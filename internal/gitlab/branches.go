package gitlab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// FixBranchPrefix starts the name of each branch on which Pitcrew has made a fix.
const FixBranchPrefix = "pitcrew/fix-"

const maxProtections = 2000

// BranchTip returns the commit at which a branch stands, or "" if there is no such branch.
func (c *Client) BranchTip(ctx context.Context, project int64, name string) (string, error) {
	branch, err := one(c.api.Branches.GetBranch(project, name, api.WithContext(ctx)))
	if Hidden(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return branch.Commit.ID, nil
}

// Protects reports whether a branch of this name is protected, or would be if it were made.
func (c *Client) Protects(ctx context.Context, project int64, name string) (bool, error) {
	rules, err := list(ctx, maxProtections, func(page ...api.RequestOptionFunc) ([]*api.ProtectedBranch, *api.Response, error) {
		return c.api.ProtectedBranches.ListProtectedBranches(project, &api.ListProtectedBranchesOptions{ListOptions: upTo(maxProtections)}, page...)
	})
	return slices.ContainsFunc(rules, func(rule *api.ProtectedBranch) bool {
		// A star stands for anything, slashes too.
		matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(rule.Name), `\*`, ".*")+"$", name)
		return matched
	}), err
}

// GitURL returns where a project's repository is served.
func (c *Client) GitURL(project string) string { return fmt.Sprintf("%s/%s.git", c.Base, project) }
