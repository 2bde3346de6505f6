package sandbox

import (
	"io"

	"pitcrew/parsers/wording"
)

// A meter passes output on until there is no more room. It keeps the start, which
// holds the engine's complaint if the command never ran.
type meter struct {
	to    io.Writer
	room  int
	full  func()
	start []byte
}

const complaintSize = 2 << 10

func (m *meter) Write(p []byte) (int, error) {
	m.start = append(m.start, p[:min(len(p), complaintSize-len(m.start))]...)
	_, err := m.to.Write(p[:min(len(p), max(m.room, 0))])
	if m.room -= len(p); m.room < 0 {
		m.full()
	}
	return len(p), err
}

func (m *meter) complaint() string { return wording.OneLine(string(m.start)) }
