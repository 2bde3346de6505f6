package testers

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"pitcrew/internal/chat"
	"pitcrew/internal/store"
	"pitcrew/parsers/links"
)

// A summons is one call for testers, about one commit.
type summons struct {
	ID string `json:"id"`
	// Request is what asked for it. An unasked one has the user who deployed or
	// released, if they are known, and no channel if the project has none.
	Request chat.Request `json:"request"`
	// Link leads to the project again, should the summons be repeated in its own thread.
	Link      links.Link `json:"link"`
	ProjectID int64      `json:"project_id"`
	Project   string     `json:"project"`
	Target    target     `json:"target"`
	Brief     brief      `json:"brief"`
	// Open is set where all in the channel may read the brief.
	Open bool `json:"open,omitempty"`

	Summoner *person  `json:"summoner,omitempty"`
	Called   []person `json:"called"`
	Remarks  []string `json:"remarks,omitempty"`

	// These change, and are stored outside the body.
	Thread chat.Place `json:"-"`
	Marks  []marked   `json:"-"`
}

// A person is someone whom a summons concerns.
type person struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	// Outside the channel, a mention would not reach them.
	Outside bool `json:"outside,omitempty"`
	MayRead bool `json:"may_read,omitempty"`
}

// A mark is a tester's word on a summons.
type mark string

const (
	taken    mark = "take"
	passed   mark = "passed"
	problems mark = "problems"
)

type marked struct {
	Username string `db:"username"`
	Mark     mark   `db:"mark"`
	At       int64  `db:"marked_at"`
}

func (s summons) calls(userID string) bool {
	return slices.ContainsFunc(s.Called, func(p person) bool { return p.ID == userID })
}

// create stores s and returns it, unless one with its id was there first: then that.
func (t *Testers) create(ctx context.Context, s summons) (summons, error) {
	if _, err := t.DB.ExecContext(ctx, `
		INSERT INTO summonses (id, project_id, sha, channel_id, root_id, body, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		s.ID, s.ProjectID, s.Target.SHA, s.Request.Place.ChannelID, s.Request.Place.RootID, store.JSON[summons]{V: s}, t.Now().UnixMilli()); err != nil {
		return s, err
	}
	return t.load(ctx, s.ID)
}

func (t *Testers) load(ctx context.Context, id string) (summons, error) {
	return t.find(ctx, `id = $1`, id)
}

// latestIn returns the newest summons in a thread.
func (t *Testers) latestIn(ctx context.Context, place chat.Place) (summons, error) {
	return t.find(ctx, `root_id = $1 AND root_id <> ''`, place.RootID)
}

// about returns the summons for a commit in a channel.
func (t *Testers) about(ctx context.Context, project int64, sha, channelID string) (summons, error) {
	return t.find(ctx, `project_id = $1 AND sha = $2 AND channel_id = $3`, project, sha, channelID)
}

// find returns the newest summons that fits, or one with no ID.
func (t *Testers) find(ctx context.Context, where string, args ...any) (summons, error) {
	var row struct {
		Body   store.JSON[summons] `db:"body"`
		RootID string              `db:"root_id"`
	}
	err := t.DB.GetContext(ctx, &row, `SELECT body, root_id FROM summonses WHERE `+where+` ORDER BY created_at DESC LIMIT 1`, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return summons{}, nil
	} else if err != nil {
		return summons{}, err
	}
	s := row.Body.V
	s.Thread = chat.Place{ChannelID: s.Request.Place.ChannelID, RootID: row.RootID}
	err = t.DB.SelectContext(ctx, &s.Marks, `SELECT username, mark, marked_at FROM summons_marks WHERE summons_id = $1 ORDER BY marked_at`, s.ID)
	return s, err
}

// summonedBefore returns the commits of the last summonses that may lead up to a target.
func (t *Testers) summonedBefore(ctx context.Context, project int64, at target) ([]string, error) {
	var rows []store.JSON[summons]
	err := t.DB.SelectContext(ctx, &rows, `SELECT body FROM summonses WHERE project_id = $1 AND sha <> $2 ORDER BY created_at DESC LIMIT 20`, project, at.SHA)
	var shas []string
	for _, row := range rows {
		// A merge request's summonses stand for it alone.
		if earlier := row.V.Target; len(shas) < basesTried && (earlier.Ref == at.Ref || earlier.Into+at.Into == "") {
			shas = append(shas, earlier.SHA)
		}
	}
	return shas, err
}
