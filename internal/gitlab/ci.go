package gitlab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

const maxJobsPerPipeline = 2000

// JobAt returns the job that a link names by its project's path.
func (c *Client) JobAt(ctx context.Context, path string, id int64) (*Job, error) {
	return one(c.api.Jobs.GetJob(path, id, api.WithContext(ctx)))
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, project, id int64) (*Job, error) {
	return one(c.api.Jobs.GetJob(project, id, api.WithContext(ctx)))
}

// Environment returns the environment that a recent job deploys to, or "".
func (c *Client) Environment(ctx context.Context, project, job int64) (string, error) {
	options := &api.ListProjectDeploymentsOptions{ListOptions: upTo(50), OrderBy: new("id"), Sort: new("desc")}
	deployments, err := one(c.api.Deployments.ListProjectDeployments(project, options, api.WithContext(ctx)))
	for _, deployment := range deployments {
		if deployment.Deployable.ID == job && deployment.Environment != nil {
			return deployment.Environment.Name, nil
		}
	}
	return "", err
}

// Trace streams a job's log. A log that is missing reads as an empty one.
func (c *Client) Trace(ctx context.Context, project, job int64) io.ReadCloser {
	return c.stream(ctx, fmt.Sprintf("projects/%d/jobs/%d/trace", project, job), nil)
}

// Artifact returns up to limit bytes of one file in a job's artifacts.
func (c *Client) Artifact(ctx context.Context, project, job int64, path string, limit int64) ([]byte, error) {
	return head(c.stream(ctx, fmt.Sprintf("projects/%d/jobs/%d/artifacts/%s", project, job, escapeSegments(path)), nil), limit)
}

// Artifacts streams a job's artifacts, as a zip archive.
func (c *Client) Artifacts(ctx context.Context, project, job int64) io.ReadCloser {
	return c.stream(ctx, fmt.Sprintf("projects/%d/jobs/%d/artifacts", project, job), nil)
}

// InGroup reports whether a job has a name, or is one of the parallel jobs of that name, as "test 1/3" and "test: [linux]" are.
func InGroup(job, name string) bool {
	suffix, found := strings.CutPrefix(job, name)
	var index, total int
	_, err := fmt.Sscanf(suffix, " %d/%d", &index, &total)
	return found && (suffix == "" || strings.HasPrefix(suffix, ": [") || suffix[0] == ' ' && err == nil)
}

// Retry starts a new attempt at a job.
func (c *Client) Retry(ctx context.Context, project, job int64) (*Job, error) {
	return one(c.api.Jobs.RetryJob(project, job, api.WithContext(ctx)))
}

// MaxRecentJobs is how far RecentJobs looks back.
const MaxRecentJobs = maxPerPage

// RecentJobs returns a project's last jobs with one status, newest first.
func (c *Client) RecentJobs(ctx context.Context, project int64, status string) ([]*Job, error) {
	options := &api.ListJobsOptions{ListOptions: upTo(MaxRecentJobs), Scope: &[]api.BuildStateValue{api.BuildStateValue(status)}}
	return one(c.api.Jobs.ListProjectJobs(project, options, api.WithContext(ctx)))
}

// Pipeline returns one pipeline.
func (c *Client) Pipeline(ctx context.Context, project, id int64) (*Pipeline, error) {
	return one(c.api.Pipelines.GetPipeline(project, id, api.WithContext(ctx)))
}

// A PipelineFilter picks pipelines; its empty fields pick all.
type PipelineFilter struct {
	Ref, SHA, Status string
	UpdatedAfter     time.Time
}

// Pipelines returns a project's newest pipelines, without child pipelines.
func (c *Client) Pipelines(ctx context.Context, project int64, filter PipelineFilter, limit int) ([]*PipelineInfo, error) {
	options := &api.ListProjectPipelinesOptions{
		ListOptions: upTo(limit), Ref: ifSet(filter.Ref), SHA: ifSet(filter.SHA),
		Status: ifSet(api.BuildStateValue(filter.Status)), UpdatedAfter: ifSet(filter.UpdatedAfter),
	}
	return list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*PipelineInfo, *api.Response, error) {
		return c.api.Pipelines.ListProjectPipelines(project, options, page...)
	})
}

// External is the source of a pipeline that GitLab has made to hold a commit status, such as
// a gate's. It has no jobs, and its status says nothing of the project's own CI.
const External = "external"

