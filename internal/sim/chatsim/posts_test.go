package chatsim_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
)

func TestCreatePostRules(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	root, gone := s.dev.Post(s.ci, "root"), s.dev.Post(s.ci, "gone")
	reply := s.dev.Reply(root, "reply")
	s.dev.Delete(gone)
	archived := s.AddChannel("eng", "old", s.bot)
	archived.Archive()
	ci := s.ci.ID
	for name, tt := range map[string]struct {
		post *model.Post
		want int
	}{
		"a reply":            {&model.Post{ChannelId: ci, RootId: root.ID}, 201},
		"a reply as root":    {&model.Post{ChannelId: ci, RootId: reply.ID}, 400},
		"a deleted root":     {&model.Post{ChannelId: ci, RootId: gone.ID}, 400},
		"a root elsewhere":   {&model.Post{ChannelId: s.dev.DirectWith(s.bot).ID, RootId: root.ID}, 400},
		"the longest text":   {&model.Post{ChannelId: ci, Message: strings.Repeat("ü", 16383)}, 201},
		"one more":           {&model.Post{ChannelId: ci, Message: strings.Repeat("u", 16384)}, 400},
		"a huge body":        {&model.Post{ChannelId: ci, Props: model.StringInterface{"x": strings.Repeat("u", 300_000)}}, 413},
		"archived":           {&model.Post{ChannelId: archived.ID}, 400},
		"not a member":       {&model.Post{ChannelId: s.AddChannel("eng", "open", s.dev).ID}, 403},
		"posing as a system": {&model.Post{ChannelId: ci, Type: model.PostTypeJoinChannel}, 400},
	} {
		equal(t, name, status(s.api.CreatePost(s.ctx, tt.post)), tt.want)
	}
	ephemeral := &model.PostEphemeral{UserID: s.dev.ID, Post: &model.Post{ChannelId: ci}}
	equal(t, "ephemeral", status(s.api.CreatePostEphemeral(s.ctx, ephemeral)), 403)
	equal(t, "editing another's", status(s.api.PatchPost(s.ctx, root.ID, &model.PostPatch{Message: new("mine")})), 403)
	equal(t, "reading a deleted one", status(s.api.GetPost(s.ctx, gone.ID, "")), 404)
}

func TestPendingPostID(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	post := &model.Post{ChannelId: s.ci.ID, Message: "once", PendingPostId: "answer-1"}
	s.Faults.Add(faults.Fault{Path: "/api/v4/posts", Times: 1, After: true, Drop: true})
	if _, _, err := s.api.CreatePost(s.ctx, post); err == nil {
		t.Fatal("the answer was not lost")
	}
	first := s.send(post)
	equal(t, "posts after a retry", len(s.Posts(s.ci)), 1)
	equal(t, "stored id", got(s.api.GetPost(s.ctx, first.ID, "")).PendingPostId, "")
	s.advance(30 * time.Second)
	s.send(post)
	equal(t, "posts after a late retry", len(s.Posts(s.ci)), 2)
	s.Restart()
	s.send(post)
	equal(t, "posts after a restart", len(s.Posts(s.ci)), 3)
}

func TestPatch(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	post := s.send(&model.Post{Message: "first", Props: buttons(button("go", "Go", "http://bot.example.test"))})
	read := got(s.api.GetPost(s.ctx, post.ID, ""))
	equal(t, "from_bot", read.GetProp("from_bot"), "true")
	equal(t, "integration on read", read.Attachments()[0].Actions[0].Integration, nil)

	got(s.api.PatchPost(s.ctx, post.ID, &model.PostPatch{IsPinned: new(true)}))
	equal(t, "edited by a pin", s.Post(post.ID).Edited, false)
	got(s.api.PatchPost(s.ctx, post.ID, &model.PostPatch{Message: new("@dev second")}))
	post = s.Post(post.ID)
	equal(t, "edited", post.Edited, true)
	equal(t, "notified by an edit", post.Notified, nil)
	equal(t, "kept URL", post.Attachments[0].Actions[0].Integration.URL, "http://bot.example.test")

	got(s.api.PatchPost(s.ctx, post.ID, &model.PostPatch{Props: new(read.GetProps())}))
	if _, err := s.dev.Press(post, "Go"); err == nil || !strings.Contains(err.Error(), "no integration") {
		t.Errorf("a button that was read and written back: %v", err)
	}
	got(s.api.PatchPost(s.ctx, post.ID, &model.PostPatch{Props: &model.StringInterface{}}))
	equal(t, "props", s.Post(post.ID).Props, nil)
}

