package signatures

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// How far from the matched line a signature's other patterns look, in lines.
const (
	closeReach  = 3  // next and unless
	detailReach = 40 // above and below
)

// The values that every signature has without capturing them.
const (
	hostValue    = "host"    // the host that the line is about
	suspectValue = "suspect" // the line that best states the cause
	commandValue = "command" // the failing command, if it is short enough to type
)

const (
	// maxCommand is the longest command that advice repeats.
	maxCommand = 80
	// maxFindings is how many findings of one role are weighed against the others.
	maxFindings = 200
)

var (
	// label is a severity before a message, which a summary does without.
	label = lazily(`(?i)^(?:\[error\]|(?:fatal )?error:|fatal:|npm err(?:or|!)|E:) +(\S.*)`)
	// fragment is the first line of a longer script, or the name of an action: nothing to run alone.
	fragment = lazily(`^(?:echo|if|for|set|export) |^cd [^&;]*$|[\\|{&]$|^\S+/\S+@\S+$`)
	// bareExit is a CI system's word that the command failed.
	bareExit = lazily(`^(?:Process completed|The command ".*" (?:failed and )?exited) with `)
)

// finding is a signature that matches a line.
type finding struct {
	*signature
	line    line
	at      int    // the index of the line in its excerpt
	matched string // the part of the line that the pattern covers
	layer   int    // that of its entry
	values  values
}

// own reports whether the signature is an operator's or a project's.
func (f *finding) own() bool { return f.layer > 0 }

// findings returns all that matches in x, the most telling first.
func (c *Catalogue) findings(x *excerpt) []*finding {
	var all []*finding
	var possible patterns
	for _, e := range c.entries {
		possible = possible[:0]
		for _, p := range e.match {
			if p.literals.anyIn(x.grams.mayContain) {
				possible = append(possible, p)
			}
		}
		before := len(all)
		for i := 0; i < len(x.lines) && len(possible) > 0; i++ {
			if f := x.find(e, possible, i); f != nil {
				all = append(all, f)
			}
		}
		if len(all) > before && !x.shows(e.signature().given) {
			all = all[:before]
		}
	}
	slices.SortStableFunc(all, func(a, b *finding) int {
		return cmp.Or(a.Role.rank()-b.Role.rank(), b.layer-a.layer, a.line.rank-b.line.rank, a.at-b.at, b.conditions()-a.conditions(), len(b.matched)-len(a.matched))
	})
	kept := map[role]int{}
	return slices.DeleteFunc(all, func(f *finding) bool {
		kept[f.Role]++
		return kept[f.Role] > maxFindings
	})
}

// conditions counts what a signature asks for beyond its line. On one line, the more particular signature wins.
func (s *signature) conditions() int { return min(len(s.next), 1) + min(len(s.given), 1) }

// shows reports whether the failing command, or a line of its output, matches. No patterns ask for nothing.
func (x *excerpt) shows(ps patterns) bool {
	return len(ps) == 0 || ps.match(x.command) || slices.ContainsFunc(x.lines, func(l line) bool { return !l.aside && ps.match(l) })
}

func (x *excerpt) find(e entry, match patterns, i int) *finding {
	p, groups := match.find(x.lines[i])
	if p == nil {
		return nil
	}
	f := &finding{signature: e.signature(), line: x.lines[i], at: i, matched: groups[0], layer: e.layer, values: values{}}
	f.values.add(p, groups)
	if len(f.next) > 0 && !f.values.addFirst(f.next, x.from(i, down, closeReach)) {
		return nil
	}
	if len(f.unless) > 0 && slices.ContainsFunc(x.around(i, closeReach), f.unless.match) {
		return nil
	}
	return f
}

// add keeps what the named groups of p captured, unless their names have values.
func (v values) add(p *pattern, groups []string) {
	for i, name := range p.regexp().SubexpNames() {
		if name != "" && v[name] == "" {
			v[name] = groups[i]
		}
	}
}

// addFirst takes the captures from the first of the lines that matches.
func (v values) addFirst(ps patterns, lines iter.Seq[line]) bool {
	for l := range lines {
		if p, groups := ps.find(l); p != nil {
			v.add(p, groups)
			return true
		}
	}
	return false
}

// commonValues returns the values that come from the log as a whole.
func (x *excerpt) commonValues() values {
	v := values{}
	if i := x.suspect(); i >= 0 && x.lines[i].leads() && !bareExit().match(x.lines[i]) {
		v[suspectValue] = x.lines[i].text
		if _, labelled := label().find(x.lines[i]); labelled != nil {
			v[suspectValue] = labelled[1]
		}
	}
	if command := x.command.text; x.echoed && len(command) <= maxCommand && !strings.ContainsAny(command, "`#\n") && !fragment().match(x.command) {
		v[commandValue] = command
	}
	return v
}

// diagnosis words f. A symptom says nothing itself, so its line gives way to the best suspect.
func (x *excerpt) diagnosis(f *finding) Diagnosis {
	x.addDetails(f)
	d := f.describe(f.values)
	d.Line = f.line.source
	if f.Role == symptom {
		d.Line = x.lines[x.suspect()].source
	}
	return d
}

// addDetails gathers the values of f that only a deciding finding is worth.
func (x *excerpt) addDetails(f *finding) {
	for _, side := range []struct {
		details   patterns
		direction int
	}{{f.below, down}, {f.above, up}} {
		for _, p := range side.details {
			f.values.addFirst(patterns{p}, x.from(f.at, side.direction, detailReach))
		}
	}
	if strings.Contains(f.Summary, "{"+hostValue+"}") || f.Category.remote() {
		f.values[hostValue] = x.host(f)
	}
	f.values["file"] = relative(f.values["file"], x.locations)
	for name, value := range x.commonValues() {
		f.values[name] = cmp.Or(f.values[name], value)
	}
}

func (s *signature) describe(v values) Diagnosis {
	return Diagnosis{
		Signature: s.ID,
		Owner:     s.Owner,
		Category:  s.Category,
		Summary:   v.fill(s.Summary),
		Advice:    Advice{Developer: v.fillEach(s.Advice.Developer), Infrastructure: v.fillEach(s.Advice.Infrastructure)},
	}
}

// relative spells a path as the report's locations do: from the top of the repository.
func relative(path string, locations []evidence.Location) string {
	for _, l := range locations {
		if strings.HasSuffix(path, "/"+l.Path) {
			return l.Path
		}
	}
	return strings.TrimPrefix(path, "./")
}
