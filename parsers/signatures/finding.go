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

// finding is a signature that matches a line.
type finding struct {
	*signature
	line    line
	at      int    // the index of the line in its excerpt
	matched string // the part of the line that the pattern covers
	own     bool
	values  values
}

// findings returns all that matches in x, the most telling first.
func (c *Catalogue) findings(x *excerpt) []*finding {
	var all []*finding
	var possible patterns
	for _, e := range c.entries {
		possible = possible[:0]
		for _, p := range e.match {
			if x.grams.mayContain(p.literal) {
				possible = append(possible, p)
			}
		}
		for i := 0; i < len(x.lines) && len(possible) > 0; i++ {
			if f := x.find(e, possible, i); f != nil {
				all = append(all, f)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *finding) int {
		return cmp.Or(a.Role.rank()-b.Role.rank(), a.line.rank-b.line.rank, a.at-b.at, len(b.matched)-len(a.matched))
	})
	return all
}

func (x *excerpt) find(e entry, match patterns, i int) *finding {
	p, groups := match.find(x.lines[i])
	if p == nil {
		return nil
	}
	f := &finding{signature: e.signature(), line: x.lines[i], at: i, matched: groups[0], own: e.own, values: values{}}
	f.values.add(p, groups)
	if len(f.next) > 0 && !f.values.addFirst(f.next, x.from(i, down, closeReach)) {
		return nil
	}
	if len(f.unless) > 0 && (values{}).addFirst(f.unless, slices.Values(x.around(i, closeReach))) {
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

// diagnosis gathers the details of f, which only the deciding finding is worth.
func (x *excerpt) diagnosis(f *finding, locations []evidence.Location) Diagnosis {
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
	f.values["file"] = relative(f.values["file"], locations)
	d := f.describe(f.values)
	d.Line = f.line.source
	return d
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
