package gitlabsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func first[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// each maps a slice. The result is never nil, so it is written as [].
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func containsFold(s, part string) bool {
	return strings.Contains(strings.ToLower(s), strings.ToLower(part))
}

func without[T comparable](items, unwanted []T) []T {
	return filter(items, func(item T) bool { return !slices.Contains(unwanted, item) })
}

// directory finds things the way the API names them: by number or by path.
type directory[T comparable] struct {
	all   []T
	byKey map[string]T
}

func (d *directory[T]) add(id int64, name string, item T) {
	var none T
	require(d.find(name) == none, "%q exists already", name)
	if d.byKey == nil {
		d.byKey = map[string]T{}
	}
	d.all = append(d.all, item)
	d.byKey[fmt.Sprint(id)], d.byKey[strings.ToLower(name)] = item, item
}

func (d *directory[T]) find(key string) T { return d.byKey[strings.ToLower(key)] }

// byID searches items whose ids ascend.
func byID[T any](items []*T, id int64, idOf func(*T) int64) *T {
	if i, found := slices.BinarySearchFunc(items, id, func(item *T, id int64) int { return cmp.Compare(idOf(item), id) }); found {
		return items[i]
	}
	return nil
}
