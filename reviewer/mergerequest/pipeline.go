package mergerequest

import (
	"context"
	"fmt"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

// pipelinePatience is how long after a push GitLab may yet make its pipeline.
const pipelinePatience = time.Minute

// headRun returns the pipeline in which the project's CI runs on the head, or nil.
func (v *View) headRun(ctx context.Context) (*gitlab.Pipeline, error) {
	pipeline := v.HeadPipeline
	if pipeline == nil || pipeline.Source == gitlab.External {
		return nil, nil
	} else if pipeline.SHA == v.SHA {
		return pipeline, nil
	}
	// GitLab keeps the old head's pipeline until the new one has its own. That of a merged result is on a commit of its own.
	if _, ofRequest := gitlab.MergeRequestOfRef(pipeline.Ref); !ofRequest || pipeline.Ref == fmt.Sprintf("refs/merge-requests/%d/head", v.IID) {
		return nil, nil
	}
	if current, err := v.GitLab.Contains(ctx, pipeline.ProjectID, pipeline.SHA, v.SHA); !current {
		return nil, err
	}
	return pipeline, nil
}

// AwaitsPipeline returns how much longer a gate's status has to wait for the head's pipeline. Set
// earlier, it would get a pipeline to itself, which GitLab may take for the head's, and merge on.
func (v *View) AwaitsPipeline(ctx context.Context, now time.Time) (time.Duration, error) {
	left := pipelinePatience - now.Sub(*v.UpdatedAt)
	begun := v.HeadPipeline != nil && v.HeadPipeline.SHA == v.SHA // if only by an earlier status
	if left <= 0 || begun || v.Settings.Authority != config.Gate || v.State != gitlab.Opened {
		return 0, nil
	}
	if pipeline, err := v.headRun(ctx); err != nil || pipeline != nil {
		return 0, err
	}
	if expected, err := v.GitLab.RunsCI(ctx, v.SourceProjectID, v.SHA); !expected {
		return 0, err
	}
	return left, nil
}
