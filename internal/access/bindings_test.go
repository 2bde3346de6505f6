package access

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store/storetest"
)

// namesAsIDs finds every channel, under its name.
type namesAsIDs struct{}

func (namesAsIDs) ChannelID(_ context.Context, name string) (string, error) { return name, nil }

func TestAProjectsChannelsAndAChannelsPaths(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		db := storetest.Open(t, address)
		bindings, err := Bind(t.Context(), db, namesAsIDs{}, map[config.Channel]config.Paths{
			"all": {"shop", "shop/pay"}, "pay": {"shop/pay"}, "web": {"shop/web"},
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := db.ExecContext(t.Context(), `INSERT INTO watches (project_id, channel_id, path, branches, user_id, created_at, polled_at)
			VALUES (1, 'watch', 'shop/web', '', '', 0, 0), (2, 'watch', 'Shop/App', '', '', 0, 0), (2, 'web', 'Shop/App', '', '', 1, 0)`); err != nil {
			t.Fatal(err)
		}
		for _, test := range []struct {
			id         int64
			path, want string
		}{
			{1, "shop/web", "[web]"},
			{2, "Shop/App", "[watch web]"},
			{3, "shop/pay/cards", "[all pay]"},
			{4, "shop/website", "[all]"},
			{5, "shopping/list", "[]"},
		} {
			if got, err := bindings.ChannelsOf(t.Context(), Subject{ID: test.id, Path: test.path}); err != nil || fmt.Sprint(got) != test.want {
				t.Errorf("the channels of %s are %v, %v; want %s", test.path, got, err, test.want)
			}
		}
		for channel, want := range map[string]string{"web": "[shop/app shop/web]", "all": "[shop shop/pay]", "other": "[]"} {
			if got, err := bindings.PathsOf(t.Context(), channel); err != nil || fmt.Sprint(got) != want {
				t.Errorf("the paths of %s are %v, %v; want %s", channel, got, err, want)
			}
		}
	})
}

func TestAProjectWithClosedCodeOrMergeRequestsIsNotPublic(t *testing.T) {
	for closed, want := range map[[2]string]bool{{"enabled", "enabled"}: true, {"private", "enabled"}: false, {"enabled", "private"}: false} {
		var project gitlab.Project
		err := json.Unmarshal(fmt.Appendf(nil, `{"visibility": "public", "public_jobs": true, "builds_access_level": "enabled",
			"repository_access_level": %q, "merge_requests_access_level": %q}`, closed[0], closed[1]), &project)
		if got := Public(&project); got != want || err != nil {
			t.Errorf("%v: got %v, %v", closed, got, err)
		}
	}
}
