package reviewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pitcrew/parsers/diff"
)

// A matrix is a model's ruling on which criteria bear on which files.
type matrix struct {
	Files []struct {
		Path     string
		Criteria []string
	}
}

func (m matrix) whole() bool { return len(m.Files) > 0 }

// A doubt is a pair that a model has yet to rule on.
type doubt struct {
	criterion *sifted
	path, key string
	unrelated bool
}

// pair is the second filter. It takes one request for each part, whatever the number of criteria.
func (w *work) pair(ctx context.Context, criteria []*sifted) {
	doubts, failures := make([][]doubt, len(w.parts)), make([]error, len(w.parts))
	var group errgroup.Group
	group.SetLimit(w.settings.Parallel)
	for i, p := range w.parts {
		for _, piece := range p {
			doubts[i] = append(doubts[i], w.doubtsAbout(ctx, piece, criteria)...)
		}
		if len(doubts[i]) > 0 {
			group.Go(func() error {
				failures[i] = w.settle(ctx, p, doubts[i])
				return nil
			})
		}
	}
	_ = group.Wait() // each part holds its own error
	for _, d := range slices.Concat(doubts...) {
		d.criterion.files[d.path] = d.criterion.files[d.path] || !d.unrelated
	}
	if err := cmp.Or(failures...); err != nil {
		w.note("The criteria were held against more files than may be needed, since those could not be sifted: %v.", err)
	}
}

// doubtsAbout settles the pairs of a piece of diff that need no model, and returns the others.
func (w *work) doubtsAbout(ctx context.Context, piece diff.File, criteria []*sifted) (doubts []doubt) {
	var lines strings.Builder // without their numbers, which a rebase changes
	for _, line := range slices.Concat(piece.Hunks...) {
		fmt.Fprintf(&lines, "%c%s\n", line.Op, line.Text)
	}
	text := digest(lines.String())
	for _, s := range criteria {
		key := digest(w.siftKey(s.Check), piece.Path, text)
		var related bool
		switch {
		case !s.reads(part{piece}):
		case s.Scope == RepositoryScope && (!w.again() || w.hasOpen(s.Check, "")), w.hasOpen(s.Check, piece.Path):
			s.files[piece.Path] = true
		case recall(ctx, w, key, &related):
			s.files[piece.Path] = s.files[piece.Path] || related
		default:
			doubts = append(doubts, doubt{criterion: s, path: piece.Path, key: key})
		}
	}
	return doubts
}

// settle asks about the doubts of a part. Those that get no clear answer stay related.
func (w *work) settle(ctx context.Context, p part, doubts []doubt) error {
	var asked struct{ Criteria, Diffs []document }
	for _, d := range doubts {
		if rule := (document{d.criterion.Name, d.criterion.Text}); !slices.Contains(asked.Criteria, rule) {
			asked.Criteria = append(asked.Criteria, rule)
		}
	}
	for _, piece := range p {
		if slices.ContainsFunc(doubts, func(d doubt) bool { return d.path == piece.Path }) {
			asked.Diffs = append(asked.Diffs, w.shown(piece))
		}
	}
	answer, err := ask[matrix](ctx, w, w.siftQuestion("criteria", "pairs", render("pairs", asked)))
	if err != nil {
		return err
	}
	named := map[string][]string{}
	for _, row := range answer.Files {
		if row.Criteria != nil {
			named[row.Path] = append(append([]string{}, named[row.Path]...), row.Criteria...)
		}
	}
	unknown := func(name string) bool {
		return !slices.ContainsFunc(asked.Criteria, func(rule document) bool { return rule.Name == name })
	}
	for i, d := range doubts {
		if names, answered := named[d.path]; answered && !slices.ContainsFunc(names, unknown) {
			doubts[i].unrelated = !slices.Contains(names, d.criterion.Name)
			keep(ctx, w, d.key, !doubts[i].unrelated)
		} else {
			err = errors.New("the model's answer leaves a file out, or names an unknown criterion")
		}
	}
	return err
}
