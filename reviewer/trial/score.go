package main

import (
	"fmt"
	"slices"
	"strings"

	"pitcrew/reviewer"
)

// A score adds up reviews, two for each pair. Only the findings that are put before
// the author count. A review that is incomplete counts with what it has found.
type score struct {
	pairs, incomplete int
	// findings counts all, and found the bugs that have one. A second for the same bug is noise.
	findings, found int
	// quiet counts the clean changes with no finding, and told the pairs that were right in both.
	quiet, told      int
	tokens, uncached int
}

func shown(report reviewer.Report) []reviewer.Finding {
	return slices.DeleteFunc(report.Open(), func(f reviewer.Finding) bool { return !report.Prominent(f) })
}

func (s *score) add(p pair, withBug, without reviewer.Report) {
	one := func(holds bool) int { return map[bool]int{true: 1}[holds] }
	found, quiet := slices.ContainsFunc(shown(withBug), p.hitBy), without.Complete && len(shown(without)) == 0
	s.pairs, s.found, s.quiet, s.told = s.pairs+1, s.found+one(found), s.quiet+one(quiet), s.told+one(found && quiet)
	for _, report := range []reviewer.Report{withBug, without} {
		s.findings += len(shown(report))
		s.incomplete += one(!report.Complete)
		s.tokens += report.Receipt.Tokens()
		s.uncached += report.Receipt.Tokens() - report.Receipt.CachedTokens
	}
}

func (s score) String() string {
	share := func(part, whole int, what string) string {
		if whole == 0 {
			return "no " + what
		}
		return fmt.Sprintf("%d of %d %s (%d%%)", part, whole, what, (100*part+whole/2)/whole)
	}
	reviews := 2 * s.pairs
	return strings.Join([]string{
		"Precision:  " + share(s.found, s.findings, "findings"),
		"Recall:     " + share(s.found, s.pairs, "bugs"),
		"Passed:     " + share(s.quiet, s.pairs, "clean changes"),
		"Told apart: " + share(s.told, s.pairs, "pairs"),
		"Incomplete: " + share(s.incomplete, reviews, "reviews"),
		fmt.Sprintf("Tokens:     %d a review, %d of them uncached", s.tokens/max(reviews, 1), s.uncached/max(reviews, 1)),
	}, "\n")
}
