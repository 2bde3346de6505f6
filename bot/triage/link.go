package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/parsers/links"
)

const (
	maxLinks = 5
	// admitDelayAt is the attempt at which the asker hears that GitLab is not answering.
	admitDelayAt = 4
)

// linkJob asks for the first answer to a link.
type linkJob struct {
	Request chat.Request `json:"request"`
	Link    links.Link   `json:"link"`
	// Quiet says nothing unless there is a failure to show.
	Quiet bool `json:"quiet,omitempty"`
}

func (linkJob) Kind() string { return "explain_link" }

func (j linkJob) key() string {
	return fmt.Sprintf("%s/%s/%d/%s", j.Request.Key, j.Link.Kind, j.Link.ID, j.Link.Project)
}

// Links returns the links in text that can be explained.
func (t *Triage) Links(text string) []links.Link {
	return slices.DeleteFunc(links.Find(t.GitLab.Base, text), func(link links.Link) bool { return !explain.Explains(link.Kind) })
}

// Explain has the links in request.Args answered. People paste merge requests for
// many reasons, so unless the bot was asked, those get a word only if they have failed.
func (t *Triage) Explain(ctx context.Context, request chat.Request, asked bool) (chat.Reply, error) {
	found := t.Links(request.Args)
	for _, link := range found[:min(len(found), maxLinks)] {
		job := linkJob{Request: request, Link: link, Quiet: !asked && link.Kind == links.MergeRequest}
		if err := t.Queue.Once(ctx, job.key(), job); err != nil {
			return chat.Reply{}, err
		}
	}
	if len(found) > maxLinks && (asked || slices.ContainsFunc(found[maxLinks:], func(l links.Link) bool { return l.Kind != links.MergeRequest })) {
		return chat.Say("I take the first %d links of a post. For more jobs, paste their pipeline's link.", maxLinks), nil
	}
	return chat.Reply{}, nil
}

func (t *Triage) explainCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if len(t.Links(request.Args)) == 0 {
		return chat.Reply{}, chat.ErrUsage
	}
	return t.Explain(ctx, request, true)
}

func (t *Triage) answerLink(ctx context.Context, job linkJob) error {
	answers, err := t.Explainer.Link(ctx, job.Link, func(ctx context.Context, subject access.Subject) (access.Grant, error) {
		return t.Access.Grant(ctx, job.Request, subject)
	})
	switch {
	case errors.Is(err, explain.ErrHidden):
		return t.tell(ctx, job, "refused", fmt.Sprintf(
			"I cannot show you that %s: it does not exist, or you or I may not read it. %s "+
				"You can also paste the link in a channel that is bound to the project.", job.Link.Kind, t.People.LinkHint()))
	case err != nil && queue.Attempt(ctx) >= admitDelayAt:
		return errors.Join(err, t.tell(ctx, job, "delayed", delayNotice(err)))
	case err != nil:
		return err
	case len(answers) == 0:
		return t.tell(ctx, job, "empty", "That merge request has no pipeline, so there is no failure to explain.")
	}
	return chat.GiveUpIfFinal(t.deliver(ctx, job, answers))
}

func delayNotice(err error) string {
	if gitlab.Unauthorized(err) {
		return "GitLab refuses my token. Whoever runs me has to renew `gitlab.token`; I keep trying for two hours."
	}
	return "GitLab is not answering me. I keep trying for two hours, and will answer here."
}

// deliver posts each answer where its readers are: in the thread, or to the asker.
func (t *Triage) deliver(ctx context.Context, job linkJob, answers []explain.Answer) error {
	places := map[access.Reach]chat.Place{access.Thread: job.Request.Place}
	for _, answer := range answers {
		if answer.Status != "" && job.Quiet {
			continue
		}
		reach := answer.Grant.Reach
		if _, known := places[reach]; !known {
			var err error
			if places[reach], err = t.Chat.Direct(ctx, job.Request.UserID); err != nil {
				return err
			}
		}
		thread, err := t.post(ctx, job, answer, places[reach])
		if err != nil {
			return err
		}
		places[reach] = thread // further causes follow the first
	}
	if _, direct := places[access.Asker]; direct {
		return t.tell(ctx, job, "direct", "I have answered by direct message, since not everyone here may read that log.")
	}
	return nil
}

// post sends one answer, and returns its thread.
func (t *Triage) post(ctx context.Context, job linkJob, answer explain.Answer, place chat.Place) (chat.Place, error) {
	// The key names the job and not the link, so two links to one failure get one answer.
	key := fmt.Sprintf("%s/answer/%d/%d/%s%s", job.Request.Key, answer.Job.PipelineID, answer.Job.ID, answer.Job.Name, answer.Status)
	if answer.Status != "" {
		_, err := t.Chat.Send(ctx, key, place, chat.Message{Text: explain.Markdown.Answer(answer)})
		return place, err
	}
	r := record{Answer: answer, ID: chat.ShortID(key), Request: job.Request}
	if err := t.create(ctx, r); err != nil {
		return place, err
	}
	sent, err := t.send(ctx, post{Key: key, AnswerID: r.ID, Kind: firstPost}, place, t.message(r, firstPost))
	if err != nil {
		return place, err
	}
	return sent.thread(), t.Queue.Once(ctx, r.ID, enrichJob{AnswerID: r.ID})
}

// tell says something about a link in its thread, once for each post.
func (t *Triage) tell(ctx context.Context, job linkJob, what, text string) error {
	if job.Quiet {
		return nil
	}
	_, err := t.Chat.Send(ctx, job.Request.Key+"/"+what, job.Request.Place, chat.Message{Text: text})
	return chat.GiveUpIfFinal(err)
}
