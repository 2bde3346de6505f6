package gitlabsim

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// occasion is something for which a pipeline may be created.
type occasion struct {
	project        *Project // where it would run
	ref, source    string
	user           *User
	commit, before *commit // before is where a pushed branch stood
	isTag          bool
	mergeRequest   *MergeRequest
	requested      bool // through the API, which pays no heed to [skip ci]
}

func (p *Project) occasion(ref string, user *User) *occasion {
	o := &occasion{project: p, ref: ref, source: "push", user: user, commit: p.tip(ref), isTag: p.tag(ref) != nil}
	if m := p.mergeRequestAt(ref); m != nil {
		o.project, o.source, o.mergeRequest = m.Source, "merge_request_event", m
	}
	return o
}

// RunPipeline runs the .gitlab-ci.yml at the tip of ref and returns when the
// pipeline has ended, or waits for a manual job. The commands really run, on this
// machine and in no sandbox, each job in a fresh checkout.
//
// The file may use stages, variables, default, workflow:rules, local includes,
// extends and !reference; a job its three scripts, rules, only, except, when,
// needs, allow_failure, tags, environment and artifacts:paths. Image, services,
// cache and the like have no effect. Anything else is an error in the configuration.
func (p *Project) RunPipeline(ref string, user *User) *Pipeline {
	pl := func() *Pipeline {
		defer p.s.lock()()
		return must(p.occasion(ref, user).start())
	}()
	pl.Wait()
	return pl
}

// Wait returns when the runner has nothing more to do for the pipeline.
func (pl *Pipeline) Wait() { pl.runs.wait(pl.Project.s) }

// Pipelines lists the project's pipelines, oldest first.
func (p *Project) Pipelines() []*Pipeline {
	defer p.s.lock()()
	return slices.Clone(p.pipelines)
}

// triggered starts what pipeline there is for an event, if the project runs any.
func (p *Project) triggered(ref string, by *User, before *commit) {
	if !p.settings.RunsPipelines {
		return
	}
	o := p.occasion(ref, by)
	if o.before = before; o.mergeRequest == nil || len(o.mergeRequest.current().commits) > 0 {
		_, _ = o.start() // nobody hears why there is none
	}
}

var skipMarker = regexp.MustCompile(`(?i)\[(ci[ _-]skip|skip[ _-]ci)\]`)

// start creates the pipeline and sets it running, or says why there is none.
func (o *occasion) start() (*Pipeline, error) {
	p := o.project
	if _, found := p.repo.file(o.commit, ciFile); !found || p.settings.BuildsAccess == "disabled" {
		return nil, configError("Missing CI config file")
	}
	add := func(option PipelineOption) *Pipeline {
		return p.addPipeline(o.ref, func(pl *Pipeline) {
			pl.commit, pl.user, pl.source, pl.mergeRequest = o.commit, o.user, o.source, o.mergeRequest
		}, option)
	}
	if !o.requested && skipMarker.MatchString(o.commit.message) {
		return add(func(pl *Pipeline) { pl.status = Skipped }), nil
	}
	_, config, err := p.readCI(o.commit)
	var jobs []*script
	if err == nil {
		jobs, err = o.choose(config)
	}
	if errors.Is(err, errFilteredOut) || errors.Is(err, errNoJobs) || err != nil && o.requested {
		return nil, err
	} else if err != nil {
		return add(YAMLErrors(err.Error())), nil
	}
	pl := add(func(pl *Pipeline) {
		for _, sc := range jobs {
			sc.Variables = o.visible(sc.Variables)
			pl.add(&Build{script: sc, job: Job{
				Name: sc.name, Stage: sc.Stage, Status: Created, AllowFailure: sc.allowedToFail(), Tags: sc.Tags,
				Environment: os.Expand(sc.Environment.Name, func(name string) string { return sc.Variables[name] }),
			}})
		}
	})
	pl.runs.add(p.s, pl.work)
	return pl, nil
}

