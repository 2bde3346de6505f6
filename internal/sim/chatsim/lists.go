package chatsim

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/mattermost/mattermost/server/public/model"
)

const (
	maxSinceRows   = 1000
	defaultPerPage = 60
	maxPerPage     = 200
)

func newestFirst(a, b *record) int { return cmp.Compare(b.post.CreateAt, a.post.CreateAt) }

// postList has rows in its order, and their roots besides.
func postList(rows []*record) *model.PostList {
	list := model.NewPostList()
	for _, rec := range rows {
		list.AddOrder(rec.post.Id)
		list.AddPost(rec.wire())
		if list.Posts[rec.root.post.Id] == nil && rec.post.RootId != "" {
			list.AddPost(rec.root.wire())
		}
	}
	return list
}

func (s *Server) getChannelPosts(r *request) (*model.PostList, *model.AppError) {
	c := s.channels.byID[r.args[0]]
	if c == nil {
		return nil, notFound("app.channel.get.existing.app_error")
	}
	if !c.readableBy(r.user) || r.flag("include_deleted") {
		return nil, errForbidden
	}
	if since := r.number("since"); since > 0 {
		return postList(c.changedSince(since)), nil
	}

	after, before := r.URL.Query().Get("after"), r.URL.Query().Get("before")
	rows := c.rows
	if id := cmp.Or(after, before); id != "" {
		if !model.IsValidId(id) {
			return nil, errBadBody
		}
		anchor := s.posts[id]
		if anchor == nil {
			return postList(nil), nil
		}
		if after != "" {
			rows = rows[c.countUpTo(anchor.post.CreateAt):]
		} else {
			rows = rows[:c.countUpTo(anchor.post.CreateAt-1)]
		}
	}

	// Pages lead away from the anchor, or back from the present.
	walk := slices.Backward(rows)
	if after != "" {
		walk = slices.All(rows)
	}
	perPage := min(cmp.Or(r.number("per_page"), defaultPerPage), maxPerPage)
	skip, rootsOnly := r.number("page")*perPage, r.flag("collapsedThreads")
	var page []*record
	for _, rec := range walk {
		if rec.deleted() || rootsOnly && rec.root != rec {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		if page = append(page, rec); int64(len(page)) == perPage {
			break
		}
	}
	slices.SortFunc(page, newestFirst)
	list := postList(page)
	if len(page) > 0 {
		list.NextPostId = firstLive(slices.All(c.rows[c.countUpTo(page[0].post.CreateAt):]))
		list.PrevPostId = firstLive(slices.Backward(c.rows[:c.countUpTo(page[len(page)-1].post.CreateAt-1)]))
	}
	return list, nil
}

// countUpTo counts the rows created at or before a time.
func (c *Channel) countUpTo(at int64) int {
	return sort.Search(len(c.rows), func(i int) bool { return c.rows[i].post.CreateAt > at })
}

func firstLive(rows iter.Seq2[int, *record]) string {
	for _, rec := range rows {
		if !rec.deleted() {
			return rec.post.Id
		}
	}
	return ""
}

// changedSince includes deleted posts and edit history. The database applies
// its cap before it sorts, so any rows may be missing: here the random ids decide.
func (c *Channel) changedSince(since int64) []*record {
	rows := slices.DeleteFunc(slices.Concat(c.rows, c.history), func(rec *record) bool { return rec.post.UpdateAt <= since })
	if len(rows) > maxSinceRows {
		slices.SortFunc(rows, func(a, b *record) int { return cmp.Compare(a.post.Id, b.post.Id) })
		rows = rows[:maxSinceRows]
	}
	slices.SortStableFunc(rows, newestFirst)
	return rows
}

// getThread puts the post that was asked for first. Without a direction the
// database promises no order for the rest: here it is newest first.
func (s *Server) getThread(r *request) (*model.PostList, *model.AppError) {
	direction, from, perPage := r.URL.Query().Get("direction"), r.number("fromCreateAt"), int(r.number("perPage"))
	if !slices.Contains([]string{"", "up", "down"}, direction) || perPage > maxPerPage || r.URL.Query().Has("fromPost") && from == 0 {
		return nil, errBadBody
	}
	asked, err := s.readable(r.user, r.args[0])
	if err != nil {
		return nil, err
	}
	rows := asked.thread()
	if direction != "down" {
		slices.Reverse(rows)
	}
	if from != 0 {
		rows = slices.DeleteFunc(rows, func(rec *record) bool {
			return rec.post.CreateAt == from || (rec.post.CreateAt < from) == (direction == "down")
		})
	}
	hasNext := perPage > 0 && len(rows) > perPage
	if hasNext {
		rows = rows[:perPage]
	}
	rows = slices.DeleteFunc(rows, func(rec *record) bool { return rec == asked })
	list := postList(slices.Insert(rows, 0, asked))
	list.HasNext = &hasNext
	return list, nil
}
