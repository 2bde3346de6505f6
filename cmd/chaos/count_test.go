package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// In these tests no replica runs, and the test writes in the bot's name.

func TestWithoutABotEveryStoryIsLost(t *testing.T) {
	w := newWorld(t.Context(), t, options{logs: t.TempDir()})
	for _, s := range w.cast(rand.New(rand.NewPCG(1, 0)), 1) {
		if got := count([]story{s}); got.lost == 0 || got.lost != got.wanted {
			t.Errorf("%s: %+v", s.name, got)
		}
	}
}

func TestTheCountPassesOnlyWhatHappenedOnce(t *testing.T) {
	const answer, notice = "**Developer's failure:** It broke. Worded by `scripted`.", "GitLab is not answering me. I keep trying for two hours."
	w := newWorld(t.Context(), t, options{logs: t.TempDir()})
	for _, c := range []struct {
		name    string
		replies []string
		want    string
	}{
		{"one answer", []string{answer}, "lost 0, doubled 0"},
		{"a late answer", []string{notice, answer}, "lost 0, doubled 0"},
		{"only a promise", []string{notice}, "lost 2, doubled 0"},
		{"an answer left unfinished", []string{"**Developer's failure:** Found by rules."}, "lost 1, doubled 0"},
		{"three answers", []string{answer, answer, answer}, "lost 0, doubled 2"},
		{"two notices", []string{notice, notice, answer}, "lost 0, doubled 1"},
		{"a repeat in other words", []string{answer, "I have answered that already."}, "lost 0, doubled 1"},
	} {
		s := w.link(w.teams[0], "link")
		s.play(t.Context())
		posts := w.Chat.Posts(w.teams[0].channel)
		for _, text := range c.replies {
			w.Bot.Reply(posts[len(posts)-1], text)
		}
		var out strings.Builder
		passed := count([]story{s}).report(&out)
		if !strings.HasSuffix(out.String(), c.want+"\n") || passed != (c.want == "lost 0, doubled 0") {
			t.Errorf("%s: passed is %v after:\n%s", c.name, passed, &out)
		}
	}
}

func TestASecondNoteOnAMergeRequestIsDoubled(t *testing.T) {
	w := newWorld(t.Context(), t, options{logs: t.TempDir()})
	s := w.push(w.teams[0], "push")
	s.play(t.Context())
	for range 2 {
		w.teams[0].project.MergeRequests()[0].StartThread(w.Bot.GitLab, slips[0].Title)
	}
	if got := count([]story{s}); got.doubled != 1 {
		t.Errorf("got %+v", got)
	}
}
