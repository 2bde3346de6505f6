package gitlabsim

import (
	"cmp"
	"hash/crc32"
	"net/http"
)

func (b *Build) json() object {
	pl, p := b.Pipeline, b.Pipeline.Project
	o := object{
		"id": b.ID, "name": b.Name, "stage": b.job.Stage, "status": b.job.Status, "ref": pl.Ref, "tag": pl.isTag,
		"allow_failure": b.job.AllowFailure, "coverage": nil, "web_url": b.URL(),
		"created_at": stamp(b.created), "started_at": stamp(b.started), "finished_at": stamp(b.ended), "erased_at": stamp(b.erased),
		"duration": seconds(b.started, cmp.Or(b.ended, p.s.Now())), "queued_duration": seconds(b.created, b.started),
		"user": b.startedBy().basic(), "commit": p.commitJSON(pl.commit), "pipeline": pl.basic(),
		"project": object{"ci_job_token_scope_enabled": false},
	}
	if reason := b.failureReason(); reason != "" {
		o["failure_reason"] = reason
	}
	if b.isTrigger {
		return o.with(object{"downstream_pipeline": b.downstream.basic()})
	}

	artifacts := []object{}
	if b.job.Trace != "" && finished(b.job.Status) {
		artifacts = append(artifacts, object{"file_type": "trace", "filename": "job.log", "size": len(b.job.Trace), "file_format": nil})
	}
	if len(b.job.Artifacts) > 0 {
		size := 0
		for _, body := range b.job.Artifacts {
			size += len(body)
		}
		o["artifacts_file"] = object{"filename": "artifacts.zip", "size": size}
		artifacts = append(artifacts, object{"file_type": "archive", "filename": "artifacts.zip", "size": size, "file_format": "zip"})
	}
	if len(b.job.Tests) > 0 {
		artifacts = append(artifacts, object{"file_type": "junit", "filename": "junit.xml.gz", "size": len(b.job.Tests), "file_format": "gzip"})
	}
	return o.with(object{
		"artifacts": artifacts, "artifacts_expire_at": nil, "archived": b.job.Archived,
		"tag_list": append([]string{}, b.job.Tags...), "runner": b.runner(),
	})
}

// runner gives equal descriptions the same id, in every project.
func (b *Build) runner() object {
	if b.job.Runner == "" {
		return nil
	}
	return object{
		"id": crc32.ChecksumIEEE([]byte(b.job.Runner))%1_000_000 + 1, "description": b.job.Runner,
		"active": true, "paused": false, "is_shared": true, "runner_type": "instance_type", "online": true, "status": "online",
	}
}

func (r *request) jobPage(jobs []*Build, keep func(*Build) bool) *reply {
	return paginate(r, reversed(filter(jobs, func(b *Build) bool { return keep(b) && r.admits("scope", b.job.Status) })), (*Build).json)
}

// listProjectJobs lists superseded attempts too, asked for or not.
func listProjectJobs(r *request) *reply {
	return r.jobPage(r.project.jobs, func(*Build) bool { return true })
}

func listPipelineJobs(r *request) *reply {
	return r.jobPage(r.pipeline.jobs, func(b *Build) bool { return b.isJob() && (!b.retried || r.flag("include_retried")) })
}

func listTriggerJobs(r *request) *reply {
	return r.jobPage(r.pipeline.latest(), func(b *Build) bool { return b.isTrigger })
}

func getJob(r *request) *reply { return ok(r.job.json()) }

func getTrace(r *request) *reply {
	if r.job.job.Debug && !updateJobs(r.project, r.user) {
		return forbidden()
	}
	return content("text/plain", r.job.job.Trace)
}

func retryJob(r *request) *reply {
	if !r.project.updateBranch(r.user, r.job.Pipeline.Ref) {
		return forbidden()
	}
	if !r.job.retryable() {
		return refuse(http.StatusForbidden, "403 Forbidden - Job is not retryable")
	}
	return created(r.job.retry(r.user).json())
}

// getTestReport has one suite for each job with a report.
func getTestReport(r *request) *reply {
	var all []TestCase
	suites := []object{}
	for _, b := range r.pipeline.latest() {
		if tests := b.job.Tests; len(tests) > 0 {
			all = append(all, tests...)
			suites = append(suites, tally(tests).with(object{"name": b.Name, "suite_error": nil, "test_cases": each(tests, TestCase.json)}))
		}
	}
	return ok(tally(all).with(object{"test_suites": suites}))
}

func tally(tests []TestCase) object {
	count := map[string]int{}
	for _, test := range tests {
		count[cmp.Or(test.Status, Success)]++
	}
	return object{
		"total_time": 0, "total_count": len(tests), "success_count": count[Success],
		"failed_count": count[Failed], "skipped_count": count[Skipped], "error_count": count["error"],
	}
}

func (t TestCase) json() object {
	return object{
		"status": cmp.Or(t.Status, Success), "name": t.Name, "classname": t.Classname, "file": orNull(t.File),
		"execution_time": 0, "system_output": orNull(t.Output), "stack_trace": orNull(t.StackTrace), "recent_failures": nil,
	}
}
