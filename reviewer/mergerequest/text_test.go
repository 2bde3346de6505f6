package mergerequest

import (
	"strings"
	"testing"

	"pitcrew/internal/gitlab"
)

func TestOrders(t *testing.T) {
	for body, want := range map[string]string{
		"@pitcrew review":                   "review/",
		"Ready.\r\n@Pitcrew, please REVIEW": "review/",
		"`@pitcrew dismiss 0123`":           "dismiss/0123",
		"break glass":                       "break glass/",
		"Break Glass: the shop is down":     "break glass/the shop is down",
		"@pitcrew break glass - hotfix":     "break glass/hotfix",

		"review":                         "",
		"@pitcrewmate review":            "",
		"@pitcrew reviewed this already": "",
		"> break glass":                  "",
		"```\nbreak glass\n```":          "",
		">>>\nbreak glass\n>>>":          "",
		"    break glass":                "",
		"Do not break glass":             "",
		"Break glass is for emergencies": "",
		"break glass?":                   "",
		"Break glass, or wait?":          "",
	} {
		v := View{Forge: &Forge{Me: &gitlab.User{ID: 1, Username: "pitcrew"}}, Discussions: []*gitlab.Discussion{{Notes: []*gitlab.Note{{Body: body}}}}}
		got := ""
		for _, kind := range []string{Review, Publish, Dismiss, BreakGlass} {
			for _, order := range v.Orders(kind) {
				got += kind + "/" + order.Args
			}
		}
		if got != want {
			t.Errorf("%q orders %q, want %q", body, got, want)
		}
	}
}

func TestDismissals(t *testing.T) {
	for want, bodies := range map[bool][]string{
		true: {
			"won't fix", "Won’t fix.", "WONTFIX", "I won't fix this, it is by design", "@pitcrew acknowledged", "OK, acknowledged.",
			"> It is wrong\n\nWill not fix because it is temporary", "**Won't fix** - legacy", "ack",
		},
		false: {"That won't fix the leak", "won't fix the leak", "Not acknowledged", "Won't fix?", "> won't fix\n\nWhy not?", "Will fix", "Ack packets are lost", ""},
	} {
		for _, body := range bodies {
			if Dismisses(&gitlab.Note{Body: body}) != want {
				t.Errorf("%q dismisses: %v", body, !want)
			}
		}
	}
}

func TestBlock(t *testing.T) {
	first := WithBlock("Mine.", "One.")
	around := "Above.\r\n" + strings.ReplaceAll(first, "\n", "\r\n") + "\r\nBelow." // as a browser sends it
	second := WithBlock(around, "Two.")
	if !strings.Contains(second, "Two.") || strings.Contains(second, "One.") || AuthorsText(second) != "Above.\r\nMine.\r\n\r\n\r\nBelow." || WithBlock(around, "One.") != around {
		t.Errorf("got %q", second)
	}
	for _, edited := range []string{strings.Replace(first, "One.", "One, and more.", 1), first[:strings.LastIndex(first, "\n")] + "Mine too."} {
		if WithBlock(edited, "Two.") != edited || AuthorsText(edited) != edited {
			t.Errorf("the author's words in %q are lost", edited)
		}
	}
}

// Whatever a description holds, no word of the author's is lost, and a block is written once.
func FuzzBlock(f *testing.F) {
	for _, seed := range []string{"", "Mine.\r\n", blockStart, blockStart + "\n" + blockEnd, "\n" + blockEnd + blockStart, WithBlock("Mine.", "Old.") + " More."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, description string) {
		once := WithBlock(description, "New.")
		if strings.TrimSpace(AuthorsText(once)) != strings.TrimSpace(AuthorsText(description)) || WithBlock(once, "New.") != once {
			t.Errorf("%q became %q", description, once)
		}
	})
}

// Whatever a note says, it orders nothing once it is quoted.
func FuzzOrders(f *testing.F) {
	f.Add("@Pitcrew, please break glass - now\n```\n@pitcrew review")
	f.Add("Won't fix.\r\n>>>\n`break glass`")
	f.Fuzz(func(t *testing.T, body string) {
		for _, line := range ownLines(body) {
			if _, ordered := parseOrder(line, "pitcrew", "review"); ordered && !strings.Contains(line, "@") {
				t.Errorf("%q is an order to nobody", line)
			}
			if reason, _ := parseOrder(line, "pitcrew", BreakGlass); len(reason) > len(line) {
				t.Errorf("%q gives the reason %q", line, reason)
			}
		}
		quoted := "> " + strings.ReplaceAll(body, "\n", "\n> ")
		if lines := ownLines(quoted); len(lines) > 0 || Dismisses(&gitlab.Note{Body: quoted}) {
			t.Errorf("%q says %q", quoted, lines)
		}
	})
}
