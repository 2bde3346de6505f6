package mergerequest

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/reviewer"
	"pitcrew/reviewer/axes"
)

const (
	// maxArchives is how much of one pipeline's artifacts is downloaded.
	maxArchives = 512 << 20
	// baselineTries is how many of the target branch's pipelines are searched for screenshots.
	baselineTries = 10
)

// A lack is why there are no screenshots to compare. Waiting may cure it, or not.
type lack struct {
	why     string
	pending bool
}

func (l lack) Error() string { return l.why }

// A shoot is the jobs of one pipeline that have taken screenshots.
type shoot struct {
	project int64
	commit  string
	jobs    []*gitlab.Job
}

// Visual compares the screenshots of the merge request's pipeline with the target branch's.
// It waits for nothing: until the job has run, the axis is unavailable and pending.
func (v *View) Visual(ctx context.Context) reviewer.Axis { return v.visual(ctx, reviewer.Axis{}) }

// Revisit returns a report of this version with its visual axis up to date, if it has one.
func (v *View) Revisit(ctx context.Context, report reviewer.Report) reviewer.Report {
	if was, applies := report.Axis(config.Visual); applies && report.Version == v.Version() && v.Settings.Screenshots.Job != "" {
		now := v.visual(ctx, was)
		now.Gated = was.Gated
		report.SetAxis(now)
		report.Decide()
	}
	return report
}

// visual downloads nothing if the jobs are those that were compared before.
func (v *View) visual(ctx context.Context, was reviewer.Axis) reviewer.Axis {
	axis := reviewer.Axis{Name: config.Visual}
	var base shoot
	head, err := v.headShoot(ctx)
	if err == nil {
		base, err = v.baseShoot(ctx, head)
	}
	if err == nil {
		for _, job := range slices.Concat(head.jobs, base.jobs) {
			axis.Compared += fmt.Sprint(job.ID, " ")
		}
		if axis.Compared == was.Compared {
			return was
		}
		axis.Verdict, axis.Reasons, err = v.compare(ctx, base, head)
	}
	if err != nil {
		l, known := errors.AsType[lack](err)
		if !known { // GitLab may do better next time
			l = lack{fmt.Sprintf("the screenshots cannot be fetched: %v", err), !gitlab.Hidden(err)}
		}
		axis = reviewer.Axis{Name: config.Visual, Verdict: axes.Unavailable, Reasons: []string{l.why}, Pending: l.pending}
	}
	for i, reason := range axis.Reasons {
		axis.Reasons[i] = v.Redact(reason)
	}
	return axis
}

func (v *View) headShoot(ctx context.Context) (s shoot, err error) {
	name := v.Settings.Screenshots.Job
	pipeline, err := v.headRun(ctx)
	if err != nil {
		return s, err
	} else if pipeline == nil {
		return s, lack{"this commit has no pipeline yet", true}
	}
	if s, err = v.shootOf(ctx, pipeline.ProjectID, pipeline.ID, pipeline.SHA); err != nil {
		return s, err
	}
	if len(s.jobs) == 0 {
		return s, lack{fmt.Sprintf("the pipeline has no job %s (review.screenshots.job)", name), !gitlab.Finished(pipeline.Status)}
	}
	for _, job := range s.jobs {
		if !gitlab.Finished(job.Status) {
			return s, lack{fmt.Sprintf("the job %s has not finished yet", job.Name), true}
		} else if !hasArchive(job) {
			return s, lack{fmt.Sprintf("the job %s %s, and has no artifacts", job.Name, gitlab.StatusPhrase(job.Status)), false}
		}
	}
	return s, nil
}

