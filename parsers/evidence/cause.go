package evidence

import "slices"

const maxSuspects = 30

// ranked returns the lines that may state the cause, best first.
func (r *ranking) ranked() []int {
	order := r.sorted(func(l *line) float64 {
		if l.repeat || l.weight < troubleScore*earlierStep || l.signs.any(snippet|common) || l.signs.any(frame) && l.score < labelScore {
			return 0
		}
		return l.rank
	})
	// Beside a clear cause, warnings and excused errors are only noise.
	if weak := slices.IndexFunc(order, func(i int) bool { return r.lines[i].rank < 0.35*r.lines[order[0]].rank }); weak >= 0 {
		return order[:weak]
	}
	return order
}

// leads returns the best line of each block that is nearly as good as the best,
// best first. After a few blocks of one kind the other kinds have their turn.
func (r *ranking) leads(ranked []int) []int {
	const perKind = 2
	var first, later []int
	least, heads, kinds := 0.0, map[int]bool{}, map[uint32]int{}
	for _, i := range ranked {
		l := &r.lines[i]
		speaks := (!l.signs.any(generic) || r.completed(i)) && (l.standing >= unsureStep || l.score >= shoutScore)
		if !speaks || heads[l.head] || l.rank < least && !r.lines[l.head].opensFailedTest() {
			continue
		}
		if len(first) == 0 {
			least = l.rank * r.rivalShare(i)
		}
		heads[l.head] = true
		if kinds[l.family]++; kinds[l.family] <= perKind {
			first = append(first, i)
		} else {
			later = append(later, i)
		}
	}
	return append(first, later...)
}

// rivalShare is how much of the best line's rank another needs to be shown beside
// it. We look further if the best is only a test's name, or an error that names no fault.
func (r *ranking) rivalShare(best int) float64 {
	l := &r.lines[best]
	from, to := r.block(best)
	if l.signs.any(cause|located|assertion) || to-from > 1 && (r.lines[from].signs.any(verdict) || r.placeOf(best) >= 0) {
		return 0.62
	}
	return 0.45
}

// opensFailedTest reports whether the line is a verdict that counts, or starts what such a test printed.
func (l *line) opensFailedTest() bool {
	if l.signs.any(verdict) {
		return l.weight >= shoutScore
	}
	return l.signs.any(confirmed) && l.score >= assertionScore
}

// completed reports whether line i is a bare "Error:" whose message follows.
func (r *ranking) completed(i int) bool {
	return r.lines[i].signs&generic == bare && len(r.message(i)) > 0
}
