package reviewer

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pitcrew/internal/agent"
	"pitcrew/internal/config"
	"pitcrew/internal/llm"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
	"pitcrew/parsers/diff"
	"pitcrew/reviewer/codemap"
	"pitcrew/reviewer/codemap/syntax"
)

// reach is how much of the repository a review maps.
type reach int

const (
	// forCohorts serves a review that asks no model: the files near the change, by tree-sitter.
	forCohorts reach = iota
	// forPrompt adds the survey as far as it is known.
	forPrompt
	// forTools maps all files, with language servers and embeddings.
	forTools
)

const (
	// glance is how much source beside the changed files is mapped, short of forTools.
	glance = 1 << 20
	// A part's structure map takes a quarter of the room of its diff, and at least minStructure bytes.
	structureShare = 4
	minStructure   = 2000
	shownSymbols   = 24
)

// A sight is what a review knows of the repository around the change.
type sight struct {
	reach      reach
	survey     codemap.Survey
	structures map[string]codemap.Structure // by path
	// code is nil where no map was needed, or none could be made. db is nil without a cache.
	code *codemap.Map
	db   *store.DB
}

func newMapper(s services.Services) codemap.Mapper {
	settings := s.Config.Review
	mapper := codemap.Mapper{Redact: s.Redactor.Text, CacheBytes: settings.MapCacheMiB << 20, ServerTime: settings.LanguageServerTime}
	if s.Embedder != nil {
		mapper.Embedder = s.Embedder
	}
	if settings.LanguageServerTime > 0 {
		mapper.Sandbox = sandbox.New(s.Config.Fix.Sandbox)
	}
	return mapper
}

// reach picks the least that serves this review.
func (w *work) reach() reach {
	switch {
	case w.Models == nil || w.fresh() == nil:
		return forCohorts
	case w.report.Quick || w.report.Tier == config.Trivial && !w.hasCriteria():
		return forPrompt
	}
	return forTools
}

// look maps the repository, and groups the changed files. What goes wrong leaves a
// note and a shallower review.
func (w *work) look(ctx context.Context, reach reach) {
	var names []string
	var diffs []diff.File
	for _, f := range w.files {
		if f.Status != Skipped {
			names, diffs = append(names, f.Path), append(diffs, f.whole)
		}
	}
	// A push of a few lines regroups nothing, and its map is too small to do it as well.
	regroup := !w.again() || !sameFiles(w.previous.Cohorts, names) || w.fresh() != nil && w.report.Tier != config.Trivial
	if !regroup {
		diffs = w.fresh()
	}
	parses := slices.ContainsFunc(diffs, func(f diff.File) bool { return syntax.For(f.Path).Parses() })
	needsMap := reach == forTools || parses && (reach == forPrompt || regroup && len(names) > 1)

	w.sight.reach = reach
	mapper := w.mapper
	if needsMap || reach > forCohorts {
		w.sight.db = w.openCache(ctx)
		mapper.DB = w.sight.db
	}
	if reach < forTools {
		mapper.Glance, mapper.Embedder, mapper.Sandbox = glance, nil, nil
	}
	var surveying sync.WaitGroup
	var survey codemap.Survey
	if reach > forCohorts {
		surveying.Go(func() { survey = w.survey(ctx, mapper) })
	}
	var structures []codemap.Structure
	if needsMap {
		structures = w.mapAround(ctx, mapper, diffs)
	}
	surveying.Wait()
	w.sight.survey, w.report.Notes = survey, append(w.report.Notes, survey.Notes...)

	if w.report.Cohorts = w.previous.Cohorts; regroup {
		w.report.Cohorts = codemap.Cohorts(names, structures)
	}
	w.report.Cohorts = append([]Cohort{}, w.report.Cohorts...)
}

func sameFiles(cohorts []Cohort, names []string) bool {
	var grouped []string
	for _, c := range cohorts {
		grouped = append(grouped, c.Files...)
	}
	slices.Sort(grouped)
	return slices.Equal(grouped, slices.Sorted(slices.Values(names)))
}

