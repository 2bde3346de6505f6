package stage

import (
	"context"
	"time"

	"pitcrew/internal/sim/chatsim"
)

// Reply waits for a post of the bot's that follows post in its thread and shows text.
func (s *Stage) Reply(post chatsim.Post, text string) chatsim.Post {
	s.host.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), s.patience)
	defer cancel()
	reply, err := s.Chat.WaitReply(ctx, post, text)
	if err != nil {
		s.host.Fatalf("%v", err)
	}
	return reply
}

// Post waits for a post of the bot's in channel that shows text.
func (s *Stage) Post(channel *chatsim.Channel, text string) chatsim.Post {
	s.host.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), s.patience)
	defer cancel()
	post, err := s.Chat.WaitPost(ctx, channel, text)
	if err != nil {
		s.host.Fatalf("%v", err)
	}
	return post
}

// Direct waits for a direct message to person that shows text.
func (s *Stage) Direct(person Person, text string) chatsim.Post {
	s.host.Helper()
	return s.Post(person.DirectWith(s.Bot.User), text)
}

// Press presses a button, and returns what the bot shows to that person alone.
func (s *Stage) Press(person Person, post chatsim.Post, label string) string {
	s.host.Helper()
	shown, err := person.Press(post, label)
	if err != nil {
		s.host.Fatalf("press %q: %v", label, err)
	}
	return shown
}

// BotPosts returns what the bot has posted in channel, oldest first.
func (s *Stage) BotPosts(channel *chatsim.Channel) []chatsim.Post {
	var posts []chatsim.Post
	for _, post := range s.Chat.Posts(channel) {
		if post.Author == s.Bot.User {
			posts = append(posts, post)
		}
	}
	return posts
}

// Until waits for a condition.
func (s *Stage) Until(what string, holds func() bool) {
	s.host.Helper()
	for deadline := time.Now().Add(s.patience); !holds(); time.Sleep(5*time.Millisecond + time.Since(deadline.Add(-s.patience))/50) {
		if time.Now().After(deadline) {
			s.host.Fatalf("waited %v for %s", s.patience, what)
		}
	}
}

// Settle waits until the bot has heard all that was posted and has nothing left to
// do, except for jobs that it has put off. What has not happened by then will not.
func (s *Stage) Settle() {
	s.host.Helper()
	// Events arrive in order, so once this one is in, all before it are.
	last := s.stagehand.Post(s.stagehand.DirectWith(s.Bot.User), "help")
	s.Until("the bot to hear the last post", func() bool {
		return s.Count(`SELECT count(*) FROM events WHERE key LIKE $1`, "post/"+last.ID+"/%") > 0
	})
	s.Until("the queue to run empty", func() bool {
		return s.Count(`SELECT count(*) FROM river_job
			WHERE state = 'running' OR state IN ('available', 'retryable') AND (attempt > 0 OR attempted_at IS NULL)`) == 0
	})
}

// Count returns the number that a query of the bot's database yields.
func (s *Stage) Count(query string, args ...any) int {
	s.host.Helper()
	var count int
	if err := s.DB().GetContext(context.Background(), &count, query, args...); err != nil {
		s.host.Fatalf("%v", err)
	}
	return count
}
