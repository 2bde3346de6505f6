package gitlabsim

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"
)

const (
	maxPatchBytes      = 200 << 10
	collapsePatchBytes = maxPatchBytes / 10
	maxDiffFiles       = 1000
	maxDiffLines       = 50_000
)

// change is one file of a diff.
type change struct {
	oldPath, newPath, oldMode, newMode string
	kind                               byte // git's letter: A, D, M, R or T
	patch                              string
}

func (g *repository) diff(from, to string) []change {
	out := must(g.git("diff-tree", "-r", "-z", "--find-renames", "--raw", "--patch", from, to))
	if out == "" {
		return nil
	}
	list, text, _ := strings.Cut(out, "\x00\x00")
	fields, patches := strings.Split(list, "\x00"), strings.Split(strings.TrimSuffix(text, "\n"), "\ndiff --git ")
	var changes []change
	for ; len(fields) > 0; patches = patches[1:] {
		meta := strings.Fields(fields[0][1:]) // ":old-mode new-mode old-id new-id kind"
		c := change{fields[1], fields[1], meta[0], meta[1], meta[4][0], patches[0] + "\n"}
		switch fields = fields[2:]; c.kind {
		case 'R':
			c.newPath, fields = fields[0], fields[1:]
		case 'T': // git shows a file that became a link as removed and then added
			patches = patches[1:]
			c.patch = patches[0] + "\n"
		}
		changes = append(changes, c)
	}
	return changes
}

// withinLimits drops the files past those that GitLab stores of one diff.
func withinLimits(changes []change) (kept []change, overflow bool) {
	lines := 0
	for i, c := range changes {
		if len(c.patch) <= maxPatchBytes {
			lines += strings.Count(c.patch, "\n")
		}
		if i == maxDiffFiles || lines > maxDiffLines {
			return changes[:i], true
		}
	}
	return changes, false
}

// diffLine is a line of a hunk. Both counters run on every line, whichever side it is on.
type diffLine struct {
	sign     byte // '+', '-' or ' '
	old, new int
}

func (c change) lines() []diffLine {
	var lines []diffLine
	var at diffLine
	for text := range strings.Lines(c.patch) {
		if strings.HasPrefix(text, "@@ ") {
			fields := strings.Fields(text)
			must(fmt.Sscanf(fields[1], "-%d", &at.old))
			must(fmt.Sscanf(fields[2], "+%d", &at.new))
			at.sign = '@'
		} else if at.sign != 0 && text[0] != '\\' {
			at.sign = text[0]
			lines = append(lines, at)
			if at.sign != '+' {
				at.old++
			}
			if at.sign != '-' {
				at.new++
			}
		}
	}
	return lines
}

// numbers are those by which a position names the line: 0 for a side that it is not on.
func (l diffLine) numbers() (oldLine, newLine int) {
	switch l.sign {
	case '+':
		return 0, l.new
	case '-':
		return l.old, 0
	}
	return l.old, l.new
}

func (c change) lineCode(l diffLine) string {
	return fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(c.newPath)), l.old, l.new)
}

// follow says where a line of a file is after the changes, if it is still there. Line 0 stays 0.
func follow(changes []change, path string, line int) (newPath string, newLine int, survives bool) {
	i := slices.IndexFunc(changes, func(c change) bool { return c.oldPath == path })
	if i < 0 {
		return path, line, true
	}
	newLine = line
	for _, l := range changes[i].lines() {
		switch {
		case line == 0 || l.old > line:
		case l.sign == '+':
			newLine++
		case l.sign == '-' && l.old == line:
			return "", 0, false
		case l.sign == '-':
			newLine--
		}
	}
	return changes[i].newPath, newLine, true
}

// diffJSON renders a change; above limit bytes its text is left out.
func (r *request) diffJSON(limit int) func(change) object {
	start := "\n@@ "
	if r.flag("unidiff") {
		start = "\n--- "
	}
	return func(c change) object {
		var diff string
		if i := max(strings.Index(c.patch, start), strings.Index(c.patch, "\nBinary files ")); i >= 0 {
			diff = c.patch[i+1:]
		}
		size := len(diff)
		if size > limit {
			diff = ""
		}
		mode := strings.NewReplacer("000000", "0").Replace
		o := object{
			"old_path": c.oldPath, "new_path": c.newPath, "a_mode": mode(c.oldMode), "b_mode": mode(c.newMode), "diff": diff,
			"new_file": c.kind == 'A', "renamed_file": c.kind == 'R', "deleted_file": c.kind == 'D', "generated_file": false,
		}
		if r.s.since(18, 4) {
			o["collapsed"], o["too_large"] = size > limit && size <= maxPatchBytes, size > maxPatchBytes
		}
		return o
	}
}
