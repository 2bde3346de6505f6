package gitlabsim

import "cmp"

func lintFields() rules {
	return rules{"content_ref": text, "dry_run": boolean, "dry_run_ref": text, "include_jobs": boolean}
}

// lintCI answers 200 for a configuration that is not valid, too. A dry run is
// that of a push, so it takes the right to run a pipeline on dry_run_ref, and leaves out jobs for merge requests.
func lintCI(r *request) *reply {
	p, c := r.project, r.revision("content_ref")
	if len(p.repo.branches) == 0 {
		return notFound("Repository")
	} else if c == nil {
		return notFound("Commit")
	}
	merged, jobs, err := r.lint(c)
	o := object{"valid": err == nil, "errors": []string{}, "warnings": []string{}, "merged_yaml": nil, "includes": nil}
	if err != nil {
		o["errors"] = []string{err.Error()}
	}
	if merged != nil {
		o["merged_yaml"], o["includes"] = merged.text(), each(merged.included, func(name string) object {
			return object{
				"type": "local", "location": name, "context_project": p.Path, "context_sha": c.sha, "extra": object{},
				"blob": p.URL() + "/-/blob/" + c.sha + "/" + name, "raw": p.URL() + "/-/raw/" + c.sha + "/" + name,
			}
		})
	}
	if r.flag("include_jobs") {
		o["jobs"] = each(jobs, (*script).json)
	}
	return ok(o)
}

func (r *request) lint(c *commit) (*mergedCI, []*script, error) {
	p := r.project
	push := p.occasion(cmp.Or(r.text("dry_run_ref"), p.settings.DefaultBranch), r.user)
	if r.flag("dry_run") {
		if err := push.refusal(); err != nil {
			return nil, nil, err
		}
	} else if must(p.repo.git("for-each-ref", "--count=1", "--contains", c.sha, "refs/heads", "refs/tags")) == "" {
		return nil, nil, configError("Could not validate configuration. The configuration originates from an external project or a commit not associated with a Git reference (a detached commit)")
	}
	merged, config, err := p.readCI(c)
	if err != nil {
		return merged, nil, err
	}
	if !r.flag("dry_run") {
		return merged, config.jobs, nil
	}
	jobs, err := push.choose(config)
	return merged, jobs, err
}

func (sc *script) json() object {
	return object{
		"name": sc.name, "stage": sc.Stage, "when": sc.When, "environment": orNull(sc.Environment.Name),
		"allow_failure": sc.allowedToFail() || sc.AllowFailure == nil && sc.Rules == nil && sc.When == Manual,
		"before_script": append([]string{}, sc.Before...), "script": sc.Script, "after_script": append([]string{}, sc.After...),
		"tag_list": append([]string{}, sc.Tags...),
	}
}