func TestThread(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	root := s.send(&model.Post{Message: "root"})
	a := s.dev.Reply(root, "a")
	b := s.dev.Reply(a, "b")
	s.dev.Reply(a, "c")
	s.dev.Delete(s.dev.Reply(a, "d"))
	equal(t, "from a reply", messages(got(s.api.GetPostThread(s.ctx, b.ID, "", false))), []string{"b", "c", "a", "root"})
	page := got(s.api.GetPostThreadWithOpts(s.ctx, root.ID, "", model.GetPostsOptions{Direction: "down", PerPage: 1, FromCreateAt: a.Created.UnixMilli()}))
	equal(t, "a page", messages(page), []string{"root", "b"})
	equal(t, "has next", *page.HasNext, true)

	_, err := s.api.DeletePost(s.ctx, root.ID)
	check(t, err)
	equal(t, "posts left", len(s.Posts(s.ci)), 0)
}

func TestSince(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	edited, liked := s.dev.Post(s.ci, "typo"), s.dev.Post(s.ci, "liked")
	since := s.dev.Post(s.ci, "quiet").Created.UnixMilli()
	s.dev.Edit(edited, "edited")
	s.dev.React(liked, "+1")
	s.dev.Post(s.ci, "new")
	list := got(s.api.GetPostsSince(s.ctx, s.ci.ID, since, false))
	equal(t, "rows", messages(list), []string{"new", "liked", "edited", ""})
	history := list.ToSlice()[3]
	equal(t, "history row", history.OriginalId == edited.ID && history.DeleteAt > 0, true)
	equal(t, "reaction", list.Posts[liked.ID].Metadata.Reactions[0].EmojiName, "+1")

	for range 1100 {
		s.dev.Post(s.ci, "burst")
	}
	equal(t, "capped rows", len(got(s.api.GetPostsSince(s.ctx, s.ci.ID, since, false)).Order), 1000)
	equal(t, "capped page", len(got(s.api.GetPostsForChannel(s.ctx, s.ci.ID, 0, 500, "", false, false)).Order), 200)
}

func TestPaging(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	var posts []chatsim.Post
	for i := range 7 {
		posts = append(posts, s.dev.Post(s.ci, strconv.Itoa(i)))
	}
	s.dev.Delete(posts[3])
	after := func(id string, page int) *model.PostList {
		return got(s.api.GetPostsAfter(s.ctx, s.ci.ID, id, page, 2, "", false, false))
	}
	equal(t, "after", messages(after(posts[1].ID, 0)), []string{"4", "2"})
	equal(t, "next", after(posts[1].ID, 0).NextPostId, posts[5].ID)
	equal(t, "second page", messages(after(posts[1].ID, 1)), []string{"6", "5"})
	equal(t, "after a deleted post", messages(after(posts[3].ID, 0)), []string{"5", "4"})
	equal(t, "after an unknown post", messages(after(model.NewId(), 0)), nil)
	equal(t, "before", messages(got(s.api.GetPostsBefore(s.ctx, s.ci.ID, posts[5].ID, 0, 2, "", false, false))), []string{"4", "2"})
	equal(t, "latest", messages(got(s.api.GetPostsForChannel(s.ctx, s.ci.ID, 1, 4, "", false, false))), []string{"1", "0"})
}

func TestFiles(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	form := got(s.api.UploadFile(s.ctx, []byte("one"), s.ci.ID, "a.log")).FileInfos[0].Id
	raw := got(s.api.UploadFileAsRequestBody(s.ctx, []byte("two"), s.ci.ID, "b.log")).FileInfos[0].Id
	post := s.send(&model.Post{FileIds: []string{form, raw, model.NewId()}})
	equal(t, "files", len(got(s.api.GetFileInfosForPost(s.ctx, post.ID, ""))), 2)
	equal(t, "content", string(got(s.dev.Client().GetFile(s.ctx, raw))), "two")
	equal(t, "attached twice", s.send(&model.Post{FileIds: []string{form}}).Files, nil)
	equal(t, "not a member", status(s.api.UploadFile(s.ctx, []byte("x"), s.AddChannel("eng", "open").ID, "c.log")), 403)

	var eleven []string
	for range 11 {
		eleven = append(eleven, model.NewId())
	}
	equal(t, "eleven files", status(s.api.CreatePost(s.ctx, &model.Post{ChannelId: s.ci.ID, FileIds: eleven})), 400)
}

func TestReactions(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	post := s.dev.Post(s.ci, "look")
	eyes := &model.Reaction{UserId: s.bot.ID, PostId: post.ID, EmojiName: "eyes"}
	got(s.api.SaveReaction(s.ctx, eyes))
	got(s.api.SaveReaction(s.ctx, eyes))
	s.dev.React(post, "eyes")
	equal(t, "reactions", s.Post(post.ID).Reactions, map[string][]string{"eyes": {"pitcrew", "dev"}})
	_, err := s.api.DeleteReaction(s.ctx, eyes)
	check(t, err)
	equal(t, "left", got(s.api.GetReactions(s.ctx, post.ID))[0].UserId, s.dev.ID)
	equal(t, "as another", status(s.api.SaveReaction(s.ctx, &model.Reaction{UserId: s.dev.ID, PostId: post.ID, EmojiName: "eyes"})), 403)
	equal(t, "unknown emoji", status(s.api.SaveReaction(s.ctx, &model.Reaction{UserId: s.bot.ID, PostId: post.ID, EmojiName: "no_such"})), 404)
}

