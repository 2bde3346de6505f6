package reminders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
	"pitcrew/parsers/codeowners"
	"pitcrew/reminders/rules"
)

// maxOwnedFiles is how many changed files are looked up in CODEOWNERS.
const maxOwnedFiles = 300

// picks are the reviewers that Pitcrew has chosen. The free tier of GitLab has one seat
// for a reviewer, so those beyond it are reviewers only here.
type picks struct {
	// Made keeps it to one pick: whoever removes the reviewers has a reason.
	Made   bool           `json:"made,omitempty"`
	People []rules.Person `json:"people,omitempty"`
	// Seated are those whom GitLab took, and who have left People.
	Seated []int64 `json:"seated,omitempty"`
}

// following returns the picks that stand: none once a person has changed the reviewers.
func (p picks) following(seats []rules.Seat) picks {
	var named []int64
	for _, seat := range seats {
		if !seat.Bot {
			named = append(named, seat.ID)
		}
	}
	slices.Sort(named)
	unseated := slices.DeleteFunc(slices.Clone(p.People), func(person rules.Person) bool { return slices.Contains(named, person.ID) })
	switch {
	case slices.Equal(named, p.Seated):
		return p
	case p.Seated == nil && len(unseated)+len(named) == len(p.People):
		return picks{Made: true, People: unseated, Seated: named}
	}
	return picks{Made: p.Made}
}

func (rec record) needsPicks() bool {
	return !rec.AskedAt.IsZero() && rec.Ready() && !rec.Approved() && len(rec.Reviewers) == 0 && !rec.Picks.Made && rec.Said.Asked == nil
}

// seat names the picks in GitLab, once, behind any bot that reviews already.
func (r *Reminders) seat(ctx context.Context, rec record, read reading) error {
	if len(rec.Picks.People) == 0 || rec.Picks.Seated != nil || !rec.Ready() {
		return nil
	}
	var ids []int64
	for _, seat := range read.Reviewers {
		ids = append(ids, seat.ID)
	}
	for _, person := range rec.Picks.People {
		ids = append(ids, person.ID)
	}
	_, err := r.DB.Once(ctx, store.Effect{
		Key:  rec.key("seat"),
		Find: func(time.Time) (string, error) { return "", nil }, // had it worked, they would be seated
		Create: func() (string, error) {
			if err := r.GitLab.AssignReviewers(ctx, rec.ProjectID, rec.IID, ids); !gitlab.Hidden(err) {
				return "assigned", err
			}
			return "refused", nil
		},
	})
	return err
}

// A candidate may be picked.
type candidate struct {
	rules.Person
	// files is how many of the changed ones they own, and load how many reviews they owe.
	files, load int
	matched     bool
}

// candidates returns the nominees who may approve, have not, and are at work.
func (r *Reminders) candidates(ctx context.Context, p *project, rec record, target string) (candidates []candidate, err error) {
	files, err := r.nominees(ctx, p, rec.IID, target)
	if err != nil {
		return nil, err
	}
	contacts, err := r.contacts(ctx, p, slices.Collect(maps.Keys(files)))
	if err != nil {
		return nil, err
	}
	for id, contact := range contacts {
		person, err := r.person(ctx, id)
		if err != nil {
			return nil, err
		}
		if !person.Bot && id != rec.Author.ID && !rec.Voted(id) && contact.role >= gitlab.Developer && contact.away == nil {
			candidates = append(candidates, candidate{Person: person, files: files[id], matched: contact.reachable()})
		}
	}
	return candidates, nil
}

// pick chooses as many reviewers as votes are missing.
func (r *Reminders) pick(ctx context.Context, rec record, candidates []candidate) (picks, error) {
	for i, c := range candidates {
		if err := r.DB.GetContext(ctx, &candidates[i].load, `SELECT count(*) FROM turns WHERE gitlab_id = $1 AND reviewing`, c.ID); err != nil {
			return picks{}, err
		}
	}
	return picks{Made: true, People: choose(candidates, rec.Quorum-len(rec.Votes), rec.IID)}, nil
}

