package gitlabsim

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// position is the place of a thread on the diff.
type position struct {
	base, start, head string
	kind              string // "text" or "file"
	oldPath, newPath  string
	oldLine, newLine  int        // 0 for a side that the line is not on
	span              []rangeEnd // none, or the start and the end
	outdated          bool       // a push changed its line, so it stays with its version
}

type rangeEnd struct {
	code, side       string
	oldLine, newLine int
}

var rangeEnds = []string{"start", "end"}

func positionFields() rules {
	fields := rules{
		"position[base_sha]": text, "position[start_sha]": text, "position[head_sha]": text, "position[position_type]": oneOf("text", "file"),
		"position[old_path]": text, "position[new_path]": text, "position[old_line]": number, "position[new_line]": number,
	}
	for _, end := range rangeEnds {
		for name, r := range (rules{"line_code": text, "type": text, "old_line": number, "new_line": number}) {
			fields[rangeField(end, name)] = r
		}
	}
	return fields
}

func rangeField(end, name string) string { return "position[line_range][" + end + "][" + name + "]" }

func (r *request) hasPrefix(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.params)), func(name string) bool { return strings.HasPrefix(name, prefix) })
}

// position reads the request's position, which may be absent.
func (r *request) position() (at *position, refusal *reply) {
	if !r.hasPrefix("position[") {
		return nil, nil
	}
	for _, name := range []string{"base_sha", "start_sha", "head_sha", "position_type"} {
		if !r.params.Has("position[" + name + "]") {
			return nil, badParams("position[" + name + "] is missing")
		}
	}
	at = &position{
		base: r.text("position[base_sha]"), start: r.text("position[start_sha]"), head: r.text("position[head_sha]"),
		kind: r.text("position[position_type]"), oldPath: r.text("position[old_path]"), newPath: r.text("position[new_path]"),
		oldLine: r.number("position[old_line]"), newLine: r.number("position[new_line]"),
	}
	if r.hasPrefix("position[line_range]") {
		at.span = each(rangeEnds, func(end string) rangeEnd {
			return rangeEnd{
				r.text(rangeField(end, "line_code")), r.text(rangeField(end, "type")),
				r.number(rangeField(end, "old_line")), r.number(rangeField(end, "new_line")),
			}
		})
	}
	return at, nil
}

// checkPosition refuses a position that is not on a line of one of the diff's
// versions. GitLab stores a wrong range, and then shows the thread in the wrong
// place; the simulator refuses that too. Like many releases, it takes no line numbers in a range.
func (m *MergeRequest) checkPosition(at *position) *reply {
	v := first(m.versions, func(v *version) bool {
		return v.base.sha == at.base && v.start.sha == at.start && v.head.sha == at.head
	})
	if v == nil { // GitLab has no clean answer to this
		return refuse(http.StatusInternalServerError, "500 Internal Server Error")
	}
	noLine := badRequest(`Note {:line_code=>["can't be blank", "must be a valid line code"]}`)
	i := slices.IndexFunc(v.changes, func(c change) bool { return c.oldPath == at.oldPath && c.newPath == at.newPath })
	switch {
	case i < 0:
		return noLine
	case at.kind == "file":
		return nil
	case len(v.changes[i].patch) > maxPatchBytes:
		return noLine
	}
	c, lines := v.changes[i], v.changes[i].lines()
	if !slices.ContainsFunc(lines, func(l diffLine) bool {
		oldLine, newLine := l.numbers()
		return oldLine == at.oldLine && newLine == at.newLine
	}) {
		return noLine
	}
	for _, end := range at.span {
		j := slices.IndexFunc(lines, func(l diffLine) bool { return c.lineCode(l) == end.code && (l.sign == '+') == (end.side == "new") })
		if j < 0 || end.oldLine != 0 || end.newLine != 0 {
			return badRequest(`Note {:position=>["must be a valid json schema"]}`)
		}
		lines = lines[j:] // the end cannot lie before the start
	}
	return nil
}

func (at *position) json() object {
	if at == nil {
		return nil
	}
	o := object{
		"base_sha": at.base, "start_sha": at.start, "head_sha": at.head, "position_type": at.kind,
		"old_path": at.oldPath, "new_path": at.newPath,
	}
	if at.kind == "file" {
		return o
	}
	var span object
	if at.span != nil {
		span = object{}
	}
	for i, end := range at.span {
		span[rangeEnds[i]] = object{"line_code": end.code, "type": orNull(end.side), "old_line": orNull(end.oldLine), "new_line": orNull(end.newLine)}
	}
	return o.with(object{"old_line": orNull(at.oldLine), "new_line": orNull(at.newLine), "line_range": span})
}

// CommentOnLine starts a thread on a line of the diff, by its number in the new file.
func (m *MergeRequest) CommentOnLine(author *User, path string, line int, body string) Note {
	defer m.Project.s.lock()()
	v := m.current()
	var at *position
	for _, c := range filter(v.changes, func(c change) bool { return c.newPath == path }) {
		for _, l := range c.lines() {
			if oldLine, newLine := l.numbers(); newLine == line {
				at = &position{base: v.base.sha, start: v.start.sha, head: v.head.sha, kind: "text", oldPath: c.oldPath, newPath: path, oldLine: oldLine, newLine: line}
			}
		}
	}
	require(at != nil, "line %d of %s is not in the diff of !%d", line, path, m.IID)
	return m.postOrPanic(author, body, &discussion{resolvable: true, position: at})
}

// carryThreads moves the threads of the version before a push to the present
// one. A thread whose line changed stays behind, and gets a system note that says so.
func (m *MergeRequest) carryThreads(by *User, old *version) {
	now, repo := m.current(), &m.Project.repo
	baseChanges := sync.OnceValue(func() []change { return repo.diff(old.base.sha, now.base.sha) })
	headChanges := sync.OnceValue(func() []change { return repo.diff(old.head.sha, now.head.sha) })
	for _, n := range m.notes {
		at := n.thread.position
		if at == nil || at.outdated || at.head != old.head.sha {
			continue
		}
		oldPath, oldLine, inBase := follow(baseChanges(), at.oldPath, at.oldLine)
		newPath, newLine, inHead := follow(headChanges(), at.newPath, at.newLine)
		stillChanged := slices.ContainsFunc(now.changes, func(c change) bool { return c.newPath == newPath })
		if at.outdated = !inBase || !inHead || !stillChanged; at.outdated {
			m.add(&note{author: by, system: true, thread: n.thread, body: fmt.Sprintf(
				"changed this line in [version %d of the diff](%s/diffs?diff_id=%d&start_sha=%s)", len(m.versions), m.URL(), now.id, old.head.sha)})
			continue
		}
		at.base, at.start, at.head = now.base.sha, now.start.sha, now.head.sha
		at.oldPath, at.newPath, at.oldLine, at.newLine = oldPath, newPath, oldLine, newLine
	}
}
