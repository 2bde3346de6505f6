// Package gitlab is Pitcrew's side of GitLab: the official client behind methods
// that take a context, follow pages up to a limit, and never repeat a POST blindly.
package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	api "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/transport"
)

// The official client's types, under the names that features use.
//
//nolint:revive // the client documents each
type (
	Project      = api.Project
	Job          = api.Job
	Bridge       = api.Bridge
	Pipeline     = api.Pipeline
	PipelineInfo = api.PipelineInfo
	TestCase     = api.PipelineTestCases
	MergeRequest = api.MergeRequest
	// A ListedMergeRequest lacks the pipeline, the size and the diff's commits.
	ListedMergeRequest = api.BasicMergeRequest
	Commit             = api.Commit
	User               = api.User
	// Role is a member's access level.
	Role = api.AccessLevelValue
)

// The roles that Pitcrew tells apart.
const (
	NoRole     = api.NoPermissions
	Guest      = api.GuestPermissions
	Reporter   = api.ReporterPermissions
	Developer  = api.DeveloperPermissions
	Maintainer = api.MaintainerPermissions
)

// RoleName returns what GitLab calls a role.
func RoleName(role Role) string {
	return map[Role]string{Guest: "Guest", Reporter: "Reporter", Developer: "Developer", Maintainer: "Maintainer"}[role]
}

// Statuses of jobs and pipelines.
const (
	Success  = "success"
	Failed   = "failed"
	Canceled = "canceled"
	Skipped  = "skipped"
)

// Finished reports whether a job or pipeline with this status has ended.
func Finished(status string) bool {
	return status == Success || status == Failed || status == Canceled || status == Skipped
}

// StatusPhrase says a job's or a pipeline's status, after its name.
func StatusPhrase(status string) string {
	switch status {
	case Success:
		return "has passed"
	case Failed:
		return "has failed"
	case Canceled, "canceling":
		return "was cancelled"
	case Skipped:
		return "was skipped"
	case "manual":
		return "waits for someone to start it"
	case "running":
		return "is still running"
	}
	return "has not started yet"
}

// Client acts as the bot's account.
type Client struct {
	// Base is the address of the GitLab, sub-path included.
	Base *url.URL
	api  *api.Client
	// projectPaths are the enrolled paths that have turned out not to be groups.
	projectPaths sync.Map
	missedFiles  *lru.Cache[string, time.Time]
}

// New returns a client for the GitLab at base. It contacts nobody yet.
func New(base, token string, httpClient *http.Client) (*Client, error) {
	parsed, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	official, err := api.NewClient(token, api.WithBaseURL(base+"/api/v4"), api.WithHTTPClient(transport.Polite(httpClient, "GitLab")),
		api.WithOnlyIdempotentRetries(), api.WithCustomRetryMax(2), api.WithUserAgent("pitcrew"))
	if err != nil {
		return nil, fmt.Errorf("gitlab.url: %w", err)
	}
	missed, err := lru.New[string, time.Time](4096)
	return &Client{Base: parsed, api: official, missedFiles: missed}, err
}

// Hidden reports whether err says that something does not exist, or not for the bot.
// GitLab does not tell the two apart, and neither may Pitcrew.
func Hidden(err error) bool {
	return errors.Is(err, api.ErrNotFound) || api.HasStatusCode(err, http.StatusForbidden)
}

// Unauthorized reports whether err says that the token is wrong or has expired.
func Unauthorized(err error) bool {
	return api.HasStatusCode(err, http.StatusUnauthorized)
}

const maxPerPage = 100

// upTo is the page size for a list of which limit items are wanted.
func upTo(limit int) api.ListOptions {
	return api.ListOptions{PerPage: int64(min(limit, maxPerPage))}
}

// one drops the HTTP response that the official client returns beside a value.
func one[T any](value T, _ *api.Response, err error) (T, error) { return value, err }

// list follows pages until it has limit items.
func list[T any](ctx context.Context, limit int, page func(...api.RequestOptionFunc) ([]T, *api.Response, error)) ([]T, error) {
	return api.ScanAndCollectN(func(next api.PaginationOptionFunc) ([]T, *api.Response, error) {
		return page(api.WithContext(ctx), next)
	}, limit)
}
