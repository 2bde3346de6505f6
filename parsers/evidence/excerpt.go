package evidence

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"pitcrew/parsers/redact"
)

// omission stands for lines that were left out.
const omission = "[…]"

// Lines are clipped to these numbers of characters.
const (
	plainWidth   = 320
	suspectWidth = 700
	roomyWidth   = 2000 // when the whole section fits
)

// byValue returns the lines that have a claim on the budget, best first.
func (r *ranking) byValue() []int {
	return r.sorted(func(l *line) float64 { return l.value })
}

// sorted returns the indexes of the lines whose key is above zero, highest first.
func (r *ranking) sorted(key func(*line) float64) []int {
	type keyed struct {
		key   float64
		index int
	}
	var all []keyed
	for i := range r.lines {
		if k := key(&r.lines[i]); k > 0 {
			all = append(all, keyed{k, i})
		}
	}
	slices.SortFunc(all, func(a, b keyed) int { return cmp.Or(cmp.Compare(b.key, a.key), b.index-a.index) })
	order := make([]int, len(all))
	for i, k := range all {
		order[i] = k.index
	}
	return order
}

// widths returns how long each line may be in an excerpt of the candidates.
func (r *ranking) widths(candidates []int, budget int) func(*line) int {
	total := 0
	for _, i := range candidates {
		total += min(len(r.lines[i].text), roomyWidth) + 1
	}
	most := max(budget/5, min(budget-2*len(omission), plainWidth), 1)
	return func(l *line) int {
		switch {
		case total < budget*9/10:
			return roomyWidth
		case l.rank >= proseScore && l.value >= topValue:
			return min(suspectWidth, most)
		}
		return min(plainWidth, most)
	}
}

// fit takes candidates, best first, while they and the omission marks between them fit the budget.
func (r *ranking) fit(candidates []int, budget int, size func(*line) int) []int {
	markSize := utf8.RuneCountInString(omission) + 1
	taken := make([]bool, len(r.lines))
	var chosen []int
	room, misses := budget-markSize, 0
	for _, i := range candidates {
		cost := size(&r.lines[i]) + 1 + markSize
		if r.follows(i) && taken[i-1] {
			cost -= markSize
		}
		if r.follows(i+1) && taken[i+1] {
			cost -= markSize
		}
		if cost <= room {
			room, taken[i], chosen = room-cost, true, append(chosen, i)
		} else if misses++; misses > 8 {
			break // the rest would be scraps, chosen for being short
		}
	}
	return chosen
}

// redact fills in the safe text of these lines. The redactor sees each with its neighbours.
func (r *ranking) redact(secrets *redact.Log, indexes []int) {
	const context = 2
	wanted := make([]bool, len(r.lines))
	for _, i := range indexes {
		for j := max(0, i-context); j <= min(i+context, len(r.lines)-1); j++ {
			wanted[j] = true
		}
	}
	for from := 0; from < len(r.lines); from++ {
		if !wanted[from] {
			continue
		}
		to := from + 1
		for r.follows(to) && wanted[to] {
			to++
		}
		var pieces []string
		for i := from; i < to; i++ {
			pieces = append(pieces, strings.Split(string(r.lines[i].text), joint)...)
		}
		pieces = secrets.Lines(pieces)
		for i := from; i < to; i++ {
			n := strings.Count(string(r.lines[i].text), joint) + 1
			r.lines[i].safe, pieces = joinPieces(pieces[:n]), pieces[n:]
		}
		from = to - 1
	}
}

// excerpt writes out as many of the redacted candidates as fit. The log has total lines.
func (r *ranking) excerpt(candidates []int, budget, total int, width func(*line) int) (string, []Line) {
	chosen := r.fit(candidates, budget, func(l *line) int { return min(utf8.RuneCountInString(l.safe), width(l)) })
	slices.Sort(chosen)
	var rows []string
	var lines []Line
	previous := 0
	for _, i := range chosen {
		l := &r.lines[i]
		if l.ordinal != previous+1 {
			rows = append(rows, omission)
		}
		previous = l.ordinal
		text := clip(l.safe, width(l))
		rows, lines = append(rows, text), append(lines, Line{l.number, text})
	}
	if len(rows) > 0 && previous != total {
		rows = append(rows, omission)
	}
	return strings.Join(rows, "\n"), lines
}
