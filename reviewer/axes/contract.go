package axes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const maxContractTime = 2 * time.Minute

// APIContract looks for what would break the clients of the OpenAPI documents (2.0, 3.0
// and 3.1) between two revisions. It does not apply unless the change touches a document
// or a file that one refers to.
func APIContract(ctx context.Context, repo Repo, base, head string) (_ Result, applies bool) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxContractTime, fmt.Errorf("it takes more than %s", maxContractTime))
	defer cancel()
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
			t.judge(ctx, repo, &old, &after[i])
		}
		after = slices.Delete(after, i, i+1)
	}
	for _, newcomer := range after {
		t.judge(ctx, repo, nil, &newcomer)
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

// judge takes nil for what was before a new document.
func (t *tally) judge(ctx context.Context, repo Repo, before, after *document) {
	o, err := compare(ctx, repo, before, after)
	switch {
	case err != nil:
		add(&t.gaps, "%s cannot be compared: %v", after.path, err)
		return
	case o.Unreadable != "":
		t.gaps = append(t.gaps, o.Unreadable)
		return
	case before == nil:
		add(&t.comments, "%s is new", after.path)
	case len(o.Faults)+len(o.Doubts) == 0:
		add(&t.comments, "%s has no breaking change", after.path)
	}
	t.compared++
	t.faults, t.doubts = append(t.faults, o.Faults...), append(t.doubts, o.Doubts...)
}

func compare(ctx context.Context, repo Repo, before, after *document) (o outcome, err error) {
	c := comparison{MergeAllOf: true}
	if c.After, err = after.read(ctx, repo); err == nil && before != nil {
		c.Before, err = before.read(ctx, repo)
	}
	if err != nil {
		return o, err
	}
	if o, err = c.runApart(ctx); err != nil { // not every allOf can be merged
		c.MergeAllOf = false
		o, err = c.runApart(ctx)
	}
	return o, err
}
