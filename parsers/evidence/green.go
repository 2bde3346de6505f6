package evidence

import (
	"io"

	"pitcrew/parsers/trace"
)

// greenShare is what remains of a line's score if the last green run had it too.
const greenShare = 0.2

// compare lowers the lines that the green run had too. If the command that
// failed printed little else, those few lines are suspects whatever they say.
func (r *ranking) compare(green *templates) {
	const few = 30
	if green == nil {
		return
	}
	var novel []*line
	for i := range r.lines {
		switch l := &r.lines[i]; {
		case green.has(l.template):
			l.weight *= greenShare
			l.signs |= usual
		case l.kind == trace.Output && l.standing == failedStep && !l.signs.any(routine|generic|frame|snippet|warning):
			novel = append(novel, l)
		}
	}
	for i := 0; i < len(novel) && len(novel) <= few; i++ {
		novel[i].weight = max(novel[i].weight, symptomScore)
	}
}

// templates is a Bloom filter of the lines of a log. With a million different lines, one answer in 300 is a false yes.
type templates [1 << 19]uint64

func readTemplates(log io.Reader) (*templates, error) {
	t := new(templates)
	_, err := trace.Read(log, func(l *trace.Line) {
		for _, bit := range t.bits(template(l.Text)) {
			t[bit/64] |= 1 << (bit % 64)
		}
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *templates) bits(hash uint64) [2]uint64 {
	const size = uint64(len(t)) * 64
	return [2]uint64{hash % size, hash >> 32 % size}
}

// has reports false for every line if t is nil.
func (t *templates) has(hash uint64) bool {
	if t == nil {
		return false
	}
	bits := t.bits(hash)
	return t[bits[0]/64]>>(bits[0]%64)&(t[bits[1]/64]>>(bits[1]%64))&1 != 0
}
