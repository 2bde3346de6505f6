package reviewer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/llm"
	"pitcrew/reviewer/codemap"
)

const (
	maxQueries   = 3
	maxChecklist = 5
	topChunks    = 5
)

// A Sieve counts the pairs of a criterion and a changed file, and those that no agent had to read.
type Sieve struct {
	Pairs   int `json:"pairs"`
	Removed int `json:"removed"`
	// What has removed them: a criterion's paths, its having no bearing on the repository, or none on the file.
	ByPaths      int `json:"by_paths"`
	ByRepository int `json:"by_repository"`
	ByFile       int `json:"by_file"`
}

// A sifted is a criterion with what the two filters have made of it. A filter that
// fails removes nothing.
type sifted struct {
	Check
	preparation
	// foreign says why it has no bearing on the repository, if it has none.
	foreign string
	// files holds the changed files on which it bears.
	files map[string]bool
	err   error
}

// A preparation is what a model makes of a criterion's text, once.
type preparation struct{ Queries, Checklist []string }

func (p preparation) whole() bool { return len(p.Queries) > 0 && len(p.Checklist) > 0 }

// A relevance is no yes or no, since a model that sees the criterion broken tends to say no.
type relevance struct{ Reasoning, Seen string }

func (r relevance) whole() bool { return r.Seen != "" }

func (r relevance) foreign() bool { return strings.EqualFold(r.Seen, "unrelated") }

// criteria returns those that this review holds the change to, before any filter.
func (w *work) criteria() []Check {
	return slices.DeleteFunc(slices.Clone(w.policy.checks), func(c Check) bool {
		return !c.isCriterion() || c.fault != nil || w.skips(c.Name) || !slices.Contains(c.Tiers, w.report.Tier)
	})
}

func (w *work) hasCriteria() bool {
	return slices.ContainsFunc(w.criteria(), func(c Check) bool { return c.reads(w.fresh()) })
}

// sift works out which criteria bear on the repository, and on which of the changed files.
func (w *work) sift(ctx context.Context) {
	criteria, fresh := w.criteria(), w.fresh()
	if w.Models == nil || w.report.Quick || len(criteria) == 0 || len(fresh) == 0 {
		return
	}
	count := &Sieve{Pairs: len(criteria) * len(fresh)}
	var all []*sifted
	var group errgroup.Group
	group.SetLimit(w.settings.Parallel)
	for _, c := range criteria {
		s := &sifted{Check: c, files: map[string]bool{}}
		if all, w.sifted[c.Name] = append(all, s), s; c.reads(fresh) {
			group.Go(func() error {
				s.err = w.weigh(ctx, s)
				return nil
			})
		}
	}
	_ = group.Wait() // each holds its own error
	w.pair(ctx, slices.DeleteFunc(slices.Clone(all), func(s *sifted) bool { return s.foreign != "" }))

	for _, s := range all {
		if s.err != nil {
			w.note("The criterion %s was taken as relevant, since that could not be judged: %v.", s.Name, s.err)
		}
		for _, f := range fresh {
			switch {
			case !s.reads(part{f}):
				count.ByPaths++
			case s.foreign != "":
				count.ByRepository++
			case !s.files[f.Path]:
				count.ByFile++
			}
		}
	}
	count.Removed = count.ByPaths + count.ByRepository + count.ByFile
	w.report.Receipt.Criteria = count
	w.pickChecks()
}

