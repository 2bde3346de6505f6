package chatsim

import (
	"maps"
	"strings"
	"unicode"

	"github.com/mattermost/mattermost/server/public/model"
	"github.com/mattermost/mattermost/server/public/shared/markdown"
)

// From this many members up, @channel, @all and @here reach nobody.
const crowd = 1000

// notify works out whom a new post notifies, and who follows its thread from now on.
func (s *Server) notify(rec *record) {
	c := rec.channel
	rec.notified = map[*User]bool{}
	if rec.post.IsSystemMessage() {
		return
	}
	if c.team == noTeam {
		maps.Copy(rec.notified, c.members)
	}
	for _, text := range rec.scannedTexts() {
		for _, u := range s.mentioned(c, text) {
			rec.notified[u] = true
		}
	}
	maps.DeleteFunc(rec.notified, func(u *User, _ bool) bool {
		return u == rec.author || !c.has(u) || u.profile.DeleteAt != 0
	})

	if rec.root == rec {
		rec.followers = map[*User]bool{}
	}
	if followers := rec.root.followers; followers != nil {
		maps.Copy(followers, rec.notified)
		followers[rec.author] = true
	}
}

// scannedTexts leaves out titles.
func (rec *record) scannedTexts() []string {
	texts := []string{rec.post.Message}
	for _, a := range rec.attachments {
		texts = append(texts, a.Pretext, a.Text)
		for _, field := range a.Fields {
			if value, isText := field.Value.(string); isText {
				texts = append(texts, value)
			}
		}
	}
	return texts
}

// mentioned reads Markdown with Mattermost's parser, so code is inert and escapes are not.
func (s *Server) mentioned(c *Channel, text string) (users []*User) {
	markdown.Inspect(text, func(node any) bool {
		if run, isText := node.(*markdown.Text); isText {
			for word := range strings.FieldsFuncSeq(strings.ToLower(run.Text), endsWord) {
				users = append(users, s.meantBy(c, word)...)
			}
		}
		return true
	})
	return users
}

const wordPunctuation = ".-:_"

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(wordPunctuation+"@", r)
}

// meantBy tries a word as it is, then without trailing punctuation, then in pieces.
func (s *Server) meantBy(c *Channel, word string) (users []*User) {
	if word[0] == ':' && word[len(word)-1] == ':' {
		return nil // an emoji
	}
	word = strings.TrimLeft(word, wordPunctuation)
	for short := word; short != ""; short = short[:len(short)-1] {
		if users = s.answersTo(c, short); users != nil {
			return users
		}
		if !strings.ContainsAny(short[len(short)-1:], wordPunctuation) {
			break
		}
	}
	if !strings.HasPrefix(word, "@") {
		for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(".-:", r) }) {
			users = append(users, s.answersTo(c, piece)...)
		}
	}
	return users
}

func (s *Server) answersTo(c *Channel, word string) (users []*User) {
	name, isMention := strings.CutPrefix(word, "@")
	switch {
	case !isMention:
		return s.keywords[word]
	case s.users.byName[name] != nil:
		return []*User{s.users.byName[name]}
	case (name == "all" || name == "channel" || name == "here") && len(c.members) < crowd:
		for u := range c.members {
			if name != "here" || s.statusOf(u.ID).Status == model.StatusOnline {
				users = append(users, u)
			}
		}
	}
	return users
}
