package links

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// numbered maps the pages that are addressed by number to their kind.
	numbered = map[string]Kind{"jobs": Job, "builds": Job, "pipelines": Pipeline, "merge_requests": MergeRequest}

	// sitePages and repositoryPages are names that GitLab keeps for itself, at
	// the top of a path and further down: no project's path holds them.
	sitePages       = []string{"admin", "api", "dashboard", "explore", "groups", "help", "projects", "uploads", "users"}
	repositoryPages = []string{"blame", "blob", "commits", "raw", "tree", "wikis"}

	pathName = regexp.MustCompile(`^\.?\w[\w.+-]*$`)
	// number allows ".diff", or prose in a script without spaces, after the digits.
	number = regexp.MustCompile(`^(\d+)(?:$|[^\w%-]|%[C-Fc-f])`)
)

// route reads the escaped segments of a path below GitLab's base address.
func route(segments []string) (Link, bool) {
	project, page := splitProject(segments)
	if !isProject(project) || len(page) < 2 || slices.Contains(page, "..") {
		return Link{}, false
	}
	link := Link{Project: strings.Join(project, "/")}
	var ok bool
	switch page[0] {
	case "tags":
		link.Kind = Tag
		link.Name, ok = refName(strings.Join(page[1:], "/"))
	case "releases":
		link.Kind = Release
		link.Name, ok = refName(page[1]) // what follows is an asset or a form
		ok = ok && link.Name != "permalink"
	default:
		link.Kind = numbered[page[0]]
		link.ID, ok = id(page[1])
		// In pipelines/7/latest, 7 is a branch.
		ok = ok && link.Kind != "" && (link.Kind != Pipeline || page[len(page)-1] != "latest")
	}
	return link, ok
}

// splitProject cuts a path at the "-" that ends the project or, in the older
// spelling without one, before the first numbered page.
func splitProject(segments []string) (project, page []string) {
	if i := slices.Index(segments, "-"); i >= 0 {
		return segments[:i], segments[i+1:]
	}
	for i := 2; i < len(segments)-1; i++ {
		if _, ok := id(segments[i+1]); ok && numbered[segments[i]] != "" {
			return segments[:i], segments[i:]
		}
	}
	return nil, nil
}

func isProject(path []string) bool {
	if len(path) < 2 || slices.Contains(sitePages, path[0]) {
		return false
	}
	for i, name := range path {
		if !pathName.MatchString(name) || i > 0 && slices.Contains(repositoryPages, name) {
			return false
		}
	}
	return true
}

func id(segment string) (int64, bool) {
	m := number.FindStringSubmatch(segment)
	if m == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(m[1], 10, 64)
	return n, err == nil && n > 0
}

// refName unescapes the name of a tag, and refuses the form for a new one and
// names that git does not allow.
func refName(escaped string) (string, bool) {
	name, err := url.PathUnescape(escaped)
	forbidden := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(` ~^:?*[\`, r) }
	return name, err == nil && name != "new" && utf8.ValidString(name) &&
		!strings.HasPrefix(name, ".") && !strings.Contains(name, "..") && !strings.ContainsFunc(name, forbidden)
}