// openCache returns the server's database, or else a file in the cache folder, or nil.
func (w *work) openCache(ctx context.Context) (db *store.DB) {
	if w.DB != nil {
		return w.DB
	}
	err := os.MkdirAll(w.cacheDir, 0o700)
	if err == nil {
		db, err = store.Open(ctx, filepath.Join(w.cacheDir, "code-maps.db"))
	}
	if err != nil {
		w.note("The code map has no cache (cache_dir), so it is made afresh and searched by keywords: %v.", err)
	}
	return db
}

func (w *work) sourceAt(revision string) codemap.Source {
	return codemap.Source{Project: w.change.Project, Repo: w.change.Repo, Revision: revision}
}

// survey describes the target branch. Only a full review, or one with criteria, pays
// for the agent; the others use what it has left.
func (w *work) survey(ctx context.Context, mapper codemap.Mapper) codemap.Survey {
	var model codemap.Model
	if w.sight.reach == forTools && (w.report.Tier == config.Full || w.hasCriteria()) {
		model, _ = w.Models(llm.Light).(codemap.Model)
	}
	survey := mapper.Survey(ctx, w.sourceAt(w.change.Target), model)
	if survey.Exchange != nil {
		if w.desk.charge(survey.Exchange.Answer, nil); w.Journal != nil {
			w.Journal(ctx, "survey", survey.Key, func() llm.Exchange { return *survey.Exchange })
		}
	}
	return survey
}

func (w *work) mapAround(ctx context.Context, mapper codemap.Mapper, diffs []diff.File) []codemap.Structure {
	changed := make([]string, len(diffs))
	for i, f := range diffs {
		changed[i] = f.Path
	}
	if w.sight.reach == forTools {
		w.tell("mapping the repository")
	}
	var err error
	if w.sight.code, err = mapper.Build(ctx, w.sourceAt(w.change.Head), changed); err != nil {
		w.note("The repository could not be mapped: %v.", err)
		return nil
	}
	structures := w.sight.code.Structures(ctx, w.change.Base, diffs)
	w.sight.structures, w.report.Receipt.Structure = map[string]codemap.Structure{}, map[string]int{}
	for _, s := range structures {
		w.sight.structures[s.Path] = s
		w.report.Receipt.Structure[s.Source]++
	}
	return structures
}

// mapTools are offered only where the map holds the whole repository.
func (s sight) mapTools(onRead func(path string)) []agent.Tool {
	if s.reach < forTools || s.code == nil {
		return nil
	}
	return s.code.Tools(onRead)
}

// structureOf shows the symbols that a part changes, with their ties. Where there is
// not room for all, each file keeps its first few, and then the first files keep theirs.
func (s sight) structureOf(p part) string {
	room := max(minStructure, p.size()/structureShare)
	for each := shownSymbols; ; each /= 2 {
		var text strings.Builder
		fits := true
		for _, piece := range p {
			if shown := s.symbolsOf(piece, each); text.Len()+len(shown) <= room {
				text.WriteString(shown)
			} else {
				fits = false
			}
		}
		if fits || each == 1 {
			return text.String()
		}
	}
}

// symbolsOf shows up to n of those symbols in a piece of diff that have any ties.
func (s sight) symbolsOf(piece diff.File, n int) string {
	structure := s.structures[piece.Path]
	tied := slices.DeleteFunc(slices.Clone(structure.Symbols), func(symbol codemap.Symbol) bool {
		return len(symbol.Callers)+len(symbol.References)+len(symbol.Callees) == 0 || piece.Span(symbol.First, symbol.Last, symbol.Removed) == nil
	})
	if structure.Symbols = tied[:min(len(tied), n)]; len(tied) == 0 {
		return ""
	}
	return structure.String()
}

// mapNotes are asked for last, since a search may add to them.
func (s sight) mapNotes() []string {
	if s.code == nil {
		return nil
	}
	return s.code.Notes()
}

// close lets go of all that the review has opened.
func (w *work) close() {
	w.desk.close()
	if w.sight.code != nil {
		w.sight.code.Close()
	}
	if w.sight.db != nil && w.sight.db != w.DB {
		_ = w.sight.db.Close() // it is only a cache
	}
}
