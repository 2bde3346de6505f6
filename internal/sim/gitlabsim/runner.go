package gitlabsim

import (
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const runnerName = "shell-runner"

// RunPipeline runs the .gitlab-ci.yml at the tip of ref and returns when the
// pipeline has ended. The commands really run, on this machine and in no
// sandbox, each job in a fresh checkout. The file may use stages, variables,
// default, before_script, script, after_script, allow_failure and tags.
func (p *Project) RunPipeline(ref string, user *User) *Pipeline {
	pl := p.startPipeline(ref, user)
	pl.Wait()
	return pl
}

// Wait returns when the runner has finished the pipeline's retried jobs.
func (pl *Pipeline) Wait() { pl.runs.wait(pl.Project.s) }

func (p *Project) startPipeline(ref string, user *User) *Pipeline {
	defer p.s.lock()()
	tip := p.tip(ref)
	source, found := p.repo.file(tip, ".gitlab-ci.yml")
	require(found, "%s has no .gitlab-ci.yml at %s", p.Path, ref)
	if regexp.MustCompile(`(?i)\[(ci[ _-]skip|skip[ _-]ci)\]`).MatchString(tip.message) {
		return p.addPipeline(ref, By(user), func(pl *Pipeline) { pl.status = Skipped })
	}
	stages, scripts, err := parseCI(source)
	if err != nil {
		return p.addPipeline(ref, By(user), YAMLErrors(err.Error()))
	}
	pl := p.addPipeline(ref, By(user), func(pl *Pipeline) {
		pl.stages = filter(stages, func(stage string) bool {
			return slices.ContainsFunc(scripts, func(sc *script) bool { return sc.Stage == stage })
		})
		for _, sc := range scripts {
			pl.add(&Build{script: sc, job: Job{Name: sc.name, Stage: sc.Stage, Status: Created, AllowFailure: sc.AllowFailure, Tags: sc.Tags}})
		}
	})
	pl.runs.add(p.s, pl.work)
	return pl
}

func (b *Build) stageIndex() int { return slices.Index(b.Pipeline.stages, b.job.Stage) }

// resumeAfter runs a retried job, and gives the jobs skipped for it another chance.
func (pl *Pipeline) resumeAfter(retried *Build) {
	for _, b := range pl.latest() {
		if b.job.Status == Skipped && b.stageIndex() > retried.stageIndex() {
			b.setStatus(Created)
		}
	}
	pl.runs.add(pl.Project.s, pl.work)
}

// work runs the pipeline's jobs, one at a time, until none is left.
func (pl *Pipeline) work() {
	for run := pl.claim(); run != nil; run = pl.claim() {
		result := run.execute()
		_ = os.RemoveAll(run.home) // Close tries again
		run.build.Finish(result)
	}
}

// claim starts the next job, skipping those behind a stage that failed.
func (pl *Pipeline) claim() *jobRun {
	p := pl.Project
	defer p.s.lock()()
	jobs := pl.latest()
	slices.SortStableFunc(jobs, func(a, b *Build) int { return cmp.Compare(a.stageIndex(), b.stageIndex()) })
	for _, b := range jobs {
		if b.script == nil || finished(b.job.Status) || p.s.ctx.Err() != nil {
			continue
		}
		if b.job.Status == Created {
			if slices.ContainsFunc(jobs, func(earlier *Build) bool {
				return earlier.stageIndex() < b.stageIndex() && earlier.job.Status == Failed && !earlier.job.AllowFailure
			}) {
				b.moveTo(Skipped)
				continue
			}
			b.moveTo(Pending)
		}
		b.job.Runner = runnerName
		b.moveTo(Running)
		run := &jobRun{build: b, origin: p.repo.dir, home: p.s.tempDir(), log: newJobLog(p.s.Now)}
		run.dir = filepath.Join(run.home, "builds", p.Path)
		run.env = run.environment()
		return run
	}
	return nil
}

// jobRun holds what a job needs while it runs outside the lock.
type jobRun struct {
	build             *Build
	origin, home, dir string
	env               []string
	log               *jobLog
}

// environment has nothing of this process but its PATH and Go's caches.
func (run *jobRun) environment() []string {
	b, pl, p := run.build, run.build.Pipeline, run.build.Pipeline.Project
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = run.home
	}
	vars := map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": run.home, "GOTOOLCHAIN": "local", "GOPROXY": "off",
		"GOCACHE":    cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")),
		"GOMODCACHE": cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(cmp.Or(build.Default.GOPATH, run.home), "pkg", "mod")),

		"CI": "true", "GITLAB_CI": "true", "CI_SERVER_URL": p.s.URL, "CI_DEFAULT_BRANCH": p.settings.DefaultBranch,
		"CI_PROJECT_ID": fmt.Sprint(p.ID), "CI_PROJECT_PATH": p.Path, "CI_PROJECT_DIR": run.dir,
		"CI_PIPELINE_ID": fmt.Sprint(pl.ID), "CI_PIPELINE_SOURCE": pl.source,
		"CI_JOB_ID": fmt.Sprint(b.ID), "CI_JOB_NAME": b.Name, "CI_JOB_STAGE": b.job.Stage, "CI_JOB_URL": b.URL(),
		"CI_COMMIT_SHA": pl.SHA, "CI_COMMIT_SHORT_SHA": pl.SHA[:8], "CI_COMMIT_REF_NAME": pl.branch(),
	}
	switch {
	case pl.mergeRequest != nil:
		vars["CI_MERGE_REQUEST_IID"] = fmt.Sprint(pl.mergeRequest.IID)
	case pl.isTag:
		vars["CI_COMMIT_TAG"] = pl.Ref
	default:
		vars["CI_COMMIT_BRANCH"] = pl.Ref
	}
	predefined := maps.Clone(vars)
	for name, value := range b.script.Variables {
		vars[name] = os.Expand(value, func(ref string) string { return cmp.Or(predefined[ref], b.script.Variables[ref]) })
	}
	return each(slices.Sorted(maps.Keys(vars)), func(name string) string { return name + "=" + vars[name] })
}

