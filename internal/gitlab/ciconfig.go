package gitlab

import (
	"context"
	"strings"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// A CIConfig is a pipeline's definition as GitLab has put it together.
type CIConfig struct {
	// Merged is one YAML document with includes, extends and references resolved. It is empty if the definition is invalid.
	Merged string
	// Files are those of the project's own that it includes.
	Files []string
}

// CIConfig returns the definition of a project's pipelines at a commit.
func (c *Client) CIConfig(ctx context.Context, project int64, commit string) (CIConfig, error) {
	result, err := one(c.api.Validate.ProjectLint(project, &api.ProjectLintOptions{ContentRef: &commit}, api.WithContext(ctx)))
	if err != nil {
		return CIConfig{}, err
	}
	config := CIConfig{Merged: result.MergedYaml}
	for _, include := range result.Includes {
		if include.Type == "local" {
			config.Files = append(config.Files, strings.TrimPrefix(include.Location, "/"))
		}
	}
	return config, nil
}

// maxChildDepth is as deep as GitLab nests child pipelines.
const maxChildDepth = 2

// JobsWithChildren returns the last attempt at each job of a pipeline and of its child pipelines.
func (c *Client) JobsWithChildren(ctx context.Context, project, pipeline int64) ([]*Job, error) {
	return c.jobsBelow(ctx, project, pipeline, maxChildDepth)
}

func (c *Client) jobsBelow(ctx context.Context, project, pipeline int64, depth int) ([]*Job, error) {
	jobs, err := c.pipelineJobs(ctx, project, pipeline, api.ListJobsOptions{})
	if err != nil || depth == 0 {
		return jobs, err
	}
	bridges, err := c.Bridges(ctx, project, pipeline)
	for _, bridge := range bridges {
		if child := bridge.DownstreamPipeline; child != nil && child.ProjectID == project {
			below, err := c.jobsBelow(ctx, project, child.ID, depth-1)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, below...)
		}
	}
	return jobs, err
}

// CancelPipeline stops what a pipeline has not finished.
func (c *Client) CancelPipeline(ctx context.Context, project, pipeline int64) error {
	_, err := one(c.api.Pipelines.CancelPipelineBuild(project, pipeline, api.WithContext(ctx)))
	return err
}
