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
	d, v := Diagnosis{Owner: Unknown, Category: Unclassified}, x.commonValues()
	at, located := x.located()
	switch {
	case purpose != nil:
		d = purpose.describe(v)
	case located:
		d.Category, d.Summary = Script, v.fill("The job failed on an error in the project[: {suspect}].")
		if compiling().match(x.lines[x.suspect()]) {
			d.Category = Build
		}
		d.Advice.Developer = []string{v.fill("Check the fix locally[ with `{command}`].")}
	case len(x.lines) == 0:
		d.Summary, d.Advice.Developer = "The log holds no output that could show a cause.", []string{"Retry the job to get a fresh log."}
	default:
		d.Summary = v.fill("The job failed with: {suspect}.")
		if v[suspectValue] == "" {
			d.Summary = v.fill("The job failed[ in `{command}`], and no line of the log says why.")
		}
		d.Advice.Developer = []string{v.fill("Run the failing command locally[ (`{command}`)]; if it passes there, retry the job.")}
	}
	if i := x.suspect(); i >= 0 {
		d.Line = x.lines[i].source
	}
	switch {
	case purpose != nil && purpose.Owner != Developer:
		return d
	case located:
		d.Owner, d.Advice = Developer, d.Advice.startingWith(fmt.Sprintf("Start at line %d of %s.", at.Line, quotable(at.Path)))
	case !x.gaveUp(d.Category):
		d.Owner = Unknown
	}
	if d.Owner == Developer && x.soundsEnvironmental() {
		return verdict{doubt: thin}.qualify(d)
	}
	return d
}

var (
	// compiling is a compiler's form, in whatever language, or its vocabulary.
	compiling = lazily(`^\S+\.\w+[:(]\d|(?i:syntax|compil|undeclared)`)
	// ordinaryExit is a closing line with an exit code below those of signals.
	ordinaryExit = lazily(`\bexit(?:ed with| code| status) [1-9]\d?\b`)
)

// gaveUp reports whether a command of this category failed by its own verdict,
// and was not cut off. Checkers may do that with no more than their exit code.
func (x *excerpt) gaveUp(c Category) bool {
	return slices.ContainsFunc(x.lines, func(l line) bool {
		return l.leads() && !l.aside && !tolerated().match(l) && !bareExit().match(l) || c != Build && ordinaryExit().match(l)
	})
}

// startingWith puts a step before the developer's first.
func (a Advice) startingWith(step string) Advice {
	a.Developer = append([]string{step}, a.Developer[:min(maxSteps-1, len(a.Developer))]...)
	return a
}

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