// branch is the pipeline's ref, or its merge request's source branch.
func (pl *Pipeline) branch() string {
	if pl.mergeRequest != nil {
		return pl.mergeRequest.SourceBranch
	}
	return pl.Ref
}

func (run *jobRun) execute() Job {
	log, sc := run.log, run.build.script
	log.say("", "Running with gitlab-runner 19.3.0 ("+madeUpSHA(runnerName)[:8]+")")
	log.say("", "  on "+runnerName)
	log.section("prepare_executor", `Preparing the "shell" executor`, func() { log.say("", "Using Shell (sh) executor...") })
	log.section("prepare_script", "Preparing environment", func() { log.script.print("Running on runner.example.test...\n") })

	var err error
	log.section("get_sources", "Getting source from Git repository", func() { err = run.checkOut() })
	if err == nil {
		log.section("step_script", `Executing "step_script" stage of the job script`, func() { err = run.shell(slices.Concat(sc.Before, sc.Script)) })
		if len(sc.After) > 0 {
			log.section("after_script", "Running after_script", run.afterScript)
		}
	}
	log.section("cleanup_file_variables", "Cleaning up project directory and file based variables", func() {})

	var result Job
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		log.say(green, "Job succeeded")
	case exited:
		log.say(red, "ERROR: Job failed: "+err.Error()+"\n")
		result.FailureReason = "script_failure"
	default:
		log.say(red, "ERROR: Job failed (system failure): "+err.Error()+"\n")
		result.FailureReason = "runner_system_failure"
	}
	result.Trace = log.String()
	return result
}

func (run *jobRun) checkOut() error {
	pl := run.build.Pipeline
	run.log.script.print(green + "Fetching changes..." + reset + "\n")
	if _, err := runGit(run.home, "", "clone", "--quiet", "--shared", "--no-checkout", "--template=", run.origin, run.dir); err != nil {
		return err
	}
	run.log.script.print(fmt.Sprintf("%sChecking out %s as detached HEAD (ref is %s)...%s\n", green, pl.SHA[:8], pl.Ref, reset))
	_, err := runGit(run.dir, "", "checkout", "--quiet", "--detach", pl.SHA)
	return err
}

func (run *jobRun) afterScript() {
	run.log.script.print(green + "Running after script..." + reset + "\n")
	if err := run.shell(run.build.script.After); err != nil {
		run.log.say(yellow, "WARNING: after_script failed, but job will continue unaffected: "+err.Error())
	}
}

// shell runs commands in one shell, echoing each, until one fails.
func (run *jobRun) shell(commands []string) error {
	program := "if set -o | grep -q pipefail; then set -o pipefail; fi\nset -e\n"
	for _, command := range commands {
		command = strings.TrimSpace(command)
		shown, _, multiline := strings.Cut(command, "\n")
		if multiline {
			shown += " # collapsed multi-line command"
		}
		program += fmt.Sprintf("printf '%%s\\n' '%s$ %s%s'\n%s\n", green, strings.ReplaceAll(shown, "'", `'\''`), reset, command)
	}
	cmd := exec.CommandContext(run.build.Pipeline.Project.s.ctx, "sh", "-c", program)
	// One pipe for both keeps the order of the lines the same on every run.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = run.dir, run.env, run.log.script, run.log.script
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	run.log.script.end()
	if errors.Is(err, exec.ErrWaitDelay) { // the script passed, and left something running
		_ = cmd.Cancel()
		return nil
	}
	return err
}
