package mergerequest

import (
	"context"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer"
)

// OptedOut reports whether the merge request has the label that keeps reviews away.
func (v *View) OptedOut() bool {
	return slices.ContainsFunc(v.Labels, func(label string) bool { return strings.EqualFold(label, v.Settings.SkipLabel) })
}

// Exempt says why the merge request gets no review unless someone asks, or returns "".
func (v *View) Exempt() string {
	switch {
	case v.State != gitlab.Opened:
		return "the merge request is " + v.State
	case !v.Settings.Enabled:
		return "the project has turned automatic reviews off"
	case v.OptedOut():
		return "the merge request has the label " + v.Settings.SkipLabel
	case v.Draft:
		return "the merge request is a draft"
	}
	return ""
}

// Glass says what has come of people's attempts to break the glass on the present diff.
type Glass struct {
	// Broken is the attempt that counts, if any. Refused names one who lacks the role.
	Broken  *reviewer.Override
	Refused string
}

// GlassRole returns the lowest role that may break the glass.
func (v *View) GlassRole() gitlab.Role {
	if v.Settings.BreakGlass == config.Developers {
		return gitlab.Developer
	}
	return gitlab.Maintainer
}

// Glass looks for "break glass". It passes the diff that the person had before them:
// no later head, and no other target.
func (v *View) Glass(ctx context.Context) (glass Glass, err error) {
	attempts := v.Orders(BreakGlass)
	if len(attempts) == 0 {
		return glass, nil
	}
	since, err := v.GitLab.DiffedAt(ctx, v.ProjectID, v.IID, v.SHA)
	if err != nil || since.IsZero() {
		return glass, err
	}
	for _, attempt := range attempts {
		if attempt.CreatedAt.Before(since) {
			continue
		}
		allowed, err := v.Has(ctx, attempt.Note, v.GlassRole())
		if err != nil {
			return glass, err
		} else if !allowed {
			glass.Refused = attempt.Author.Username
			continue
		}
		user, err := v.GitLab.User(ctx, attempt.Author.ID)
		if err != nil {
			return glass, err
		} else if !user.Bot {
			return Glass{Broken: &reviewer.Override{By: user.Username, Reason: wording.Clip(v.Redact(attempt.Args), 300)}}, nil
		}
	}
	return glass, nil
}
