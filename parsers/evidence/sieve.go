package evidence

import (
	"cmp"
	"math/bits"
	"slices"

	"pitcrew/parsers/redact"
	"pitcrew/parsers/trace"
)

const (
	pageSize  = 4 << 10
	pageLines = 256
	lastPages = 48  // the end of the log, which is always kept
	bestPages = 128 // the best pages before that

	// pinned is above any line's score.
	pinned = 200
	// pagesBeforeFailure are kept before a line that says that a command failed.
	pagesBeforeFailure = 4
	// rareOpening is how often a line's first word is looked at more closely.
	rareOpening = 3
)

// mark is what the parser knows about a line.
type mark struct {
	end        int // of its text in the page, after the newline
	number     int
	ordinal    int // among all lines that are not blank
	step       int // goes up with each command and each section
	section    trace.Section
	kind       trace.Kind
	red        bool
	afterBlank bool
}

// A page is a run of whole lines, kept or dropped together.
type page struct {
	text  []byte
	marks []mark
	score float64 // of its best line
	worth float64 // counting its neighbours
}

// sieve takes a log of any size and keeps the pages that are worth ranking.
type sieve struct {
	secrets *redact.Log
	learnt  int // how much of the current page secrets has seen
	green   *templates

	current *page
	last    []*page // oldest first
	best    []*page
	command *page // holds the start of the command that failed, as far as is known
	dropped bool  // some pages are gone
	failed  bool
	ended   bool
	long    longLine

	// Where the latest line stands.
	lines, step int
	section     trace.Section
	kind        trace.Kind

	openings [1 << 12]uint8
	families [1 << 12]uint32
	subjects [1 << 14]uint32
	repeats  [1 << 16]uint8
}

func (s *sieve) add(l *trace.Line) {
	text, long := l.Text, l.More || s.long.open || len(l.Text) > maxLine
	if long {
		s.learn(text, !l.More)
		if s.long.add(text); l.More {
			return
		}
		text = s.long.close()
	}
	s.lines++
	s.ended = l.Kind == trace.Ending || s.ended && l.Section == s.section
	if !l.Section.CanFail() && !s.ended {
		if !long {
			s.learn(text, true)
		}
		return
	}
	if l.Kind == trace.Command || l.Section != s.section || s.kind == trace.Passed || s.kind == trace.Failed {
		s.step++
	}
	s.section, s.kind = l.Section, l.Kind
	if size := len(s.current.text); size >= pageSize || len(s.current.marks) == pageLines || l.Kind == trace.Command && size >= pageSize/2 {
		s.turnPage()
	}
	p := s.current
	p.text = append(append(p.text, text...), '\n')
	// Filling the mark in place takes half the time of building and copying one.
	p.marks = append(p.marks, mark{})
	m := &p.marks[len(p.marks)-1]
	m.end, m.number, m.ordinal, m.step = len(p.text), l.Number, s.lines, s.step
	m.section, m.kind, m.red, m.afterBlank = l.Section, l.Kind, l.Red, l.AfterBlank
	if long {
		s.learnt = len(p.text)
	}

	switch {
	case l.Kind == trace.Command && !s.failed:
		s.command = p
	case l.Kind == trace.Failed:
		s.failed, p.worth = true, pinned
		for _, before := range s.last[max(0, len(s.last)-pagesBeforeFailure):] {
			before.worth = pinned
		}
	}
}

// learn shows the redactor what it has not seen of the current page, and then text, which no page holds whole.
func (s *sieve) learn(text []byte, endsLine bool) {
	s.secrets.Learn(s.current.text[s.learnt:])
	s.learnt = len(s.current.text)
	if s.secrets.Learn(text); endsLine {
		s.secrets.Learn([]byte{'\n'})
	}
}

