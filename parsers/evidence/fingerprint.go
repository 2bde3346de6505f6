package evidence

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"pitcrew/parsers/lazy"
)

const maxCauses = 30

// causes returns the lines that a fingerprint rests on: every failed test, and
// the weightiest specific lines. Position plays no part, since parallel work
// prints the same lines in another order.
func (r *ranking) causes() []int {
	var specific []int
	best, seen := 0.0, map[uint64]bool{}
	for i := range r.lines {
		l := &r.lines[i]
		if l.weight >= proseScore && l.standing >= unsureStep && !l.signs.any(snippet|frame|common) && (!l.signs.any(generic) || r.completed(i)) {
			specific, best = append(specific, i), max(best, l.weight)
		}
	}
	specific = slices.DeleteFunc(specific, func(i int) bool {
		l := &r.lines[i]
		if l.weight < 0.7*best && (!l.signs.any(verdict) || l.weight < shoutScore) {
			return true
		}
		repeat := seen[l.identity()] && !l.announces()
		seen[l.identity()] = true
		return repeat && len(specific) > maxCauses
	})
	slices.SortStableFunc(specific, func(i, j int) int { return cmp.Compare(template(r.lines[i].body), template(r.lines[j].body)) })
	specific = specific[:min(len(specific), maxCauses)]
	if len(specific) > 0 && best < diffScore { // a line that merely speaks of an error may be there in every run
		return append(specific, r.lastOutput(r.ends[0])...)
	}
	return specific
}

// fingerprint hashes the causes, with their messages and files.
func (r *ranking) fingerprint(causes []int, checkout string) string {
	var parts []string
	for _, i := range causes {
		for _, j := range append(r.message(i), i) {
			parts = append(parts, mask(r.lines[j].safe, r.lines[j].signs.any(assertion|changed)))
		}
		if at := r.placeOf(i); at >= 0 {
			where, _ := r.location(at, checkout)
			parts = append(parts, mask(path.Base(where.Path), false))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(parts), "\n")))
	return hex.EncodeToString(sum[:12])
}

// changing matches what differs between two runs of one failure. Its group holds
// the numbers that do tell failures apart: error codes, statuses and versions.
var changing = lazy.Regexp(strings.Join([]string{
	`\b\d+(?:\.\d+){3}(?::\d+)?`, // an address
	`(\b[A-Z]{1,7}-?\d{3,5}(?:-\d{4,})?\b|(?i:\b(?:http|status|code|error|signal)\b[: ]{1,2}\d{1,3}\b(?:[^.:\d]|$))|[@=^~]\d+(?:\.\d+){1,2}\b)`,
	`(?:/tmp|/var/folders|\\Temp)[/\\][^\s/\\:'"]+`,
	`\B(?:/[\w.@+-]+){2,}/`, // the folders of an absolute path
	`\b(?:runner|pod)s?[-/][\w-]+`,
	`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b`,
	`\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b`,
	`\b[[:xdigit:]]{7,}\b`,
	`\[[[:xdigit:]:]{7,}\]`,
	`\b\d[\d.:]*(?: ?(?:[mµn]?s|sec|seconds?|min|minutes?)\b|[[:alnum:]]*)`,
	`\d[[:alnum:]]{4,}`,
}, "|"))

// comparedValue matches a short number that stands alone: no time, place or identifier.
var comparedValue = lazy.Regexp(`(?:^|[ <"'=\[])(-?\d{1,3}(?:\.\d{1,2})?)(?:[,>"'\]]|\.?$| (?:but|to|is|==|!=) )`)

// mask removes what changes from run to run. In a comparison, small numbers are the point and stay.
func mask(text string, comparison bool) string {
	body := judge([]byte(clip(text, suspectWidth)+"\n"), false).body
	masked := changing().ReplaceAll(body, []byte("$1"))
	if comparison {
		for _, value := range comparedValue().FindAllSubmatch(body, -1) {
			masked = append(append(masked, '='), value[1]...)
		}
	}
	return strings.Join(strings.Fields(string(masked)), "")
}
