package links_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/links"
)

const (
	gitlab = "https://gitlab.example.test"
	web    = gitlab + "/shop/web"
	job7   = web + "/-/jobs/7"
)

func find(t *testing.T, base, text string) []links.Link {
	t.Helper()
	u, err := url.Parse(base)
	if err != nil {
		t.Fatal(err)
	}
	return links.Find(u, text)
}

func check(t *testing.T, base, text string, want ...links.Link) {
	t.Helper()
	if diff := cmp.Diff(want, find(t, base, text)); diff != "" {
		t.Errorf("Find(%q, %q) (-want +got):\n%s", base, text, diff)
	}
}

func inWeb(kind links.Kind, id int64) links.Link {
	return links.Link{Kind: kind, Project: "shop/web", ID: id}
}

func TestPages(t *testing.T) {
	named := func(kind links.Kind, name string) links.Link {
		return links.Link{Kind: kind, Project: "shop/web", Name: name}
	}
	for want, paths := range map[links.Link][]string{
		inWeb(links.Job, 7): {
			"/-/jobs/7", "/-/jobs/7/", "/-/jobs/7#L12", "/-/jobs/7#100%", "/-/jobs/7/raw", "/-/jobs/7/trace.json",
			"/-/jobs/7?tab=log", "/-/jobs/7/artifacts/file/builds/9", "/builds/7", "/builds/7/raw", "//-/jobs/7",
		},
		inWeb(links.Pipeline, 8):            {"/-/pipelines/8", "/-/pipelines/8/builds", "/pipelines/8/builds", "/-/pipelines/8/failures"},
		inWeb(links.MergeRequest, 9):        {"/-/merge_requests/9", "/merge_requests/9#note_1", "/-/merge_requests/9/diffs", "/-/merge_requests/9.diff"},
		named(links.Tag, "v1.2.0"):          {"/-/tags/v1.2.0", "/-/tags/v1.2.0."},
		named(links.Tag, "release/1.0"):     {"/-/tags/release%2F1.0", "/-/tags/release/1.0"},
		named(links.Tag, "v1+b(2)"):         {"/-/tags/v1+b(2)", "/-/tags/v1%2Bb%282%29"},
		named(links.Release, "release/1.0"): {"/-/releases/release%2F1.0", "/-/releases/release%2F1.0/downloads/app.zip"},
		named(links.Release, "версия-1"):    {"/-/releases/версия-1", "/-/releases/" + url.PathEscape("версия-1")},
	} {
		for _, path := range paths {
			check(t, gitlab, web+path, want)
		}
	}
	check(t, gitlab, gitlab+"/a/jobs/1/web.site/-/jobs/7", links.Link{Kind: links.Job, Project: "a/jobs/1/web.site", ID: 7})
}

func TestOtherPages(t *testing.T) {
	for _, path := range []string{
		"", "/shop/web", "/web/-/jobs/7", "/shop/web/-/jobs", "/shop/web/-/jobs/0", "/shop/web/-/jobs/7a",
		"/shop/web/-/jobs/99999999999999999999", "/shop/web/-/jobs/artifacts/main/download", "/shop/web/-/issues/7",
		"/shop/web/-/pipelines/latest", "/shop/web/-/pipelines/7/latest", "/shop/web/-/merge_requests/new",
		"/shop/web/-/blob/main/builds/7", "/shop/web/blob/main/builds/7", "/api/v4/projects/1/jobs/7",
		"/shop/web/-/tags/new", "/shop/web/-/tags/a%0Ab", "/shop/web/-/releases/permalink/latest",
		"/shop/../web/-/jobs/7", "/shop/%2e%2e/-/jobs/7", "/shop/web/-/jobs/7/../8", "/shop/web/-/releases/..%2F..%2Fusers",
	} {
		check(t, gitlab, gitlab+path)
	}
}

func TestProse(t *testing.T) {
	for _, format := range []string{
		"why? %s.", "%s, again", "%s?!", "(%s)", "(see %s).", "[the job](%s)", `[job](%s "title")`, "[%[1]s](%[1]s)",
		"<%s>", "<%s|job>", "`%s`", "**%s**", "_%s_", "~~%s~~", "'%s'", "«%s»", "%s…", "|%s|", "see:%s\r\nthanks",
		"%s\u00a0now", "%s\u200b", "看%s失败了。", "%s's log",
	} {
		check(t, gitlab, fmt.Sprintf(format, job7), inWeb(links.Job, 7))
	}
}

func TestOrderAndRepeats(t *testing.T) {
	text := web + "/-/pipelines/7," + job7 + "#L3 " + gitlab + "/Shop/Web/builds/7;" + web + "/-/jobs/6"
	check(t, gitlab, text, inWeb(links.Pipeline, 7), inWeb(links.Job, 7), inWeb(links.Job, 6))
}

func TestServer(t *testing.T) {
	for _, tc := range []struct {
		base, server string
		ours         bool
	}{
		{gitlab + "/", "HTTPS://GitLab.Example.Test", true},
		{gitlab, "http://gitlab.example.test:80", true},
		{gitlab, gitlab + ":443", true},
		{gitlab + ":443", gitlab + ".", true},
		{gitlab + ":8443", gitlab + ":8443", true},
		{gitlab + "/git/", gitlab + "/git", true},
		{"http://[::1]:8080", "http://[::1]:8080", true},
		{gitlab + "/git", gitlab, false},
		{gitlab + "/git", gitlab + "/gitlab", false},
		{gitlab + ":8443", gitlab, false},
		{gitlab, gitlab + ":8443", false},
		{gitlab, gitlab + ".other.example.test", false},
		{gitlab, "https://my-gitlab.example.test", false},
		{gitlab, gitlab + "@other.example.test", false},
		{gitlab, "https://other.example.test@gitlab.example.test", false},
		{gitlab, `https://other.example.test\@gitlab.example.test`, false},
		{gitlab, "https://other.example.test/?next=" + gitlab, false},
		{gitlab, "https://gitl\u0430b.example.test", false},
		{"https://k.example.test", "https://\u212a.example.test", false},
		{gitlab, "ftp://gitlab.example.test", false},
	} {
		var want []links.Link
		if tc.ours {
			want = append(want, inWeb(links.Job, 7))
		}
		check(t, tc.base, tc.server+"/shop/web/-/jobs/7", want...)
	}
}

// FuzzFind holds that a link is found only where our host is named, and that
// its own canonical address leads back to it.
func FuzzFind(f *testing.F) {
	f.Add("[x](" + job7 + "#L1), " + web + "/-/tags/a%2Fb.")
	f.Add(web + "/merge_requests/3 " + web + "/-/releases/v1")
	pages := map[links.Kind]string{
		links.Job: "jobs", links.Pipeline: "pipelines", links.MergeRequest: "merge_requests", links.Tag: "tags", links.Release: "releases",
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, link := range find(t, gitlab, text) {
			if !strings.Contains(strings.ToLower(text), "://gitlab.example.test") {
				t.Errorf("found %+v in %q", link, text)
			}
			last := url.PathEscape(link.Name)
			if link.ID > 0 {
				last = fmt.Sprint(link.ID)
			}
			check(t, gitlab, gitlab+"/"+link.Project+"/-/"+pages[link.Kind]+"/"+last+"/", link)
		}
	})
}
