package axes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// maxDifferences bounds the work of judging, which follows every way to a schema that has changed.
const maxDifferences = 2_000_000

// APIContract looks for what would break the clients of the OpenAPI documents (2.0, 3.0
// and 3.1) between two revisions. It does not apply unless the change touches a document
// or a file that one refers to.
func APIContract(ctx context.Context, repo Repo, base, head string) (_ Result, applies bool) {
	before, after, err := findDocuments(ctx, repo, base, head)
	if err != nil {
		return unavailable(fmt.Sprintf("the files cannot be read: %v", err)), true
	}
	var t tally
	for _, old := range before {
		i := old.successor(after, before)
		if i < 0 {
			add(&t.faults, "%s was removed, or is no longer an OpenAPI document", old.path)
			continue
		}
		if !maps.Equal(old.files, after[i].files) {
			t.judge(ctx, repo, old, after[i])
		}
		after = slices.Delete(after, i, i+1)
	}
	for _, d := range after {
		if _, err := d.load(ctx, repo); err != nil {
			add(&t.gaps, "%s is new and cannot be read: %v", d.path, err)
		} else {
			t.compared++
			add(&t.comments, "%s is new", d.path)
		}
	}
	return t.result(), t.compared+len(t.faults)+len(t.gaps) > 0
}

// findDocuments finds none if no file has changed that could be part of one.
func findDocuments(ctx context.Context, repo Repo, base, head string) (before, after []document, err error) {
	baseTree, baseErr := listTree(ctx, repo, base)
	headTree, headErr := listTree(ctx, repo, head)
	if err := cmp.Or(baseErr, headErr); err != nil || maps.Equal(baseTree, headTree) {
		return nil, nil, err
	}
	glances, err := glanceAt(ctx, repo, baseTree, headTree)
	return baseTree.documents(glances), headTree.documents(glances), err
}

func (t *tally) judge(ctx context.Context, repo Repo, before, after document) {
	is, err := after.load(ctx, repo)
	if err != nil {
		add(&t.gaps, "%s cannot be read: %v", after.path, err)
		return
	}
	was, err := before.load(ctx, repo)
	if err != nil {
		add(&t.gaps, "%s cannot be read as it was before the change: %v", before.path, err)
		return
	}
	changes, err := breakingChanges(was, is)
	if err != nil {
		add(&t.gaps, "%s cannot be compared: %v", after.path, err)
		return
	}
	t.compared++
	if len(changes) == 0 {
		add(&t.comments, "%s has no breaking change", after.path)
	}
	english := checker.NewDefaultLocalizer()
	for _, change := range changes {
		reasons, place := &t.doubts, after.path
		if change.GetLevel() == checker.ERR {
			reasons = &t.faults
		}
		if change.GetPath() != "" {
			place += ", " + change.GetOperation() + " " + change.GetPath()
		}
		add(reasons, "%s: %s", place, change.GetUncolorizedText(english))
	}
}

func breakingChanges(before, after *openapi3.T) (_ checker.Changes, err error) {
	defer survive(&err)
	differences, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), &load.SpecInfo{Spec: before}, &load.SpecInfo{Spec: after})
	if err != nil {
		return nil, err
	}
	if weigh(reflect.ValueOf(differences), map[any]int{}) > maxDifferences {
		return nil, fmt.Errorf("the differences unfold to over %d values", maxDifferences)
	}
	return checker.CheckBackwardCompatibility(checker.NewConfig(checker.GetAllChecks()), differences, sources), nil
}

// survive turns a panic into an error. The libraries trust a document to be valid, and few are.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is not valid OpenAPI (%v)", cause)
	}
}

// weigh counts the parts of a difference as if none were shared, without unfolding those that are.
func weigh(v reflect.Value, known map[any]int) (weight int) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() || v.Type().Elem().PkgPath() != reflect.TypeFor[diff.Diff]().PkgPath() || !v.CanInterface() {
			return 0
		}
		part := v.Interface()
		if _, seen := known[part]; !seen {
			known[part] = 1 // for a part that holds itself
			known[part] += weigh(v.Elem(), known)
		}
		return known[part]
	case reflect.Struct:
		for _, field := range v.Fields() {
			weight += weigh(field, known)
		}
	case reflect.Map, reflect.Slice:
		for _, item := range v.Seq2() {
			weight += weigh(item, known)
		}
	}
	return min(weight, maxDifferences+1)
}
