package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/parsers/markdown"
)

// incidentNews asks for on-call and the waiting threads to hear that JobID has opened
// or joined an incident.
type incidentNews struct {
	IncidentID string `json:"incident_id"`
	JobID      int64  `json:"job_id"`
}

func (incidentNews) Kind() string { return "incident_news" }

func (t *Triage) announceIncident(ctx context.Context, job incidentNews) error {
	found, failures, err := t.incident(ctx, job.IncidentID)
	if err != nil || found.ClearedAt != 0 {
		return err
	}
	if t.OnCallChannel != "" {
		key, message := "incident/"+found.ID, chat.Message{Text: onCallText(found, failures)}
		if found.PostID != "" {
			err = t.Chat.Edit(ctx, key, message)
		} else if found.PostID, err = t.Chat.Send(ctx, key, chat.Place{ChannelID: t.OnCallChannel}, message); err == nil {
			_, err = t.DB.ExecContext(ctx, `UPDATE incidents SET post_id = $1 WHERE id = $2`, found.PostID, found.ID)
		}
		if err != nil && !chat.Final(err) {
			return err
		}
	}
	// The answers from before it opened learn of it now; later ones only as they come.
	var answers []string
	err = t.DB.SelectContext(ctx, &answers, `
		SELECT id FROM answers JOIN infrastructure_failures USING (job_id)
		WHERE incident_id = $1 AND (job_id = $2 OR created_at <= $3)`, found.ID, job.JobID, found.OpenedAt)
	for _, id := range answers {
		err = errors.Join(err, t.publish(ctx, id))
	}
	return err
}

// onCallText names no project and quotes no log: the channel is bound to none.
func onCallText(found incident, failures []infrastructureFailure) string {
	projects, jobsByRunner := map[int64]bool{}, map[string]int{}
	for _, failure := range failures {
		projects[failure.ProjectID] = true
		jobsByRunner[failure.Runner]++
	}
	runners := slices.SortedFunc(maps.Keys(jobsByRunner), func(a, b string) int {
		return cmp.Or(cmp.Compare(jobsByRunner[b], jobsByRunner[a]), cmp.Compare(a, b))
	})
	var named []string
	for _, runner := range runners[:min(len(runners), runnersNamed)] {
		named = append(named, fmt.Sprintf("%s (%d)", cmp.Or(markdown.Code(runner), "none assigned"), jobsByRunner[runner]))
	}
	if more := len(runners) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("**Infrastructure incident:** %d jobs in %d projects have failed with %s (%s) since %s UTC.\nRunners: %s.\nI will say here when it clears.",
		len(failures), len(projects), markdown.Code(found.Signature), found.Category,
		time.UnixMilli(failures[len(failures)-1].FinishedAt).UTC().Format("15:04"), strings.Join(named, ", "))
}

// incidentEnd asks for an incident to be closed, and its threads told.
type incidentEnd struct {
	IncidentID string `json:"incident_id"`
	Proven     bool   `json:"proven"`
}

func (incidentEnd) Kind() string { return "incident_end" }

func (t *Triage) announceClearing(ctx context.Context, job incidentEnd) error {
	if _, err := t.DB.ExecContext(ctx, `UPDATE incidents SET cleared_at = $1 WHERE id = $2 AND cleared_at = 0`, t.Now().UnixMilli(), job.IncidentID); err != nil {
		return err
	}
	found, failures, err := t.incident(ctx, job.IncidentID)
	if err != nil {
		return err
	}
	what, text := "cleared/"+found.ID, "**The incident has cleared:** I have not seen its failure for 15 minutes, and jobs pass again."
	if !job.Proven {
		text = "**The incident seems over:** I have not seen its failure for two hours, though no job has passed since."
	}
	if found.PostID != "" {
		if _, err := t.Chat.Send(ctx, what, chat.Place{ChannelID: t.OnCallChannel, RootID: found.PostID}, chat.Message{Text: text}); err != nil && !chat.Final(err) {
			return err
		}
	}
	var answers []string
	err = t.DB.SelectContext(ctx, &answers, `SELECT id FROM answers JOIN infrastructure_failures USING (job_id) WHERE incident_id = $1`, found.ID)
	for _, id := range answers {
		err = errors.Join(err, t.publish(ctx, id))
	}
	for _, failure := range failures {
		err = errors.Join(err, t.tellThreads(ctx, failure.JobID, what, text+" Reply "+t.Chat.Typed("retry")+" to run the job again."))
	}
	return err
}