func TestMentions(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	s.ci.Add(s.AddUser("qa.lead").SetStatus("away").AddKeyword("Release"))
	former := s.AddUser("former")
	s.ci.Add(former)
	former.Deactivate()
	s.AddUser("guest")
	for text, want := range map[string]string{
		"@dev":                      "dev",
		"(@DEV), @qa.lead...":       "dev qa.lead",
		"@all.":                     "dev qa.lead",
		"@here":                     "dev",
		"done:@channel":             "dev qa.lead",
		"> @dev":                    "dev",
		"[@dev](/path)":             "dev",
		`\@dev`:                     "dev",
		"@de&#118;":                 "dev",
		"&#64;dev":                  "", // the parser joins text before an entity, but not after it
		"the release is out":        "qa.lead",
		"`@all`":                    "",
		"```\n@all\n```":            "",
		"    @all":                  "",
		"@\u200ball":                "",
		"mail@dev @developer @dev2": "",
		"@guest @former @pitcrew":   "",
	} {
		equal(t, text, strings.Join(s.send(&model.Post{Message: text}).Notified, " "), want)
	}
	attached := func(a *model.MessageAttachment) []string {
		return s.send(&model.Post{Props: model.StringInterface{"attachments": []*model.MessageAttachment{a}}}).Notified
	}
	equal(t, "a title", attached(&model.MessageAttachment{Title: "@dev"}), nil)
	equal(t, "a field", attached(&model.MessageAttachment{Fields: []*model.MessageAttachmentField{{Value: "@dev"}}}), []string{"dev"})
	equal(t, "a group message", s.dev.Post(s.dev.GroupWith(s.bot, former), "hi").Notified, []string{"pitcrew"})

	crowd := []*chatsim.User{s.dev}
	for i := range 999 {
		crowd = append(crowd, s.AddUser(fmt.Sprint("user", i)))
	}
	equal(t, "a crowd", s.dev.Post(s.AddChannel("eng", "everyone", crowd...), "@all @user7").Notified, []string{"user7"})
}

func TestTranscript(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	question := s.dev.Post(s.ci, "Why is it red?")
	answer := s.send(&model.Post{
		RootId: question.ID, Message: "Looking.",
		FileIds: []string{got(s.api.UploadFile(s.ctx, []byte("FAIL"), s.ci.ID, "excerpt.log")).FileInfos[0].Id},
		Props: model.StringInterface{"attachments": []*model.MessageAttachment{{
			Title: "unit", Fields: []*model.MessageAttachmentField{{Title: "Stage", Value: "test"}},
			Actions: []*model.PostAction{button("", "Try a fix", ""), button("", "Retry", "")},
		}}},
	})
	s.bot.Edit(answer, "A test fails.\n\nFix the sum.")
	s.dev.React(answer, "+1")
	equal(t, "transcript", s.Transcript(answer), `dev
  Why is it red?

    pitcrew BOT (edited)
      A test fails.

      Fix the sum.
      │ unit
      │ Stage: test
      │ [ Try a fix ] [ Retry ]
      📎 excerpt.log (4 B)
      :+1: 1
`)
}

func TestWaitReply(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	root := s.dev.Post(s.ci, "first question")
	s.bot.Reply(root, "an old answer")
	question := s.dev.Reply(root, "another answer, please")

	over, cancel := context.WithCancel(s.ctx)
	cancel()
	if _, err := s.WaitReply(over, question, "answer"); err == nil || !strings.Contains(err.Error(), "please") {
		t.Errorf("want an error that shows the thread, got %v", err)
	}
	go func() { s.bot.Edit(s.bot.Reply(root, "wait"), "a new answer") }()
	reply, err := s.WaitReply(s.ctx, question, "answer")
	check(t, err)
	equal(t, "reply", reply.Text, "a new answer")
}

// BenchmarkDigest is one direct message on a server with 2,000 people and 50,000 posts.
func BenchmarkDigest(b *testing.B) {
	s := newScene(b, chatsim.Options{})
	people := make([]*chatsim.User, 2000)
	for i := range people {
		people[i] = s.AddUser(fmt.Sprint("user", i))
	}
	everyone := s.AddChannel("eng", "everyone", people...)
	for i := range 50_000 {
		people[i%len(people)].Post(everyone, "Please look at this, @user7.")
	}
	for i := 0; b.Loop(); i++ {
		direct := got(s.api.CreateDirectChannel(b.Context(), s.bot.ID, people[i%len(people)].ID))
		got(s.api.CreatePost(b.Context(), &model.Post{ChannelId: direct.Id, Message: "Two reviews wait for you."}))
	}
}
