package gitlabsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const runnerName = "shell-runner"

// jobRun holds what a job needs while it runs outside the lock.
type jobRun struct {
	ctx               context.Context // ends when the job is canceled
	build             *Build
	origin, home, dir string
	env               []string
	inherited         Files // the artifacts of the jobs before it
	log               *jobLog
}

func newJobRun(b *Build, earlier []*Build) *jobRun {
	p := b.Pipeline.Project
	run := &jobRun{build: b, origin: p.repo.dir, home: p.s.tempDir(), inherited: Files{}, log: newJobLog(p.s.Now)}
	run.ctx, b.stop = context.WithCancel(p.s.ctx)
	run.dir = filepath.Join(run.home, "builds", p.Path)
	run.env = run.environment()
	for _, other := range earlier {
		maps.Copy(run.inherited, other.job.Artifacts)
	}
	return run
}

// environment has nothing of this process but its PATH and Go's caches.
func (run *jobRun) environment() []string {
	b, pl := run.build, run.build.Pipeline
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = run.home
	}
	machine := variables{
		"PATH": os.Getenv("PATH"), "HOME": run.home, "GOTOOLCHAIN": "local", "GOPROXY": "off",
		"GOCACHE":    cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")),
		"GOMODCACHE": cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(cmp.Or(build.Default.GOPATH, run.home), "pkg", "mod")),

		"CI_PROJECT_DIR": run.dir, "CI_PIPELINE_ID": fmt.Sprint(pl.ID), "CI_PIPELINE_URL": pl.URL(),
		"CI_JOB_ID": fmt.Sprint(b.ID), "CI_JOB_NAME": b.Name, "CI_JOB_STAGE": b.job.Stage, "CI_JOB_URL": b.URL(),
	}
	vars := maps.Clone(machine)
	for name, value := range b.script.Variables {
		if vars[name] = value; !strings.HasPrefix(name, "CI_") {
			vars[name] = os.Expand(value, func(ref string) string { return cmp.Or(machine[ref], b.script.Variables[ref]) })
		}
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
	log.section("get_sources", "Getting source from Git repository", func() { err = cmp.Or(run.checkOut(), run.unpackArtifacts()) })
	if err == nil {
		log.section("step_script", `Executing "step_script" stage of the job script`, func() { err = run.shell(slices.Concat(sc.Before, sc.Script)) })
		if len(sc.After) > 0 {
			log.section("after_script", "Running after_script", run.afterScript)
		}
	}
	log.section("cleanup_file_variables", "Cleaning up project directory and file based variables", func() {})

	result := Job{Artifacts: run.packArtifacts(err == nil)}
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		log.say(green, "Job succeeded")
	case run.ctx.Err() != nil:
		log.say(red, "ERROR: Job failed: canceled\n")
		result.Status = Canceled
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
	program := []string{"if set -o | grep -q pipefail; then set -o pipefail; fi", "set -e"}
	for _, command := range commands {
		command = strings.TrimSpace(command)
		shown, _, multiline := strings.Cut(command, "\n")
		if multiline {
			shown += " # collapsed multi-line command"
		}
		program = append(program, fmt.Sprintf("printf '%%s\\n' '%s$ %s%s'", green, strings.ReplaceAll(shown, "'", `'\''`), reset), command)
	}
	cmd := exec.CommandContext(run.ctx, "sh", "-c", strings.Join(program, "\n"))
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
