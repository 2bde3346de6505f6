package main

import (
	"strings"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

func remindersScene(sh *show) {
	s := sh.stage(stage.Options{})
	monday := time.Date(2027, time.March, 8, 0, 0, 0, 0, time.UTC)
	at := func(days, hour int) { s.At(monday.AddDate(0, 0, days).Add(time.Duration(hour) * time.Hour)) }
	reviewer, traveller := s.Person("reviewer", gitlabsim.Developer), s.Person("traveller", gitlabsim.Developer)
	reviewer.SetTimezone("Asia/Tokyo")
	s.SetTime(monday)
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	files := sh.sample("cart")
	files["CODEOWNERS"] = "*.go @dev @reviewer @traveller @maintainer\n"
	project.Commit("main", s.Maintainer.GitLab, "Add up the cart", files)
	s.Start().Later()
	say := func(person stage.Person, text string) {
		post := person.Post(person.DirectWith(s.Bot.User), text)
		s.Reply(post, "")
		sh.thread(s, post)
	}

	sh.tell("It is Monday on a simulated clock. There are no webhooks: the bot sweeps GitLab.")
	say(traveller, "away until 29 March")

	at(0, 12)
	project.Commit("discounts", s.Dev.GitLab, "Give a discount on ten or more", sh.sample("cart-discount"))
	request := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "discounts", Title: "Give a discount on ten or more"})
	s.Later()
	sh.tell("dev opens a merge request with no reviewers. The bot picks from CODEOWNERS: not the author, and nobody who is away.")
	asked := s.Post(s.Channel, "Reviewers: @")
	sh.thread(s, asked)

	request.Approve(s.Maintainer.GitLab)
	s.Later()
	at(1, 0)
	sh.tell("maintainer approves. GitLab calls that approved; the bot counts to two. At nine on Tuesday in Tokyo, only reviewer hears of it.")
	sh.thread(s, s.Direct(reviewer, "waits for you"))
	say(reviewer, "snooze !1 until Thursday")

	var pinged []string
	stuck := func() bool { return len(s.BotPosts(s.Channel)) > 1 }
	for day, seen := 2, len(s.BotPosts(reviewer.DirectWith(s.Bot.User))); !stuck() && day < 30; day++ {
		at(day, 0)
		if now := len(s.BotPosts(reviewer.DirectWith(s.Bot.User))); now > seen {
			pinged, seen = append(pinged, s.Now().Format("Mon 2")), now
		}
	}
	sh.tell("Nothing happens. The next reminders come on %s, and then the channel hears of it, once.", strings.Join(pinged, ", "))
	sh.thread(s, s.Post(s.Channel, "Stuck"))

	request.Approve(reviewer.GitLab)
	s.Later()
	sh.tell("reviewer approves, and dev is told.")
	sh.thread(s, s.Direct(s.Dev, "Approved"))

	request.Merge(s.Maintainer.GitLab)
	s.Later()
	sh.tell("After the merge, the first post reads:")
	sh.thread(s, s.Post(s.Channel, "Merged"))
}
