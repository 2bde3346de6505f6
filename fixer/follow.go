package fixer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
	"pitcrew/internal/telemetry"
	"pitcrew/parsers/markdown"
)

// longestFix is how long errors are waited out.
const longestFix = 24 * time.Hour

// followJob sees a fix through.
type followJob struct {
	FixID string `json:"fix_id"`
}

func (followJob) Kind() string { return "fix_follow" }

// resumeJob gives each fix that is under way its followJob back, should that be lost.
type resumeJob struct{}

func (resumeJob) Kind() string { return "fix_resume" }

func (f *Fixer) resume(ctx context.Context, _ resumeJob) error {
	var ids []string
	err := f.DB.SelectContext(ctx, &ids, `SELECT id FROM fixes WHERE finished_at = 0`)
	for _, id := range ids {
		err = errors.Join(err, f.Queue.Ensure(ctx, followJob{FixID: id}))
	}
	return err
}

// follow takes a fix one step on. It shows each state before it acts on it.
func (f *Fixer) follow(ctx context.Context, job followJob) error {
	r, err := f.load(ctx, job.FixID)
	if err != nil || r.FinishedAt != 0 {
		return err
	}
	// Once its post stands, a fix goes on even while Mattermost is away.
	unshown := f.show(ctx, r)
	if chat.Final(unshown) {
		r.Cancelled, unshown = true, nil // the thread is gone
	}
	if unshown != nil && (r.Shown == "" || r.State == done) {
		return unshown
	} else if r.State == done {
		return f.finish(ctx, r)
	}

	before := *r
	err = f.step(ctx, r)
	if overdue := f.Now().Sub(time.UnixMilli(r.CreatedAt)) > longestFix; err != nil && (ctx.Err() != nil || !final(err) && !overdue) {
		return err
	} else if err != nil && r.State == closing {
		r.State, r.Outcome = done, r.Body.V.Ending
		r.Body.V.Reason += " I could not remove " + markdown.Code(r.branch()) + ". " + f.reason(err)
	} else if err != nil {
		r.giveUp(failed, f.reason(err))
	}
	if !reflect.DeepEqual(*r, before) {
		if err := f.save(ctx, r); err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
		return queue.Snooze(0)
	}
	if r.State == waiting {
		return queue.Snooze(f.Config.PollInterval / 6)
	}
	return queue.Snooze(f.Config.PollInterval / 20)
}

func (f *Fixer) step(ctx context.Context, r *record) error {
	switch {
	case r.Cancelled && (r.State == working || r.State == waiting): // a push is let finish, so that its branch can go
		r.giveUp(cancelled, "")
		return nil
	case r.State == waiting:
		return f.await(ctx, r)
	case r.State == proposing:
		return f.propose(ctx, r)
	case r.State == closing:
		return f.clearUp(ctx, r)
	}
	return f.Queue.Ensure(ctx, workJob{FixID: r.ID, Round: r.Round})
}

// finish follows the final post. What that had to leave out of a failure, the asker gets directly.
func (f *Fixer) finish(ctx context.Context, r *record) error {
	if r.Outcome == failed && !r.Body.V.ShowCode {
		whole := *r
		whole.Body.V.ShowCode = true
		place, err := f.Chat.Direct(ctx, r.Body.V.AskerID)
		if err == nil {
			_, err = f.Chat.Send(ctx, "fix/"+r.ID+"/details", place, whole.message())
		}
		if err != nil && !chat.Final(err) {
			return err
		}
	}
	_, err := f.DB.ExecContext(ctx, `UPDATE fixes SET finished_at = $1 WHERE id = $2`, f.Now().UnixMilli(), r.ID)
	if err == nil {
		telemetry.Outcome(ctx, "fix", string(r.Outcome))
	}
	return err
}

// show makes the fix's one post say how it stands.
func (f *Fixer) show(ctx context.Context, r *record) error {
	key, message := "fix/"+r.ID, r.message()
	if link := f.Journal.Link(r.ID); link != "" && r.Outcome != "" {
		message.Text += "\n\n" + link
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(message.Text)))
	if digest == r.Shown {
		return nil
	}
	if _, err := f.Chat.Send(ctx, key, r.Body.V.Thread, message); err != nil {
		return err
	}
	// Unless nothing has happened yet, an earlier attempt may have sent other words.
	if r.Shown != "" || r.Version > 0 {
		if err := f.Chat.Edit(ctx, key, message); err != nil {
			return err
		}
	}
	r.Shown = digest
	_, err := f.DB.ExecContext(ctx, `UPDATE fixes SET shown = $1 WHERE id = $2`, digest, r.ID)
	return err
}