// Runs is Pipelines without the external ones.
func (c *Client) Runs(ctx context.Context, project int64, filter PipelineFilter, limit int) ([]*PipelineInfo, error) {
	pipelines, err := c.Pipelines(ctx, project, filter, 2*limit) // a commit has at most one on a branch
	pipelines = slices.DeleteFunc(pipelines, func(p *PipelineInfo) bool { return p.Source == External })
	return pipelines[:min(limit, len(pipelines))], err
}

// RunsCI reports whether a commit has what GitLab would make a pipeline from.
func (c *Client) RunsCI(ctx context.Context, id int64, commit string) (bool, error) {
	project, err := c.Project(ctx, id)
	if err == nil && project.CIConfigPath == "" && !project.AutoDevopsEnabled {
		_, err = c.File(ctx, id, commit, ".gitlab-ci.yml")
	}
	if Hidden(err) {
		return false, nil
	}
	return err == nil, err
}

// FailedJobs returns the jobs of a pipeline whose last attempt has failed, newest first.
func (c *Client) FailedJobs(ctx context.Context, project, pipeline int64) ([]*Job, error) {
	return c.pipelineJobs(ctx, project, pipeline, api.ListJobsOptions{Scope: &[]api.BuildStateValue{api.Failed}})
}

// Attempts returns every attempt at the named job in a pipeline, newest first.
func (c *Client) Attempts(ctx context.Context, project, pipeline int64, name string) ([]*Job, error) {
	jobs, err := c.pipelineJobs(ctx, project, pipeline, api.ListJobsOptions{IncludeRetried: new(true)})
	return slices.DeleteFunc(jobs, func(job *Job) bool { return job.Name != name }), err
}

func (c *Client) pipelineJobs(ctx context.Context, project, pipeline int64, options api.ListJobsOptions) ([]*Job, error) {
	options.ListOptions = upTo(maxJobsPerPipeline)
	return list(ctx, maxJobsPerPipeline, func(page ...api.RequestOptionFunc) ([]*Job, *api.Response, error) {
		return c.api.Jobs.ListPipelineJobs(project, pipeline, &options, page...)
	})
}

// Bridges returns a pipeline's trigger jobs.
func (c *Client) Bridges(ctx context.Context, project, pipeline int64) ([]*Bridge, error) {
	return list(ctx, maxJobsPerPipeline, func(page ...api.RequestOptionFunc) ([]*Bridge, *api.Response, error) {
		//nolint:staticcheck // its successor exists only from GitLab 19.2
		return c.api.Jobs.ListPipelineBridges(project, pipeline, &api.ListJobsOptions{ListOptions: upTo(maxJobsPerPipeline)}, page...)
	})
}

// FailedTests returns the cases that failed in the JUnit report of the named job.
func (c *Client) FailedTests(ctx context.Context, project, pipeline int64, job string) ([]*TestCase, error) {
	report, err := one(c.api.Pipelines.GetPipelineTestReport(project, pipeline, api.WithContext(ctx)))
	if err != nil {
		return nil, err
	}
	var failed []*TestCase
	for _, suite := range report.TestSuites {
		// Parallel jobs, "test 1/3" and "test: [linux]", share the suite "test".
		if job != suite.Name && !strings.HasPrefix(job, suite.Name+" ") && !strings.HasPrefix(job, suite.Name+": [") {
			continue
		}
		for _, test := range suite.TestCases {
			if test.Status == "failed" || test.Status == "error" {
				failed = append(failed, test)
			}
		}
	}
	return failed, nil
}

// stream returns a response's body as it arrives; the official client would hold
// all of it in memory. A failed request shows as a failed read.
func (c *Client) stream(ctx context.Context, path string, query *api.GetRawFileOptions) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	body, sink := io.Pipe()
	context.AfterFunc(ctx, func() { sink.CloseWithError(ctx.Err()) })
	go func() {
		request, err := c.api.NewRequest(http.MethodGet, path, query, []api.RequestOptionFunc{api.WithContext(ctx)})
		if err == nil {
			_, err = c.api.Do(request, sink)
		}
		sink.CloseWithError(err)
	}()
	return download{body, cancel}
}

type download struct {
	io.Reader
	cancel context.CancelFunc
}

func (d download) Close() error {
	d.cancel()
	return nil
}

func head(body io.ReadCloser, limit int64) ([]byte, error) {
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, limit))
}

func escapeSegments(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), "..", "%2E%2E")
	}
	return strings.Join(segments, "/")
}

// ifSet leaves a zero value out of a request.
func ifSet[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