// turnPage puts the current page away and starts another.
func (s *sieve) turnPage() {
	s.learn(nil, false)
	s.learnt = 0
	s.last = append(s.last, s.current)
	if len(s.last) <= lastPages {
		s.current = s.current.blank()
		return
	}
	// Pages are scored only now, so that a short log never pays for it.
	oldest, next := s.last[0], s.last[1]
	if len(s.best) == 0 {
		s.score(oldest)
	}
	s.score(next)
	const neighbourShare = 0.8
	oldest.worth = max(oldest.worth, oldest.score, neighbourShare*next.score)
	next.worth = max(next.worth, neighbourShare*oldest.score)
	s.last = slices.Delete(s.last, 0, 1)

	if len(s.best) < bestPages {
		s.best, s.current = append(s.best, oldest), s.current.blank()
		return
	}
	worst := &oldest
	for i := 0; i < len(s.best) && (oldest.worth > 0 || oldest == s.command); i++ {
		if p := s.best[i]; p != s.command && (p.worth <= (*worst).worth || *worst == s.command) {
			worst = &s.best[i]
		}
	}
	dropped := *worst
	*worst = oldest
	*dropped = page{text: dropped.text[:0], marks: dropped.marks[:0]}
	s.current, s.dropped = dropped, true
}

// score skips routine lines, and judges only those that start with a rare word, are red, or hold an alarming cue or a compiler's place.
func (s *sieve) score(p *page) {
	lex, start := cues(), 0
	for i := range p.marks {
		end := p.marks[i].end
		text := p.text[start:end]
		indent := skipBlanks(text, 0)
		start = end
		if lex.routineOpener(text[indent:]) != nil && !p.marks[i].red && !hasSuffix(text, "FAILED\n") && !hasSuffix(text, " failed\n") ||
			indent > 0 && hasPrefix(p.text[end:], "--- PASS") { // logged by a Go test that passed
			continue
		}
		if seen := &s.openings[opening(text[indent:])%uint32(len(s.openings))]; *seen < rareOpening {
			*seen++
			s.scoreLine(p, i, warningScore)
		} else if p.marks[i].red || lex.alarms.any(text) || startsWithColumn(text) && !contains(text, " [-W") {
			s.scoreLine(p, i, 0)
		}
	}
}

// scoreLine raises the page's score to the line's, which falls as lines like it pile up.
func (s *sieve) scoreLine(p *page, i int, least float64) {
	text := p.line(i)
	r := judge(text, p.marks[i].red)
	score := max(r.score, least)
	if r.signs.any(symptom) {
		score = max(score, assertionScore) // for the lines above it
	}
	if score == 0 {
		return
	}
	family, subject := &s.families[r.family%uint32(len(s.families))], &s.subjects[r.subject()%uint64(len(s.subjects))]
	*family++
	*subject++
	if score /= 1 + float64(bits.Len32(*family)+bits.Len32(*subject)-2)/16; score <= p.score {
		return
	}
	hash := template(text[:len(text)-1])
	repeats := &s.repeats[(hash+uint64(r.place.line))%uint64(len(s.repeats))]
	*repeats = min(*repeats+1, 6)
	score /= 1 + float64(*repeats-1)/5
	if s.green.has(hash) {
		score *= greenShare
	}
	p.score = max(p.score, score)
}

// blank returns an empty page with room for about as much as p holds.
func (p *page) blank() *page {
	return &page{text: make([]byte, 0, pageSize+pageSize/8), marks: make([]mark, 0, len(p.marks)*9/8)}
}

// line returns the text of a line with its newline.
func (p *page) line(i int) []byte {
	start := 0
	if i > 0 {
		start = p.marks[i-1].end
	}
	return p.text[start:p.marks[i].end]
}

// finish returns the lines that were kept, in log order.
func (s *sieve) finish() []line {
	s.learn(nil, false)
	if s.dropped { // the log has gaps anyway, and ranking costs time
		s.best = slices.DeleteFunc(s.best, func(p *page) bool { return p.worth == 0 && p != s.command })
	}
	slices.SortFunc(s.best, func(a, b *page) int { return cmp.Compare(a.marks[0].ordinal, b.marks[0].ordinal) })
	pages, count := slices.Concat(s.best, s.last, []*page{s.current}), 0
	for _, p := range pages {
		count += len(p.marks)
	}
	lines := make([]line, 0, count)
	for _, p := range pages {
		for i, m := range p.marks {
			text := p.line(i)
			lines = append(lines, line{mark: m, reading: judge(text, m.red), text: text[:len(text)-1], template: template(text[:len(text)-1])})
		}
	}
	return lines
}
