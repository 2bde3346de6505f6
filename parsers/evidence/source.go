package evidence

// findSource marks the lines that quote a file. Their words are the file's and not the tool's, so they raise no alarm.
func (r *ranking) findSource() {
	inDiff := false
	for i := range r.lines {
		if !r.continues(i) {
			inDiff = false
			continue
		}
		l, above := &r.lines[i], &r.lines[i-1]
		switch inDiff = (inDiff || above.signs.any(diff)) && r.quoteDiff(i); {
		case hasPrefix(above.body, `File "`) && l.indent > above.indent: // a frame of Python
			l.quote()
		case l.signs.any(snippet) && byteAt(l.body, 0) == '^':
			r.quotePointedAt(i - 1)
		case hasPrefix(l.body, ">   "): // pytest prints the function down to the line that failed
			l.quote()
			for j := i - 1; r.continues(j+1) && r.lines[j].indent > l.indent; j-- {
				r.lines[j].quote()
			}
		}
	}
}

func (l *line) quote() { l.signs, l.score = l.signs&(errorLevel|warning)|snippet, 0 }

// quoteDiff reports whether line i goes on with a diff, and marks it if so.
func (r *ranking) quoteDiff(i int) bool {
	l := &r.lines[i]
	switch first := byteAt(l.body, 0); {
	case l.signs.any(diff), hasPrefix(l.body, "index "):
	case first == '+' || first == '-' && !l.signs.any(verdict|passed):
		l.quote()
		l.signs |= changed
	case l.indent > 0 && (!l.afterBlank || r.changeFollows(i)) && !l.signs.any(verdict|frame|tally|passed):
		l.quote()
	default:
		return false
	}
	return true
}

// changeFollows tells an empty line of a diff's context, after which the diff goes on, from the one that ends it.
func (r *ranking) changeFollows(i int) bool {
	const context = 6 // lines between two changes of one hunk
	for j := i + 1; j <= i+context && r.continues(j); j++ {
		if l := &r.lines[j]; l.indent == 0 {
			return l.signs.any(diff) || hasPrefix(l.body, "+") || hasPrefix(l.body, "-")
		}
	}
	return false
}

// quotePointedAt marks line i, which has a caret under it. A place just above is then a diagnostic, whatever it says.
func (r *ranking) quotePointedAt(i int) {
	l := &r.lines[i]
	if l.signs.any(located) || l.score >= labelScore && l.indent == 0 && !l.signs.any(errorLevel) {
		return
	}
	l.quote()
	if r.continues(i) && r.lines[i-1].signs&(located|frame|warning) == located {
		r.lines[i-1].score = max(r.lines[i-1].score, columnScore)
	}
}
