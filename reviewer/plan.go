package reviewer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/parsers/diff"
)

// The most that each of the lower tiers takes.
const (
	trivialLines = 10
	liteLines    = 100
	tierFiles    = 20
)

const (
	bytesPerToken = 4
	// partFiles keeps the answer short that sums up each file of a part.
	partFiles = 25
	// maxParts is far above what a person reviews: 5,000 files, or 20 MB of diff.
	maxParts = 200
)

// generalCheck reviews alone, at the lowest tier and in a quick review.
const generalCheck = "general"

// A part is as much of the diff as goes into one request.
type part []diff.File

func (p part) size() (size int) {
	for _, f := range p {
		size += f.Size()
	}
	return size
}

func (p part) has(path string) bool {
	return slices.ContainsFunc(p, func(f diff.File) bool { return f.Path == path })
}

func (w *work) pickTier() {
	depth := cmp.Or(w.change.Depth, w.policy.Depth)
	w.report.Tier, w.report.Quick, w.report.Threshold = depth, depth == config.Quick, w.policy.Threshold
	if depth == config.Auto || depth == config.Quick {
		w.report.Tier = w.tier()
	}
}

// fresh returns what there is for a model to read.
func (w *work) fresh() (diffs []diff.File) {
	for _, f := range w.files {
		if f.Status == Planned {
			diffs = append(diffs, f.fresh)
		}
	}
	return diffs
}

// plan cuts what is fresh into parts, along the cohorts, and picks the checks.
func (w *work) plan() {
	var fresh []diff.File
	for _, cohort := range w.report.Cohorts {
		for _, name := range cohort.Files {
			if f := w.byPath[name]; f.Status == Planned {
				fresh = append(fresh, f.fresh)
			}
		}
	}
	w.parts = split(fresh, w.settings.PartTokens*bytesPerToken, w.report.Cohorts)
	if len(w.parts) > maxParts {
		for _, p := range w.parts[maxParts:] {
			w.fail(p, errors.New("the change is too large"))
		}
		w.gap("The change is too large: only %d of its %d parts were read. Split it, or list what needs no review in review.ignore.", maxParts, len(w.parts))
		w.parts = w.parts[:maxParts]
	}
	for _, name := range w.policy.SkipChecks {
		named := func(other string) bool { return strings.EqualFold(other, name) }
		if !slices.ContainsFunc(w.policy.checks, func(c Check) bool { return named(c.Name) }) && !slices.ContainsFunc(scans, func(s scan) bool { return named(s.name) }) {
			w.note("review.skip_checks names %q, but there is no such check.", name)
		}
	}
	w.pickChecks()
}

// tier goes by what there is to read now: a small push to a large change is a small review.
func (w *work) tier() config.Depth {
	lines, files := 0, 0
	for _, f := range w.files {
		if f.Status == Skipped || f.Status == Reviewed {
			continue
		}
		// A file that a model has no need to read still counts in a first review.
		if f.Status == Planned || w.previous.Head == "" {
			if w.policy.sensitive(f.Path) || f.raw.OldPath != f.Path && w.policy.sensitive(f.raw.OldPath) {
				return config.Full
			}
			lines, files = lines+f.freshLines, files+1
		}
	}
	switch {
	case files == 0 && w.previous.Tier != "":
		return w.previous.Tier
	case files > tierFiles || lines > liteLines:
		return config.Full
	case lines > trivialLines:
		return config.Lite
	}
	return config.Trivial
}

// split fills parts of at most size with files, which are in the order of their cohorts.
// A cohort that fits into one part is not divided.
func split(files []diff.File, size int, cohorts []Cohort) (parts []part) {
	cohortOf := map[string]int{}
	for i, cohort := range cohorts {
		for _, name := range cohort.Files {
			cohortOf[name] = i
		}
	}
	room := 0
	place := func(p part) {
		if len(parts) == 0 || p.size() > room || len(parts[len(parts)-1])+len(p) > partFiles {
			parts, room = append(parts, nil), size
		}
		parts[len(parts)-1], room = append(parts[len(parts)-1], p...), room-p.size()
	}
	for len(files) > 0 {
		n := 1
		for n < len(files) && cohortOf[files[n].Path] == cohortOf[files[0].Path] {
			n++
		}
		if cohort := part(files[:n]); n <= partFiles && cohort.size() <= size {
			place(cohort)
		} else {
			for _, f := range cohort {
				for _, piece := range f.Split(size) {
					place(part{piece})
				}
			}
		}
		files = files[n:]
	}
	return parts
}

// pickChecks lists the checks of this review, and why any other of its tier is left out.
func (w *work) pickChecks() {
	w.checks, w.report.Checks = nil, nil
	for _, s := range scans {
		if !w.skips(s.name) {
			w.report.Checks = append(w.report.Checks, CheckResult{Name: s.name, Status: Planned})
		}
	}
	for _, c := range w.policy.checks {
		inTier := slices.Contains(c.Tiers, w.report.Tier)
		if w.report.Quick && (c.builtIn || c.Name == generalCheck) {
			inTier = c.Name == generalCheck
		}
		if !inTier && c.fault == nil {
			continue
		}
		result := CheckResult{Name: c.Name, Status: Skipped, Reason: w.whyNot(c)}
		switch {
		case c.fault != nil && !w.skips(c.Name):
			result.Status, result.Reason = Failed, c.fault.Error()
			w.gap("The check %s cannot be read: %v.", c.Name, c.fault)
		case result.Reason == "":
			result.Status, w.checks = Planned, append(w.checks, c)
		}
		w.report.Checks = append(w.report.Checks, result)
	}
}

func (w *work) skips(check string) bool {
	return slices.ContainsFunc(w.policy.SkipChecks, func(name string) bool { return strings.EqualFold(name, check) })
}

// whyNot says why a check has nothing to do in this review, or returns "".
func (w *work) whyNot(c Check) string {
	switch {
	case w.skips(c.Name):
		return "listed in review.skip_checks"
	case len(w.parts) == 0:
		return "nothing new to read"
	case c.Needs == needsInstructions && len(w.policy.instructions) == 0:
		return "there are no instructions"
	case c.Needs == needsAgentsFile && !w.policy.hasAgents && !slices.ContainsFunc(w.files, isAgentsFile):
		return "there is no AGENTS.md"
	case !slices.ContainsFunc(w.parts, c.reads):
		return "no changed file is among its paths"
	case !slices.ContainsFunc(w.parts, func(p part) bool { return w.bears(c, p) }):
		return cmp.Or(w.sifted[c.Name].foreign, "not relevant to any changed file")
	}
	return ""
}

func isAgentsFile(f *file) bool { return strings.EqualFold(path.Base(f.Path), "agents.md") }

// reads reports whether a check has anything to look at in a part.
func (c Check) reads(p part) bool {
	return len(c.Paths) == 0 || slices.ContainsFunc(p, func(f diff.File) bool { return c.Paths.Match(f.Path) })
}

// bears is reads, for what the filters have left of a criterion.
func (w *work) bears(c Check, p part) bool {
	if s := w.sifted[c.Name]; s != nil {
		return slices.ContainsFunc(p, func(f diff.File) bool { return s.files[f.Path] })
	}
	return c.reads(p)
}

// fail marks the files of a part that was not reviewed in full.
func (w *work) fail(p part, err error) {
	for _, piece := range p {
		if f := w.byPath[piece.Path]; f.Status != Failed {
			f.Status, f.Reason = Failed, w.redactor.Text(fmt.Sprint(err))
		}
	}
}
