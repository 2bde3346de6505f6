package signatures

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// suspect returns the index of the line that best states the cause, or -1 if there are no lines.
func (x *excerpt) suspect() int {
	best := x.end
	for i, l := range x.lines {
		if l.rank != endingRank && (l.rank < x.lines[best].rank || x.lines[best].rank == endingRank) {
			best = i
		}
	}
	return best
}

// located returns the place in the project that the best suspect, or a line next to it, names.
func (x *excerpt) located() (evidence.Location, bool) {
	i := x.suspect()
	if i < 0 || !x.lines[i].leads() || tolerated().match(x.lines[i]) {
		return evidence.Location{}, false
	}
	for _, l := range x.around(i, closeReach) {
		for _, at := range x.locations {
			if at.Line > 0 && inProject(at.Path) && strings.Contains(l.text, path.Base(at.Path)) {
				return at, true
			}
		}
	}
	return evidence.Location{}, false
}

func inProject(file string) bool {
	return !path.IsAbs(file) && !slices.ContainsFunc(strings.Split(file, "/"), func(folder string) bool {
		return slices.Contains([]string{"..", "node_modules", "site-packages", "vendor", ".cargo"}, folder)
	})
}

// runnerFailure is the diagnosis for a failure in one of the runner's own steps.
func (x *excerpt) runnerFailure(step string) Diagnosis {
	d := Diagnosis{Owner: Infrastructure, Category: Runner, Summary: "The runner failed while " + step, Advice: Advice{
		Developer:      []string{"Retry the job: this step is the runner's, not the script's."},
		Infrastructure: []string{"Read the runner's own log for the time of this job."},
	}}
	if i := x.suspect(); i >= 0 {
		d.Line = x.lines[i].source
		d.Summary += ": " + quotable(x.lines[i].text)
	}
	d.Summary += "."
	return d
}

// unmatched is the diagnosis when no signature matches a line. It goes by where
// the best suspect points, and by purpose, the signature of the failing command, which may be nil.
func (x *excerpt) unmatched(purpose *signature) Diagnosis {
	i := x.suspect()
	if i < 0 && purpose == nil {
		return Diagnosis{Owner: Unknown, Category: Unclassified, Summary: "The log holds no output that could show a cause.",
			Advice: Advice{Developer: []string{"Retry the job to get a fresh log."}}}
	}
	v := x.commonValues()
	at, located := x.located()
	d := Diagnosis{Owner: Unknown, Category: Unclassified}
	switch {
	case purpose != nil:
		d = purpose.describe(v)
	case located:
		d.Summary = v.fill("The job failed on an error in the project: {suspect}.")
		d.Advice.Developer = v.fillEach([]string{"Check the fix locally[ with `{command}`]."})
	default:
		d.Summary = v.fill("The job failed with: {suspect}.")
		if v[suspectValue] == "" {
			d.Summary = v.fill("The job failed[ in `{command}`], and no line of the log says why.")
		}
		d.Advice.Developer = v.fillEach([]string{"Run the failing command locally[ (`{command}`)]; if it passes there, retry the job."})
	}
	if !located && !x.gaveUp() {
		d.Owner = Unknown
	}
	if located {
		if purpose == nil && strings.HasPrefix(strings.TrimPrefix(x.lines[i].text, "./"), at.Path) {
			d.Category = Build // a compiler's form, in whatever language
		}
		d.Owner = Developer
		d.Advice.Developer = append([]string{fmt.Sprintf("Start at line %d of %s.", at.Line, quotable(at.Path))}, d.Advice.Developer[:min(1, len(d.Advice.Developer))]...)
	}
	if i >= 0 {
		d.Line = x.lines[i].source
	}
	if d.Owner == Developer && x.soundsEnvironmental() {
		return verdict{doubt: thin}.qualify(d)
	}
	return d
}

// gaveUp reports whether the command ended by its own verdict, and was not cut off.
func (x *excerpt) gaveUp() bool {
	return slices.ContainsFunc(x.lines, func(l line) bool { return l.leads() && !tolerated().match(l) || ordinaryExit().match(l) })
}

// ordinaryExit is a closing line with an exit code below those of signals.
var ordinaryExit = lazily(`\bexit(?:ed with| code| status) [1-9]\d?\b`)

// category narrows the category of f by what else is known. A form that many
// tools share says less than the command that printed it, and a script that
// fails inside an image build is mended in the Dockerfile.
func category(f *finding, findings []*finding, purpose *signature) Category {
	var meant Category
	if purpose != nil {
		meant = purpose.Category
	}
	shared := f.Role.rank() >= hint.rank() && f.Owner == Developer
	switch {
	case f.own():
		return f.Category
	case f.Category == Script && (meant == DockerBuild || slices.ContainsFunc(findings, func(g *finding) bool { return g.Category == DockerBuild })):
		return DockerBuild
	case shared && f.Category == Script:
		if end := first(findings, func(g *finding) bool { return g.Role == symptom && g.Category == Test }); end != nil {
			return Test
		}
		return cmp.Or(meant, Script)
	case shared && f.Category.checksSource() && meant.checksSource() && meant != Build:
		return meant
	default:
		return f.Category
	}
}