// baseShoot prefers the commit that the change has branched off, since what the target
// branch has gained after that would look like the change's doing. A merged result has it too.
func (v *View) baseShoot(ctx context.Context, head shoot) (shoot, error) {
	filters := []gitlab.PipelineFilter{{Ref: v.TargetBranch, SHA: v.DiffRefs.BaseSha}, {Ref: v.TargetBranch}}
	if head.commit != v.SHA {
		filters = filters[1:]
	}
	none := lack{why: fmt.Sprintf("no recent pipeline of %s has artifacts of a passed job %s", v.TargetBranch, v.Settings.Screenshots.Job)}
	for _, filter := range filters {
		pipelines, err := v.GitLab.Runs(ctx, v.ProjectID, filter, baselineTries)
		if err != nil {
			return shoot{}, err
		}
		for _, pipeline := range pipelines {
			s, err := v.shootOf(ctx, v.ProjectID, pipeline.ID, pipeline.SHA)
			if err != nil || len(s.jobs) > 0 && !slices.ContainsFunc(s.jobs, func(job *gitlab.Job) bool { return job.Status != gitlab.Success || !hasArchive(job) }) {
				return s, err
			}
			none.pending = none.pending || slices.ContainsFunc(s.jobs, func(job *gitlab.Job) bool { return !gitlab.Finished(job.Status) })
		}
	}
	return shoot{}, none
}

func (v *View) shootOf(ctx context.Context, project, pipeline int64, commit string) (shoot, error) {
	jobs, err := v.GitLab.JobsWithChildren(ctx, project, pipeline)
	jobs = slices.DeleteFunc(jobs, func(job *gitlab.Job) bool { return !gitlab.InGroup(job.Name, v.Settings.Screenshots.Job) })
	return shoot{project, commit, jobs}, err
}

func hasArchive(job *gitlab.Job) bool { return job.ArtifactsFile.Filename != "" }

func (v *View) compare(ctx context.Context, base, head shoot) (axes.Verdict, []string, error) {
	spool, err := os.CreateTemp("", "pitcrew-screenshots-")
	if err != nil {
		return "", nil, err
	}
	defer spool.Close()
	_ = os.Remove(spool.Name()) // so that not even a crash leaves it behind
	before, err := v.download(ctx, base, spool)
	if err != nil {
		return "", nil, err
	}
	after, err := v.download(ctx, head, spool)
	if err != nil {
		return "", nil, err
	}
	files := v.Settings.Screenshots.Files
	result, applies := axes.Visual(ctx, before, after, func(path string) bool { return len(files) == 0 || files.Match(path) })
	if !applies {
		return "", nil, lack{why: "the job's artifacts hold no PNG or JPEG file (review.screenshots.files)"}
	}
	against := fmt.Sprintf("compared with %s at %.8s", v.TargetBranch, base.commit)
	if base.commit != v.DiffRefs.BaseSha && head.commit == v.SHA {
		against += ", which is not where this change has branched off; a rebase brings them together"
	}
	return result.Verdict, append(result.Reasons, against), nil
}

// download appends a shoot's archives to spool, and returns them as one.
func (v *View) download(ctx context.Context, s shoot, spool *os.File) (*zip.Reader, error) {
	all, taken, room := &zip.Reader{}, map[string]bool{}, int64(maxArchives)
	for _, job := range s.jobs {
		start, err := spool.Seek(0, io.SeekEnd)
		if err != nil {
			return nil, err
		}
		body := v.GitLab.Artifacts(ctx, s.project, job.ID)
		size, err := io.Copy(spool, io.LimitReader(body, room+1))
		if err = errors.Join(err, body.Close()); err != nil {
			return nil, err
		}
		if room -= size; room < 0 {
			return nil, lack{why: fmt.Sprintf("the artifacts of %s are over %d MiB; keep the screenshots in a job of their own", job.Name, maxArchives>>20)}
		}
		archive, err := zip.NewReader(io.NewSectionReader(spool, start, size), size)
		if err != nil {
			return nil, lack{why: fmt.Sprintf("the artifacts of %s cannot be read: %v", job.Name, err)}
		}
		for _, file := range archive.File {
			if !taken[file.Name] {
				all.File, taken[file.Name] = append(all.File, file), true
			}
		}
	}
	return all, nil
}
