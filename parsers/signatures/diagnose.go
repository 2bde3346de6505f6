package signatures

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// runnerSteps are the sections in which the runner works and the script does not.
var runnerSteps = map[string]string{
	"resolve_secrets":             "fetching the job's secrets",
	"prepare_executor":            "preparing the executor",
	"prepare_script":              "preparing the environment",
	"get_sources":                 "fetching the sources",
	"restore_cache":               "restoring the cache",
	"download_artifacts":          "downloading artifacts",
	"archive_cache":               "saving the cache",
	"upload_artifacts_on_success": "uploading artifacts",
}

// Diagnose says why a job failed. The failure reason is GitLab's, and may be
// empty or one that Pitcrew has never seen.
func (c *Catalogue) Diagnose(report evidence.Report, failureReason string) Diagnosis {
	failureReason = normalised(failureReason)
	reason := c.forReason(failureReason)
	decisive := reason != nil && reason.Role != symptom
	step, inRunnerStep := runnerSteps[report.Section]
	byRunner := inRunnerStep || decisive && reason.Category == Runner || strings.Contains(report.Ending, "(system failure)")

	x := newExcerpt(report)
	findings := slices.DeleteFunc(c.findings(x), func(f *finding) bool {
		return report.Succeeded || byRunner && !f.canExplainRunner()
	})
	v := x.decide(findings)
	switch {
	case decisive && !v.refines(reason):
		return reason.describe(nil)
	case report.Succeeded:
		return Diagnosis{Owner: Unknown, Category: Unclassified, Summary: "The log ends in success and shows no failure."}
	case v.finding != nil && (byRunner || v.Role != symptom || !x.locates(report.Locations)):
		return v.qualify(x.diagnosis(v.finding, report.Locations), byRunner)
	case inRunnerStep:
		return x.runnerFailure(step)
	case len(x.lines) == 0 && reason != nil:
		return reason.describe(nil)
	case reason == nil && failureReason != "" && !x.locates(report.Locations):
		d := x.unmatched(nil)
		d.Summary = fmt.Sprintf("GitLab failed the job with the reason %q.", quotable(failureReason))
		return d
	default:
		return x.unmatched(report.Locations)
	}
}

func (c *Catalogue) forReason(reason string) *signature {
	if reason == "" {
		return nil
	}
	for _, e := range c.entries {
		if len(e.match) == 0 && slices.ContainsFunc(e.signature().Reasons, func(r string) bool { return normalised(r) == reason }) {
			return e.signature()
		}
	}
	return nil
}

// canExplainRunner reports whether f may stand for a failure outside the script.
func (f *finding) canExplainRunner() bool {
	return f.own || f.Role == root || f.Owner == Infrastructure || f.Category == CIConfig || f.Category == Runner || f.Category == Registry
}

// refines reports whether the log tells GitLab's story in more detail.
func (v verdict) refines(reason *signature) bool {
	return v.finding != nil && v.doubt != survived && v.Role != symptom && (reason.Category == Runner || reason.Category == v.Category)
}

// qualify takes the owner away from a diagnosis that is in doubt, and says why.
func (v verdict) qualify(d Diagnosis, byRunner bool) Diagnosis {
	if v.doubt == sure || byRunner && v.doubt != conflict {
		return d
	}
	d.Owner = Unknown
	switch v.doubt {
	case localHost:
		d.Advice = Advice{Developer: []string{
			"This address is the job's own or one of its services: check that the service is listed under services:, is reached by its alias, and is up before it is used.",
		}}
	case conflict:
		d.Summary = strings.TrimSuffix(d.Summary, ".") + ", but the log also says: " + quotable(v.rival.line.text) + "."
		d.Advice = Advice{
			Developer:      []string{"Retry once: if the job fails the same way, the cause is more likely in the change."},
			Infrastructure: v.rival.values.fillEach(v.rival.Advice.Infrastructure),
		}
	case survived:
		d.Summary = strings.TrimSuffix(d.Summary, ".") + ", though the job may have failed for another reason."
	}
	return d
}

// suspect returns the line that best states the cause, if there is any line.
func (x *excerpt) suspect() (line, bool) {
	var best line
	for i, l := range x.lines {
		if i == 0 || l.rank != endingRank && l.rank <= best.rank {
			best = l
		}
	}
	return best, len(x.lines) > 0
}

// located returns the place in the project that the best suspect names.
func (x *excerpt) located(locations []evidence.Location) (evidence.Location, bool) {
	if suspect, ok := x.suspect(); ok && suspect.rank != unranked && !tolerated.MatchString(suspect.text) {
		for _, l := range locations {
			if l.Line > 0 && inProject(l.Path) && strings.Contains(suspect.text, path.Base(l.Path)) {
				return l, true
			}
		}
	}
	return evidence.Location{}, false
}

func (x *excerpt) locates(locations []evidence.Location) bool {
	_, ok := x.located(locations)
	return ok
}

func inProject(file string) bool {
	return !path.IsAbs(file) && !slices.ContainsFunc(strings.Split(file, "/"), func(folder string) bool {
		return slices.Contains([]string{"..", "node_modules", "site-packages", "vendor", ".cargo"}, folder)
	})
}

func (x *excerpt) runnerFailure(step string) Diagnosis {
	d := Diagnosis{Owner: Infrastructure, Category: Runner, Summary: "The runner failed while " + step, Advice: Advice{
		Developer:      []string{"Retry the job: this step is the runner's, not the script's."},
		Infrastructure: []string{"Read the runner's own log for the time of this job."},
	}}
	if suspect, ok := x.suspect(); ok {
		d.Line = suspect.source
		d.Summary += ": " + quotable(suspect.text)
	}
	d.Summary += "."
	return d
}

// unmatched is the diagnosis when no signature says more than the best suspect.
func (x *excerpt) unmatched(locations []evidence.Location) Diagnosis {
	d := Diagnosis{Owner: Unknown, Category: Unclassified}
	suspect, ok := x.suspect()
	if !ok {
		d.Summary = "The log holds no output that could show a cause."
		d.Advice.Developer = []string{"Retry the job to get a fresh log."}
		return d
	}
	d.Line = suspect.source
	if at, ok := x.located(locations); ok {
		d.Owner = Developer
		d.Summary = "The job failed on an error in the project: " + quotable(suspect.text) + "."
		d.Advice.Developer = []string{fmt.Sprintf("Look at line %d of %s, and run the failing command locally.", at.Line, quotable(at.Path))}
		return d
	}
	d.Summary = "The cause is not one that the rules know; the likeliest line is: " + quotable(suspect.text) + "."
	d.Advice.Developer = []string{"Run the failing command locally: if it passes there, retry the job."}
	return d
}