func (p *Project) readCI(c *commit) (*mergedCI, *ciConfig, error) {
	merged, err := p.mergeCI(c)
	if err != nil {
		return nil, nil, err
	}
	config, err := merged.parse()
	return merged, config, err
}

// visible are the variables that rules see: the predefined, the file's and the project's.
func (o *occasion) visible(fromFile variables) variables {
	return layered(o.predefined(), fromFile, o.project.settings.Variables)
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]`)

func (o *occasion) predefined() variables {
	p, c, branch := o.project, o.commit, o.ref
	vars := variables{
		"CI": "true", "GITLAB_CI": "true", "CI_SERVER_URL": p.s.URL, "CI_API_V4_URL": p.s.URL + "/api/v4",
		"CI_DEFAULT_BRANCH": p.settings.DefaultBranch, "CI_PIPELINE_SOURCE": o.source,
		"CI_PROJECT_ID": fmt.Sprint(p.ID), "CI_PROJECT_PATH": p.Path, "CI_PROJECT_NAME": path.Base(p.Path), "CI_PROJECT_URL": p.URL(),
		"CI_COMMIT_SHA": c.sha, "CI_COMMIT_SHORT_SHA": c.sha[:8], "CI_COMMIT_BEFORE_SHA": shaOf(o.before),
		"CI_COMMIT_MESSAGE": c.message, "CI_COMMIT_TITLE": c.title(),
	}
	if o.user != nil {
		vars["GITLAB_USER_LOGIN"], vars["GITLAB_USER_ID"] = o.user.Username, fmt.Sprint(o.user.ID)
	}
	switch m := o.mergeRequest; {
	case m != nil:
		branch = m.SourceBranch
		for name, value := range (variables{
			"ID": fmt.Sprint(m.ID), "IID": fmt.Sprint(m.IID), "TITLE": m.title, "DRAFT": fmt.Sprint(m.draft()),
			"LABELS": strings.Join(m.labels, ","), "EVENT_TYPE": "detached", "DIFF_BASE_SHA": m.current().base.sha,
			"SOURCE_BRANCH_NAME": branch, "TARGET_BRANCH_NAME": m.target, "SOURCE_PROJECT_ID": fmt.Sprint(m.Source.ID),
			"PROJECT_ID": fmt.Sprint(m.Project.ID), "PROJECT_PATH": m.Project.Path, "PROJECT_URL": m.Project.URL(),
		}) {
			vars["CI_MERGE_REQUEST_"+name] = value
		}
	case o.isTag:
		vars["CI_COMMIT_TAG"] = o.ref
	default:
		vars["CI_COMMIT_BRANCH"] = o.ref
	}
	if open := filter(p.bySource[branch], func(m *MergeRequest) bool { return m.state == Opened }); len(open) > 0 {
		vars["CI_OPEN_MERGE_REQUESTS"] = strings.Join(each(open, func(m *MergeRequest) string { return fmt.Sprint(m.Project.Path, "!", m.IID) }), ",")
	}
	_, protected := p.protection(branch)
	vars["CI_COMMIT_REF_NAME"], vars["CI_COMMIT_REF_PROTECTED"] = branch, fmt.Sprint(protected && !o.isTag)
	vars["CI_COMMIT_REF_SLUG"] = strings.Trim(fmt.Sprintf("%.63s", notInSlug.ReplaceAllString(strings.ToLower(branch), "-")), "-")
	return vars
}

// refusal says why the user may not have this pipeline created, if so.
func (o *occasion) refusal() error {
	switch p := o.project; {
	case o.mergeRequest == nil && !o.isTag && p.repo.branches[o.ref] == nil:
		return configError("Reference not found")
	case !updateJobs(p, o.user):
		return configError("Insufficient permissions to create a new pipeline")
	case o.mergeRequest == nil && !o.isTag && !p.updateBranch(o.user, o.ref):
		return invalidConfig("You do not have sufficient permission to run a pipeline on '%s'.", o.ref)
	}
	return nil
}
