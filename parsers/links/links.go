// Package links finds, in text that people wrote, the links that point to jobs,
// pipelines, merge requests, tags and releases of one GitLab.
package links

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the sort of page that a link leads to.
type Kind string

// The kinds of link that Find knows.
const (
	Job          Kind = "job"
	Pipeline     Kind = "pipeline"
	MergeRequest Kind = "merge request"
	Tag          Kind = "tag"
	Release      Kind = "release"
)

// Link names one thing in GitLab. It holds no address, so whoever follows it
// can only reach the GitLab that they were configured with.
type Link struct {
	Kind    Kind
	Project string // full path, such as group/sub/project
	ID      int64  // id of a job or pipeline, iid of a merge request
	Name    string // name of a tag or release, unescaped
}

// address matches a web address up to the first character that prose or Markdown
// puts after one. Round brackets belong to it only in pairs, square ones only
// around an IPv6 host, and a comma or semicolon ends it: the next link may follow.
var address = regexp.MustCompile(`(?i)https?://(?:\[[0-9a-f:.]+\])?(?:` + addressRune + `|\(` + addressRune + `*\))+`)

const addressRune = `[^\s\p{Z}\p{C}<>"` + "`" + `|()\[\],;，、。]`

// Find returns the links in text that lead to the GitLab at base, in order and
// without repeats.
func Find(base *url.URL, text string) []Link {
	var found []Link
	seen := map[Link]bool{}
	for _, candidate := range address.FindAllString(text, -1) {
		link, ok := parse(base, strings.TrimRightFunc(candidate, endsSentence))
		key := link
		key.Project = strings.ToLower(link.Project) // as GitLab compares paths
		if ok && !seen[key] {
			seen[key] = true
			found = append(found, link)
		}
	}
	return found
}

// endsSentence reports whether r, at the end of an address, is the writer's
// punctuation or emphasis.
func endsSentence(r rune) bool {
	return strings.ContainsRune(`.:!?*_~'\`, r) || r >= utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

func parse(base *url.URL, candidate string) (Link, bool) {
	candidate, _, _ = strings.Cut(candidate, "#") // an anchor need not be well formed
	u, err := url.Parse(candidate)
	if err != nil || u.User != nil || !sameServer(base, u) {
		return Link{}, false
	}
	path, ok := strings.CutPrefix(u.EscapedPath(), strings.TrimRight(base.EscapedPath(), "/")+"/")
	if !ok {
		return Link{}, false
	}
	return route(strings.FieldsFunc(path, func(r rune) bool { return r == '/' }))
}

// sameServer takes http and https for one server, since the first redirects to
// the second. Equal lengths keep case folding from admitting the Kelvin sign as k.
func sameServer(a, b *url.URL) bool {
	x, y := strings.TrimSuffix(a.Hostname(), "."), strings.TrimSuffix(b.Hostname(), ".")
	return len(x) == len(y) && strings.EqualFold(x, y) && unusualPort(a) == unusualPort(b)
}

// unusualPort returns the port of u, or "" if it is the default of its scheme.
func unusualPort(u *url.URL) string {
	port := u.Port()
	if u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		return ""
	}
	return port
}
