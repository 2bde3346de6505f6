package signatures

import (
	"fmt"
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
	case v.finding != nil && (byRunner || !x.overtaken(v)):
		if byRunner && v.doubt != conflict { // the runner has no services, and survives nothing
			v.doubt = sure
		}
		if v.rival != nil {
			x.addDetails(v.rival)
		}
		d := x.diagnosis(v.finding)
		d.Category = category(v.finding, findings, c.forCommand(x.command))
		return v.qualify(d)
	case inRunnerStep:
		return x.runnerFailure(step)
	case len(x.lines) == 0 && x.command.text == "" && reason != nil:
		return reason.describe(nil)
	}
	d := x.unmatched(c.forCommand(x.command))
	if reason == nil && failureReason != "" && d.Owner == Unknown {
		d.Summary = fmt.Sprintf("GitLab failed the job with the reason %q.", quotable(failureReason))
	}
	return d
}

func (c *Catalogue) forReason(reason string) *signature {
	for _, e := range c.entries {
		if slices.Contains(e.reasons, reason) {
			return e.signature()
		}
	}
	return nil
}

func (c *Catalogue) forCommand(command line) *signature {
	for _, e := range c.entries {
		if e.command.match(command) {
			return e.signature()
		}
	}
	return nil
}

// canExplainRunner reports whether f may stand for a failure outside the script.
func (f *finding) canExplainRunner() bool {
	return f.own() || f.Role == root || f.Owner == Infrastructure || f.Category == CIConfig || f.Category == Runner || f.Category == Registry
}

// overtaken reports whether v rests on a fault that the job survived, while the best suspect tells another story.
func (x *excerpt) overtaken(v verdict) bool {
	_, located := x.located()
	return v.doubt == survived && (located || v.line.aside || x.distance(v.at, x.suspect()) > near)
}

// refines reports whether the log tells GitLab's story in more detail.
func (v verdict) refines(reason *signature) bool {
	return v.finding != nil && v.doubt != survived && v.Role != symptom && (reason.Category == Runner || reason.Category == v.Category)
}

// qualify takes the owner away from a diagnosis that is in doubt, and says why.
func (v verdict) qualify(d Diagnosis) Diagnosis {
	const retryOnce = "Retry once: if the job fails the same way, the cause is more likely in the change."
	switch v.doubt {
	case sure:
		return d
	case localHost:
		d.Advice = Advice{Developer: []string{
			"This address is the job's own or one of its services: check that the service is listed under services:, is reached by its alias, and is up before it is used.",
		}}
	case conflict:
		d.Summary = fmt.Sprintf("%s, but %s", strings.TrimSuffix(d.Summary, "."), lowerFirst(v.rival.describe(v.rival.values).Summary))
		d.Advice = Advice{Developer: []string{retryOnce}, Infrastructure: v.rival.values.fillEach(v.rival.Advice.Infrastructure)}
	case survived:
		d.Summary = strings.TrimSuffix(d.Summary, ".") + ", though the job may have failed for another reason."
	case thin:
		d.Advice = d.Advice.startingWith(retryOnce)
	}
	d.Owner = Unknown
	return d
}

// lowerFirst makes a sentence that starts with an article fit after a comma.
func lowerFirst(sentence string) string {
	if word, rest, _ := strings.Cut(sentence, " "); word == "The" || word == "A" || word == "An" {
		return strings.ToLower(word) + " " + rest
	}
	return sentence
}