// weigh is the first filter. A yes holds until the survey changes. A no holds only for
// the chunks that it was given, which come from the head: this change may be the one
// that brings a database into the project.
func (w *work) weigh(ctx context.Context, s *sifted) (err error) {
	key := w.siftKey(s.Check)
	if !recall(ctx, w, key, &s.preparation) {
		if s.preparation, err = ask[preparation](ctx, w, w.siftQuestion(s.Name, "prepare", render("prepare", s.Check))); err != nil {
			s.preparation = preparation{}
			return err
		}
		s.Queries, s.Checklist = firstLines(s.Queries, maxQueries), firstLines(s.Checklist, maxChecklist)
		keep(ctx, w, key, s.preparation)
	}
	var r relevance
	if key = digest(key, w.sight.survey.Key); w.sight.code == nil || w.hasOpen(s.Check, "") || recall(ctx, w, key, &r) {
		return nil
	}
	chunks, forChunks := []string{}, key
	for _, hit := range w.topChunks(ctx, s.Queries) {
		chunks, forChunks = append(chunks, hit.String()), digest(forChunks, hit.Path, hit.Text)
	}
	if forChunks += " no"; !recall(ctx, w, forChunks, &r) {
		task := render("relevance", struct {
			Check
			Survey string
			Chunks []string
		}{s.Check, w.sight.survey.String(), chunks})
		if r, err = ask[relevance](ctx, w, w.siftQuestion(s.Name, "relevance", task)); err != nil {
			return err
		}
		if r.foreign() {
			key = forChunks
		}
		keep(ctx, w, key, r)
	}
	if r.foreign() {
		s.foreign = strings.TrimSuffix("not relevant to this repository: "+oneLine(r.Reasoning, 300), ": ")
	}
	return nil
}

func firstLines(texts []string, n int) (lines []string) {
	for _, text := range texts {
		if text = oneLine(text, 400); text != "" && len(lines) < n {
			lines = append(lines, text)
		}
	}
	return lines
}

// topChunks takes each query's best hit, then each one's second, and so on.
func (w *work) topChunks(ctx context.Context, queries []string) (top []codemap.Hit) {
	rankings := make([][]codemap.Hit, len(queries))
	for i, query := range queries {
		rankings[i] = w.sight.code.Search(ctx, query, topChunks+len(w.policy.checks))
		// A criterion's own file fits its queries best, and says nothing of the code.
		rankings[i] = slices.DeleteFunc(rankings[i], func(hit codemap.Hit) bool { return strings.HasPrefix(strings.ToLower(hit.Path), ".pitcrew") })
	}
	for rank := range topChunks {
		for _, hits := range rankings {
			if rank < len(hits) && len(top) < topChunks && !slices.Contains(top, hits[rank]) {
				top = append(top, hits[rank])
			}
		}
	}
	return top
}

// hasOpen reports whether a criterion has an open finding in a file, or with "" in any.
// It must then look again, to see whether that is mended.
func (w *work) hasOpen(c Check, path string) bool {
	return slices.ContainsFunc(w.previous.Findings, func(f Finding) bool {
		return f.Status == Open && f.Check == c.Name && (path == "" || f.Path == path)
	})
}

func (w *work) siftQuestion(about, step, task string) question {
	w.tell("%s: sifting (%s)", about, step)
	return question{step: about + " " + step, role: llm.Light, system: render("sift", w.language), task: task, schema: step}
}

// siftKey changes with the criterion, the prompts or the model.
func (w *work) siftKey(c Check) string {
	var model string
	if named, has := w.Models(llm.Light).(codemap.Model); has {
		model = named.Model()
	}
	return digest(string(c.Scope), c.Text, PromptVersion(), model)
}

// recall and keep use the project's cache. One that fails is one that misses.
func recall[T any](ctx context.Context, w *work, key string, into *T) (found bool) {
	if db := w.sight.db; db != nil {
		_ = db.Cache(w.change.Project, "criteria").Get(ctx, []string{key}, func(_ string, body []byte) { found = json.Unmarshal(body, into) == nil })
	}
	return found
}

func keep[T any](ctx context.Context, w *work, key string, value T) {
	if body, err := json.Marshal(value); err == nil && w.sight.db != nil {
		_ = w.sight.db.Cache(w.change.Project, "criteria").Put(ctx, map[string][]byte{key: body})
	}
}
