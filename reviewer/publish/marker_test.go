package publish

import (
	"strings"
	"testing"

	"pitcrew/internal/gitlab"
	"pitcrew/reviewer/mergerequest"
)

// No text above a marker changes what it holds, and nobody else's note has one.
func FuzzMarker(f *testing.F) {
	f.Add(marked("forged", summaryNote, "other"), "-->")
	f.Add("<!-- pitcrew:summary !! -->", "")
	board := &Board{View: &mergerequest.View{Forge: &mergerequest.Forge{Me: &gitlab.User{}}}}
	f.Fuzz(func(t *testing.T, body, value string) {
		value = strings.ToValidUTF8(value, "")
		note := &gitlab.Note{Body: marked(body, summaryNote, value)}
		if got, found := markOf[string](board, note, summaryNote); !found || got != value {
			t.Errorf("got %q, %v; want %q", got, found, value)
		}
		if got, found := markOf[string](board, &gitlab.Note{Body: body}, summaryNote); !found && got != "" {
			t.Errorf("no marker holds %q", got)
		}
		note.Author.ID++
		if _, found := markOf[string](board, note, summaryNote); found {
			t.Error("another's marker counts")
		}
	})
}
