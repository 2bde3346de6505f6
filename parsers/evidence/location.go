package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const maxLocations = 10

// placeOf returns the line that says in which of the project's files the fault on line i lies, or -1.
func (r *ranking) placeOf(i int) int {
	const reach, listReach = 24, 200
	l := &r.lines[i]
	own := func(j int) bool { return r.lines[j].signs.any(located) && !inLibrary(string(r.lines[j].body)) }
	if l.signs.any(located) && l.place.end == 0 { // a linter names the file above its findings
		for j := i - 1; j >= i-listReach && r.continues(j+1); j-- {
			if isPathAlone(r.lines[j].body) {
				return j
			}
		}
		return -1
	}
	if l.signs.any(located) && !inLibrary(string(l.body[l.place.start:l.place.end])) {
		return i
	}
	// Python, OCaml, ShellCheck and Node name the place, quote the source, and only then say what is wrong.
	for j := i - 1; j >= i-reach && r.continues(j+1); j-- {
		above := &r.lines[j]
		if own(j) && (hasPrefix(above.body, `File "`) || above.score < shoutScore && !above.signs.any(warning) && above.indent == 0 && !above.signs.any(frame)) {
			return j
		}
		if !above.signs.any(snippet) && !hasPrefix(above.body, `File "`) {
			break
		}
	}
	from, to := r.block(i)
	for j := i + 1; j < to; j++ {
		if own(j) {
			return j
		}
	}
	for j := i - 1; j >= from; j-- {
		if own(j) {
			return j
		}
	}
	for _, j := range []int{i, from, min(i+1, to-1)} {
		if file, ok := findFile(r.lines[j].body); ok && !inLibrary(file) {
			return j
		}
	}
	return -1
}

// location reads the file that the redacted line i names.
func (r *ranking) location(i int, checkout string) (Location, bool) {
	l := judge([]byte(r.lines[i].safe+"\n"), false)
	if l.place.end > 0 {
		return Location{relative(string(l.body[l.place.start:l.place.end]), checkout), l.place.line}, true
	}
	file, ok := findFile(l.body)
	if l.signs.any(diff) {
		file = strings.TrimPrefix(strings.TrimPrefix(file, "a/"), "b/")
	}
	return Location{Path: relative(file, checkout)}, ok
}

// locations returns the project's files that the suspects name, best first, or else those in the lines shown.
func (r *ranking) locations(suspects, shown []int, checkout string) []Location {
	var all []Location
	for _, i := range suspects {
		l, at := &r.lines[i], r.placeOf(i)
		if at < 0 || l.signs.any(generic&^bare) || l.weight < 0.7*r.lines[suspects[0]].weight {
			continue
		}
		found, ok := r.location(at, checkout)
		if l.place.end == 0 {
			found.Line = cmp.Or(found.Line, l.place.line)
		}
		if ok && !inLibrary(found.Path) && !slices.Contains(all, found) {
			all = append(all, found)
		}
	}
	for _, i := range shown {
		if l := &r.lines[i]; len(all) == 0 && l.standing >= unsureStep && (l.place.end > 0 && !l.signs.any(generic|warning) || isPathAlone(l.body)) {
			if found, ok := r.location(i, checkout); ok && !inLibrary(found.Path) {
				all = append(all, found)
			}
		}
	}
	all = slices.DeleteFunc(slices.Clone(all), func(file Location) bool {
		return file.Line == 0 && slices.ContainsFunc(all, func(l Location) bool { return l.Path == file.Path && l.Line > 0 })
	})
	// A path that could not be tied to the checkout may be anybody's.
	slices.SortStableFunc(all, func(a, b Location) int { return cmp.Compare(outside(a), outside(b)) })
	return all[:min(len(all), maxLocations)]
}

func outside(l Location) int {
	if path.IsAbs(l.Path) {
		return 1
	}
	return 0
}