// choose prefers those who can be reminded, then owners, then the least loaded.
func choose(candidates []candidate, wanted int, iid int64) (chosen []rules.Person) {
	if len(candidates) == 0 {
		return nil
	}
	// Each merge request starts the list elsewhere, so that ties do not always go one way.
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.ID, b.ID) })
	start := iid % int64(len(candidates))
	candidates = slices.Concat(candidates[start:], candidates[:start])
	first := func(holds bool) int {
		if holds {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(first(a.matched)-first(b.matched), first(a.files > 0)-first(b.files > 0), a.load-b.load, b.files-a.files)
	})
	for _, c := range candidates[:min(wanted, len(candidates))] {
		chosen = append(chosen, c.Person)
	}
	return chosen
}

// nominees returns the project's own list and the owners of the changed files, each
// with the number of those that they own.
func (r *Reminders) nominees(ctx context.Context, p *project, iid int64, target string) (map[int64]int, error) {
	owned, err := r.owners(ctx, p.ID, iid, target)
	if err != nil {
		return nil, err
	}
	owners := slices.SortedFunc(maps.Keys(owned), func(a, b string) int { return cmp.Or(owned[b]-owned[a], cmp.Compare(a, b)) })
	owners = owners[:min(len(owners), config.MaxReviewers)]
	for _, name := range p.settings.Reviewers {
		if _, isOwner := owned["@"+string(name)]; !isOwner {
			owners = append(owners, "@"+string(name))
		}
	}
	files := map[int64]int{}
	for _, owner := range owners {
		ids, err := r.accountsOf(ctx, p.ID, owner)
		if err != nil && !gitlab.Hidden(err) {
			return nil, fmt.Errorf("look up %s: %w", owner, err)
		}
		// Of a large group, each merge request considers another part.
		for i := range min(len(ids), config.MaxReviewers) {
			files[ids[(iid*config.MaxReviewers+int64(i))%int64(len(ids))]] += owned[owner]
		}
	}
	return files, nil
}

// owners reads CODEOWNERS from the target branch, so that a change cannot choose its own.
func (r *Reminders) owners(ctx context.Context, project, iid int64, target string) (map[string]int, error) {
	owned := map[string]int{}
	for _, location := range codeowners.Locations {
		text, err := r.GitLab.File(ctx, project, target, location)
		if gitlab.Hidden(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		file := codeowners.Parse(text)
		paths, err := r.GitLab.PathsTouched(ctx, project, iid, maxOwnedFiles)
		for _, path := range paths {
			for _, owner := range file.Owners(path) {
				owned[owner]++
			}
		}
		return owned, err
	}
	return owned, nil
}

// accountsOf returns who an owner stands for: a user, an address, a group or a role.
func (r *Reminders) accountsOf(ctx context.Context, project int64, owner string) ([]int64, error) {
	if role, isRole := strings.CutPrefix(owner, "@@"); isRole {
		wanted := map[string]gitlab.Role{"developer": gitlab.Developer, "maintainer": gitlab.Maintainer, "owner": gitlab.Owner}[strings.TrimSuffix(role, "s")]
		roles, err := r.GitLab.AllRoles(ctx, project)
		maps.DeleteFunc(roles, func(_ int64, role gitlab.Role) bool { return role != wanted })
		return slices.Sorted(maps.Keys(roles)), err
	}
	name, isName := strings.CutPrefix(owner, "@")
	find := r.GitLab.UserWithEmail
	if isName {
		find = r.GitLab.UserNamed
	}
	switch user, err := find(ctx, name); {
	case user != nil:
		return []int64{user.ID}, nil
	case err != nil || !isName:
		return nil, err
	}
	return r.GitLab.GroupMembers(ctx, name)
}
