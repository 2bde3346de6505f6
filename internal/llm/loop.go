package llm

import "bytes"

// At temperature 0 a model that has begun to repeat itself goes on until its room is used up.
// It has, if its last loopBytes and more are one piece of text, loopTurns times and more.
const (
	loopBytes   = 512
	loopTurns   = 5
	longestTurn = 2048
)

// A loopWatch is told what a model thinks and says. A call is let be: the file that it writes may well repeat itself.
type loopWatch struct {
	tail      []byte
	unchecked int
	looping   bool
}

func (w *loopWatch) see(text string) {
	const kept = loopTurns * longestTurn
	if len(w.tail) > 2*kept {
		w.tail = append(w.tail[:0], w.tail[len(w.tail)-kept:]...)
	}
	w.tail = append(w.tail, text...)
	if w.unchecked += len(text); w.unchecked >= loopBytes/8 {
		w.unchecked, w.looping = 0, endsInLoop(w.tail)
	}
}

func endsInLoop(text []byte) bool {
	for turn := 1; turn <= longestTurn; turn++ {
		span := max(loopBytes, loopTurns*turn)
		if span > len(text) {
			break
		} else if end := text[len(text)-span:]; bytes.Equal(end[turn:], end[:span-turn]) {
			return true
		}
	}
	return false
}
