package publish

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"pitcrew/internal/gitlab"
)

// The kinds of notes that the bot writes.
const (
	summaryNote = "summary"
	findingNote = "finding"
	replyNote   = "reply"
)

// maxMarker bounds what a marker may unpack to.
const maxMarker = 32 << 20

// marked ends a body with a hidden line that says what kind of note it is, and holds a value.
func marked[T any](body, kind string, value T) string {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_ = json.NewEncoder(packer).Encode(value) // plain data, into memory
	_ = packer.Close()
	return strings.TrimSpace(body) + "\n\n<!-- pitcrew:" + kind + " " + base64.StdEncoding.EncodeToString(packed.Bytes()) + " -->"
}

// markOf returns the value in a note of one kind. Only the bot's own notes count, and
// only their last line, which is never foreign text.
func markOf[T any](b *Board, note *gitlab.Note, kind string) (value T, found bool) {
	body := strings.TrimSpace(note.Body)
	packed, found := strings.CutPrefix(body[strings.LastIndexByte(body, '\n')+1:], "<!-- pitcrew:"+kind+" ")
	if !found || note.System || note.Author.ID != b.Me.ID {
		return value, false
	}
	unpacked := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimSuffix(packed, " -->"))))
	if json.NewDecoder(io.LimitReader(unpacked, maxMarker)).Decode(&value) != nil {
		return *new(T), true // still the bot's note, to be written over
	}
	return value, true
}
